#include "base/source.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/archive.h"
#include "base/codec.h"
#include "base/file.h"

enum { READ_BYTES = 128 << 10 };

struct trace_source {
	int fd; /* -1 over memory */
	const char *name;
	struct trace_diagnostics *diag;
	bool is_regular, is_seekable, is_range, is_sniffed, file_ended, ended;
	uint64_t range_start, file_bytes, file_offset, offset;

	struct trace_str unread; /* read from the file, and not yet decompressed or passed on */
	struct trace_buf unread_space;
	struct trace_decompressor *codec;
	bool codec_needs_input;

	/* In place of the file, an inner source may feed libarchive, or else iconv. */
	struct trace_source *inner;
	struct trace_archive *archive;
	iconv_t to_utf8;
	bool has_entry, is_damaged;

	struct trace_buf ahead; /* what peeks have shown, from ahead_start on */
	size_t ahead_start;
};

struct trace_source *
trace_source_of_bytes(struct trace_str bytes, const char *name, struct trace_diagnostics *diag)
{
	struct trace_source *source = TRACE_NEW(struct trace_source);

	*source = (struct trace_source){ .fd = -1,
		.name = name,
		.diag = diag,
		.is_regular = true,
		.file_ended = true,
		.unread = bytes.len > 0 ? bytes : TRACE_STR("") };
	return source;
}

struct trace_source *
trace_source_new(int fd, const char *name, struct trace_diagnostics *diag)
{
	struct trace_source *source = trace_source_of_bytes(TRACE_NO_STR, name, diag);
	struct stat status;

	source->fd = fd;
	source->file_ended = false;
	source->is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	if (source->is_regular) {
		source->file_bytes = (uint64_t)status.st_size;
		source->is_seekable = lseek(fd, 0, SEEK_CUR) == 0;
	} else {
		trace_widen_pipe(fd);
	}
	return source;
}

struct trace_source *
trace_source_of_range(
    int fd, uint64_t offset, uint64_t len, const char *name, struct trace_diagnostics *diag)
{
	struct trace_source *source = trace_source_of_bytes(TRACE_NO_STR, name, diag);

	source->fd = fd;
	source->file_ended = false;
	source->is_range = true;
	source->range_start = offset;
	source->file_bytes = len;
	return source;
}

void
trace_source_report_to(struct trace_source *source, struct trace_diagnostics *diag)
{
	for (; source != NULL; source = source->inner)
		source->diag = diag;
}

void
trace_source_free(struct trace_source *source)
{
	if (source == NULL)
		return;
	if (source->inner != NULL && source->archive == NULL)
		iconv_close(source->to_utf8);
	trace_archive_free(source->archive);
	trace_source_free(source->inner);
	trace_decompressor_free(source->codec);
	trace_buf_free(&source->unread_space);
	trace_buf_free(&source->ahead);
	free(source);
}

static ssize_t
read_range(const struct trace_source *source, char *out, size_t max)
{
	size_t len = TRACE_MIN(max, source->file_bytes - source->file_offset);

	return trace_read_at(source->fd, out, len, source->range_start + source->file_offset) < 0
	    ? -1
	    : (ssize_t)len;
}

static ssize_t
read_file(struct trace_source *source, char *out, size_t max)
{
	ssize_t len = source->file_ended ? 0
	    : source->is_range           ? read_range(source, out, max)
					 : trace_read_some(source->fd, out, max);

	if (len < 0)
		return trace_fail_errno(source->diag, "%s: cannot read", source->name);
	source->file_ended = len == 0;
	source->file_offset += (uint64_t)len;
	trace_progress(source->diag, "reading", source->file_offset, source->file_bytes);
	return len;
}

/* Adds to what is unread, which is either nothing or all of its space. */
static int
read_more(struct trace_source *source, size_t max)
{
	struct trace_buf *space = &source->unread_space;

	space->len = source->unread.len;

	ssize_t len = read_file(source, trace_buf_room(space, max), max);

	space->len += len > 0 ? (size_t)len : 0;
	source->unread = trace_buf_str(space);
	return len < 0 ? -1 : 0;
}

/* Moves all that the source has into a new inner one. Its users keep their pointer. */
static void
wrap(struct trace_source *source)
{
	struct trace_source *inner = TRACE_NEW(struct trace_source);

	*inner = *source;
	*source = (struct trace_source){ .fd = -1,
		.name = inner->name,
		.diag = inner->diag,
		.is_sniffed = true,
		.unread = TRACE_STR(""),
		.inner = inner };
}

static int
feed_archive(void *context, struct trace_str *bytes)
{
	struct trace_source *inner = ((struct trace_source *)context)->inner;

	if (trace_source_peek(inner, 1, bytes) < 0)
		return -1;
	trace_source_skip(inner, bytes->len);
	return 0;
}

static int
start_archive(struct trace_source *source)
{
	struct trace_archive *archive = trace_archive_new(TRACE_XZ_OR_BZIP2,
	    &(struct trace_archive_input){ feed_archive, NULL, source }, source->name,
	    source->diag);

	if (archive == NULL)
		return -1;
	wrap(source);
	source->archive = archive;
	/* The peek that got here waits for its bytes in this buffer. */
	source->ahead = source->inner->ahead;
	source->inner->ahead = (struct trace_buf){ 0 };
	return 0;
}

static ssize_t
produce_from_archive(struct trace_source *source, char *out, size_t max)
{
	struct trace_archive_entry entry;
	enum trace_archive_step step =
	    source->has_entry ? TRACE_ARCHIVE_ENTRY : trace_archive_next(source->archive, &entry);
	ssize_t len = step == TRACE_ARCHIVE_ENTRY ? trace_archive_read(source->archive, out, max)
	    : step == TRACE_ARCHIVE_END           ? 0
						  : -1;

	source->has_entry = true;
	source->ended = len <= 0;
	if (len >= 0)
		return len;
	if (source->diag->error[0] != '\0')
		return -1;
	source->is_damaged = true;
	trace_damage(source->diag, TRACE_COUNT_DAMAGED_BLOCKS,
	    "%s:%" PRIu64 ": cannot decompress the rest: %s", source->name, source->inner->offset,
	    trace_archive_fault(source->archive));
	return 0;
}

/* Converts what the inner source has at hand, and leaves the result unread. */
static int
convert_to_utf8(struct trace_source *source)
{
	enum { LONGEST_CHARACTER = 4 };
	struct trace_buf *space = &source->unread_space;
	struct trace_str wide;

	if (trace_source_peek(source->inner, LONGEST_CHARACTER, &wide) < 0)
		return -1;

	size_t left = wide.len, room = 2 * wide.len;
	char *in = (char *)wide.bytes, *out;

	space->len = 0;
	out = trace_buf_room(space, room);

	bool is_invalid =
	    iconv(source->to_utf8, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ;

	trace_buf_commit(space, out);
	if (is_invalid) {
		trace_buf_puts(space, "\xef\xbf\xbd");
		left -= 2;
	}
	source->unread = trace_buf_str(space);
	source->ended = left == wide.len;
	trace_source_skip(source->inner, wide.len - left);
	if (source->ended && left > 0) {
		source->is_damaged = true;
		trace_damage(source->diag, TRACE_COUNT_CUT_INPUTS,
		    "%s:%" PRIu64 ": the UTF-16 text is cut short inside a character", source->name,
		    source->inner->offset);
	}
	return 0;
}

int
trace_source_take_byte_order_mark(struct trace_source *source)
{
	struct trace_str head;

	if (trace_source_peek(source, 3, &head) < 0)
		return -1;
	if (trace_str_starts_with(head, TRACE_STR("\xef\xbb\xbf")))
		trace_source_skip(source, 3);

	bool is_little_endian = trace_str_starts_with(head, TRACE_STR("\xff\xfe"));

	if (!is_little_endian && !trace_str_starts_with(head, TRACE_STR("\xfe\xff")))
		return 0;

	iconv_t to_utf8 = iconv_open("UTF-8", is_little_endian ? "UTF-16LE" : "UTF-16BE");

	if ((intptr_t)to_utf8 == -1)
		return trace_fail_errno(
		    source->diag, "%s: cannot convert from UTF-16", source->name);
	trace_source_skip(source, 2);
	wrap(source);
	source->to_utf8 = to_utf8;
	return 0;
}

static int
sniff_compression(struct trace_source *source)
{
	while (source->unread.len < TRACE_COMPRESSION_MAGIC_BYTES && !source->file_ended) {
		if (read_more(source, TRACE_COMPRESSION_MAGIC_BYTES) < 0)
			return -1;
	}

	enum trace_compression compression = trace_compression_of_bytes(source->unread);

	if (compression != TRACE_PLAIN)
		source->codec = trace_decompressor_new(compression);
	source->is_sniffed = true;
	return trace_archive_kind_of(source->unread) == TRACE_XZ_OR_BZIP2 ? start_archive(source)
									  : 0;
}

static void
end_compressed(struct trace_source *source)
{
	const char *fault = trace_decompressor_fault(source->codec);

	source->ended = true;
	if (fault != NULL) {
		trace_damage(source->diag, TRACE_COUNT_DAMAGED_BLOCKS,
		    "%s:%" PRIu64 ": cannot decompress the rest: %s", source->name,
		    source->file_offset - TRACE_MIN(source->unread.len, source->file_offset),
		    fault);
	} else if (!trace_decompressor_is_whole(source->codec)) {
		trace_damage(source->diag, TRACE_COUNT_CUT_INPUTS,
		    "%s:%" PRIu64 ": the compressed data is cut short", source->name,
		    source->file_offset);
	}
}

static ssize_t
produce_decompressed(struct trace_source *source, char *out, size_t max)
{
	if (source->codec_needs_input && !source->file_ended && read_more(source, READ_BYTES) < 0)
		return -1;

	size_t len = trace_decompress(source->codec, &source->unread, out, max);

	if (source->offset == 0 && trace_decompressor_needs_long_window(source->codec)) {
		return trace_fail(source->diag,
		    "%s: its zstd window is larger than the limit of 128 MiB; pipe it through "
		    "zstd -dc --long=31",
		    source->name);
	}
	source->codec_needs_input = len == 0;
	if (len == 0 && (source->file_ended || trace_decompressor_fault(source->codec) != NULL))
		end_compressed(source);
	return (ssize_t)len;
}

/* Makes up to max bytes with at most one read; perhaps none, though the input goes on. */
static ssize_t
produce(struct trace_source *source, char *out, size_t max)
{
	if (!source->is_sniffed && sniff_compression(source) < 0)
		return -1;
	if (source->codec != NULL)
		return produce_decompressed(source, out, max);
	if (source->archive != NULL)
		return produce_from_archive(source, out, max);
	if (source->inner != NULL) {
		if (source->unread.len == 0 && convert_to_utf8(source) < 0)
			return -1;
	} else if (source->unread.len == 0) {
		ssize_t len = read_file(source, out, max);

		source->ended = len == 0;
		return len;
	}

	size_t len = TRACE_MIN(max, source->unread.len);

	memcpy(out, source->unread.bytes, len);
	source->unread = trace_str_after(source->unread, len);
	return (ssize_t)len;
}

static int
produce_into(struct trace_source *source, struct trace_buf *buf, size_t max)
{
	ssize_t len = produce(source, trace_buf_room(buf, max), max);

	if (len < 0)
		return -1;
	buf->len += (size_t)len;
	return 0;
}

static struct trace_str
what_is_ahead(const struct trace_source *source)
{
	return trace_str_after(trace_buf_str(&source->ahead), source->ahead_start);
}

static bool
lacks(const struct trace_source *source, size_t want)
{
	return what_is_ahead(source).len < want && !source->ended;
}

/* Takes one step towards want bytes, so that a length that lies reserves nothing. */
static int
read_ahead(struct trace_source *source, size_t want)
{
	trace_buf_consume(&source->ahead, source->ahead_start);
	source->ahead_start = 0;

	size_t step = TRACE_MIN(want - source->ahead.len, TRACE_MAX(source->ahead.len, 1 << 20));

	return produce_into(source, &source->ahead, TRACE_MAX(step, 32 << 10));
}

int
trace_source_peek(struct trace_source *source, size_t want, struct trace_str *ahead)
{
	while (lacks(source, want)) {
		if (read_ahead(source, want) < 0)
			return -1;
	}
	*ahead = what_is_ahead(source);
	return 0;
}

void
trace_source_skip(struct trace_source *source, size_t count)
{
	source->ahead_start += count;
	source->offset += count;
}

static int64_t
now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Whether producing would not block, after a wait that is taken from *patience_us. */
static bool
wait_for_file(const struct trace_source *source, int64_t *patience_us)
{
	if (source->is_regular || source->file_ended || source->unread.len > 0 ||
	    (source->codec != NULL && !source->codec_needs_input))
		return true;
	if (source->inner != NULL)
		return what_is_ahead(source->inner).len > 0 ||
		    wait_for_file(source->inner, patience_us);

	int64_t start_us = now_us();
	int ready = poll(
	    &(struct pollfd){ source->fd, POLLIN, 0 }, 1, (int)(TRACE_MAX(*patience_us, 0) / 1000));

	*patience_us -= now_us() - start_us;
	return ready != 0;
}

bool
trace_source_wait(struct trace_source *source, size_t count, int timeout_ms)
{
	return what_is_ahead(source).len > count ||
	    wait_for_file(source, &(int64_t){ (int64_t)timeout_ms * 1000 });
}

int
trace_source_try_peek(struct trace_source *source, size_t want, struct trace_str *ahead)
{
	while (lacks(source, want)) {
		if (!wait_for_file(source, &(int64_t){ 0 }))
			return 0;
		if (read_ahead(source, want) < 0)
			return -1;
	}
	*ahead = what_is_ahead(source);
	return 1;
}

enum trace_fill
trace_source_fill(struct trace_source *source, struct trace_buf *buf, size_t want, int patience_ms)
{
	struct trace_str shown = what_is_ahead(source);
	int64_t patience_us = (int64_t)patience_ms * 1000;

	shown.len = TRACE_MIN(shown.len, want - TRACE_MIN(want, buf->len));
	trace_buf_put_str(buf, shown);
	trace_source_skip(source, shown.len);
	while (buf->len < want) {
		size_t before = buf->len;

		if (source->ended)
			return TRACE_FILL_ENDED;
		if (patience_ms >= 0 && !wait_for_file(source, &patience_us))
			return TRACE_FILL_STALLED;
		if (produce_into(source, buf, want - before) < 0)
			return TRACE_FILL_FAILED;
		source->offset += buf->len - before;
	}
	return TRACE_FILL_FULL;
}

bool
trace_source_is_damaged(const struct trace_source *source)
{
	if (source->inner != NULL)
		return source->is_damaged || trace_source_is_damaged(source->inner);
	return source->ended && source->codec != NULL &&
	    !trace_decompressor_is_whole(source->codec);
}

uint64_t
trace_source_offset(const struct trace_source *source)
{
	return source->offset;
}

uint64_t
trace_source_file_offset(const struct trace_source *source)
{
	return source->inner != NULL ? trace_source_file_offset(source->inner)
				     : source->file_offset;
}

int
trace_source_seekable_fd(const struct trace_source *source)
{
	return source->is_seekable && source->codec == NULL ? source->fd : -1;
}
