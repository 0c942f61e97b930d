#include "base/source.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/file.h"

enum { READ_BYTES = 128 << 10 };

struct trace_source {
	int fd; /* -1 over memory */
	const char *name;
	struct trace_diagnostics *diag;
	bool is_regular, is_seekable, is_sniffed, file_ended, ended;
	uint64_t file_bytes, file_offset, offset;

	struct trace_str unread; /* read from the file, and not yet decompressed or passed on */
	struct trace_buf unread_space;
	struct trace_decompressor *codec;
	bool codec_is_dry;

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

void
trace_source_report_to(struct trace_source *source, struct trace_diagnostics *diag)
{
	source->diag = diag;
}

void
trace_source_free(struct trace_source *source)
{
	if (source == NULL)
		return;
	trace_decompressor_free(source->codec);
	trace_buf_free(&source->unread_space);
	trace_buf_free(&source->ahead);
	free(source);
}

static ssize_t
read_file(struct trace_source *source, char *out, size_t max)
{
	ssize_t len = source->file_ended ? 0 : trace_read_some(source->fd, out, max);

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
	return 0;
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
	if (source->codec_is_dry && !source->file_ended && read_more(source, READ_BYTES) < 0)
		return -1;

	size_t len = trace_decompress(source->codec, &source->unread, out, max);

	if (source->offset == 0 && trace_decompressor_needs_long_window(source->codec)) {
		return trace_fail(source->diag,
		    "%s: its zstd window is larger than the limit of 128 MiB; pipe it through "
		    "zstd -dc --long=31",
		    source->name);
	}
	source->codec_is_dry = len == 0;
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
	if (source->unread.len == 0) {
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
	    (source->codec != NULL && !source->codec_is_dry))
		return true;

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
	return source->ended && source->codec != NULL &&
	    !trace_decompressor_is_whole(source->codec);
}

uint64_t
trace_source_offset(const struct trace_source *source)
{
	return source->offset;
}

int
trace_source_seekable_fd(const struct trace_source *source)
{
	return source->is_seekable && source->codec == NULL ? source->fd : -1;
}
