#include "export/json/parts.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "base/replace.h"
#include "base/spill_file.h"
#include "export/json/event.h"
#include "export/json/members.h"
#include "model/bounds.h"
#include "stream/parts.h"

enum { MAX_PARTS = 99999, MAX_OPEN_PARTS = 256, SMALL_MEMBER_BYTES = 256, PIECE_BYTES = 256 << 10 };

#define OPENING \
	"{\"" TRACE_PART_KEY "\":{\"trace\":\"%016" PRIx64 "\",\"part\":%zu,\"of\":%zu},\n" \
	"\"traceEvents\":["

/* The opening with its numbers at their longest, the bounds and the window, and the closing
 * brackets. */
enum {
	BOUNDS_BYTES = 88,
	FRAME_BYTES = sizeof(OPENING) + 16 + 2 * BOUNDS_BYTES + sizeof("\n]}\n")
};

/* Top-level members, and their text once it is asked for. */
struct closing {
	struct trace_json_members members;
	struct trace_buf text;
	bool is_stale;
};

/* In the temporary file, this comes before each event's text. */
struct record {
	int64_t end, self;
	uint64_t number; /* that its copies share */
	uint32_t len;
	uint32_t is_repeat;
};

struct part {
	uint64_t end; /* an offset in the file */
	int64_t cut_ts;
};

struct trace_json_parts {
	const char *path;
	struct trace_diagnostics *diag;
	struct trace_buf names, piece, scratch;
	struct closing first, later;
	struct trace_extent extent;
	uint64_t event_count;
	uint64_t text_bytes; /* of the open part's events, with room for their marks */

	struct trace_spill_file file;
	uint64_t hash; /* of all that is in the file, which names the trace */
	TRACE_ARRAY(struct part) closed;
};

static void
put_event(struct trace_buf *out, struct trace_str event, uint64_t shared, int64_t self)
{
	if (shared != 0) {
		trace_buf_puts(out, TRACE_JSON_SEPARATOR "{\"" TRACE_SHARED_KEY "\":");
		trace_buf_put_int(out, (int64_t)shared);
		if (self != TRACE_NONE) {
			trace_buf_puts(out, ",\"self_dur\":");
			trace_buf_commit(out,
			    trace_write_microseconds(
				trace_buf_room(out, TRACE_NUMBER_MAX_BYTES), self));
		}
		trace_buf_putc(out, ',');
		event = trace_str_after(event, strlen(TRACE_JSON_SEPARATOR "{"));
	}
	trace_buf_put_str(out, event);
}

static void
add_member(struct closing *closing, const struct trace_event *member)
{
	trace_json_members_add(&closing->members, member);
	closing->is_stale = true;
}

void
trace_json_parts_add_meta(struct trace_json_parts *parts, const struct trace_event *meta)
{
	if (meta->phase != TRACE_META_MEMBER) {
		parts->scratch.len = 0;
		trace_json_put_event(&parts->scratch, meta, NULL, NULL);
		put_event(&parts->names, trace_buf_str(&parts->scratch), ++parts->event_count,
		    TRACE_NONE);
		return;
	}
	add_member(&parts->first, meta);
	if (trace_text_str(meta->args).len <= SMALL_MEMBER_BYTES)
		add_member(&parts->later, meta);
}

static struct trace_str
closing_of(struct trace_json_parts *parts, size_t index)
{
	struct closing *closing = index == 0 ? &parts->first : &parts->later;

	if (closing->is_stale) {
		closing->text.len = 0;
		trace_json_members_put(&closing->members, &closing->text);
		closing->is_stale = false;
	}
	return trace_buf_str(&closing->text);
}

uint64_t
trace_json_parts_bytes(struct trace_json_parts *parts)
{
	return FRAME_BYTES + parts->names.len + closing_of(parts, parts->closed.count).len +
	    parts->text_bytes;
}

static int
spool_piece(struct trace_json_parts *parts)
{
	struct trace_str piece = trace_buf_str(&parts->piece);

	parts->hash = trace_hash_mix(parts->hash, trace_hash(piece));
	parts->piece.len = 0;
	return trace_spill_append(&parts->file, piece.bytes, piece.len, parts->diag);
}

static int
add_record(struct trace_json_parts *parts, const struct record *record, const char *text)
{
	trace_buf_put(&parts->piece, record, sizeof(*record));
	trace_buf_put(&parts->piece, text, record->len);
	parts->text_bytes += record->len + (record->end != TRACE_NONE ? TRACE_PART_MARK_BYTES : 0U);
	return parts->piece.len >= PIECE_BYTES ? spool_piece(parts) : 0;
}

int
trace_json_parts_add(
    struct trace_json_parts *parts, struct trace_str event, int64_t end, int64_t self)
{
	return add_record(parts,
	    &(struct record){ end, self, ++parts->event_count, (uint32_t)event.len, false },
	    event.bytes);
}

/* Reads the records of a closed part, a piece of the file at a time. */
struct record_reader {
	uint64_t offset, end; /* of what is not yet in the buffer */
	struct trace_buf buffer;
	size_t at;
};

static struct record_reader
records_of(const struct trace_json_parts *parts, size_t index)
{
	return (struct record_reader){ .offset = index > 0 ? parts->closed.items[index - 1].end : 0,
		.end = parts->closed.items[index].end };
}

/* Gives the next bytes, which last until the next call. NULL after trace_fail(). */
static const char *
read_bytes(struct trace_json_parts *parts, struct record_reader *reader, size_t count)
{
	struct trace_buf *buffer = &reader->buffer;

	if (buffer->len - reader->at < count) {
		size_t more = (size_t)TRACE_MIN(reader->end - reader->offset, count + PIECE_BYTES);

		trace_buf_consume(buffer, reader->at);
		if (trace_spill_read(&parts->file, trace_buf_room(buffer, more), more,
			reader->offset, parts->diag) < 0)
			return NULL;
		buffer->len += more;
		reader->offset += more;
		reader->at = 0;
	}
	reader->at += count;
	return buffer->bytes + reader->at - count;
}

/* 1 with a record and its text, 0 at the end of the part, or -1 after trace_fail(). */
static int
read_record(struct trace_json_parts *parts, struct record_reader *reader, struct record *record,
    const char **text)
{
	if (reader->at == reader->buffer.len && reader->offset == reader->end)
		return 0;
	if ((*text = read_bytes(parts, reader, sizeof(*record))) == NULL)
		return -1;
	memcpy(record, *text, sizeof(*record));
	return (*text = read_bytes(parts, reader, record->len)) != NULL ? 1 : -1;
}

int
trace_json_parts_cut(struct trace_json_parts *parts, int64_t ts)
{
	if (parts->closed.count == MAX_PARTS)
		return trace_fail(parts->diag,
		    "--split gives more than %d parts; ask for larger ones", MAX_PARTS);
	if (spool_piece(parts) < 0)
		return -1;
	*TRACE_PUSH(parts->closed) = (struct part){ parts->file.len, ts };
	parts->text_bytes = 0;

	struct record_reader reader = records_of(parts, parts->closed.count - 1);
	struct record record;
	const char *text;
	int status = ts < INT64_MAX;

	while (status > 0 && (status = read_record(parts, &reader, &record, &text)) > 0) {
		record.is_repeat = true;
		if (record.end > ts && add_record(parts, &record, text) < 0)
			status = -1;
	}
	trace_buf_free(&reader.buffer);
	return status;
}

/* All numbers are equally wide, so that the names sort. The caller frees it. */
static char *
path_of(const struct trace_json_parts *parts, size_t index)
{
	const char *path = parts->path, *suffix = strchr(path, '\0');
	size_t count = parts->closed.count;

	if (trace_compression_of_path(path) != TRACE_PLAIN)
		suffix = strrchr(path, '.');

	size_t stem = (size_t)(suffix - path), ending = strlen(".json");

	if (stem >= ending && memcmp(suffix - ending, ".json", ending) == 0)
		stem -= ending;
	return trace_asprintf("%.*s.%0*zu.json%s", (int)stem, path,
	    3 + (count > 999) + (count > 9999), index + 1, suffix);
}

static int
copy_events(struct trace_json_parts *parts, size_t index, struct trace_output *output)
{
	struct record_reader reader = records_of(parts, index);
	struct trace_buf *out = &parts->piece;
	size_t comma = 1; /* the first event of the list takes none */
	struct record record;
	const char *text;
	int status;

	trace_buf_put_str(out, trace_buf_str(&parts->names));
	do {
		if ((status = read_record(parts, &reader, &record, &text)) > 0) {
			bool is_shared =
			    record.is_repeat || record.end > parts->closed.items[index].cut_ts;

			put_event(out, (struct trace_str){ text, record.len },
			    is_shared ? record.number : 0, record.self);
		}
		if (out->len >= (status > 0 ? PIECE_BYTES : 1)) {
			if (trace_output_write(output, trace_str_after(trace_buf_str(out), comma)) <
			    0)
				status = -1;
			out->len = comma = 0;
		}
	} while (status > 0);
	trace_buf_free(&reader.buffer);
	return status;
}

/* A part is a window of the trace, from one cut to the next. Together they cover it all. */
static void
put_bounds(const struct trace_json_parts *parts, size_t index, struct trace_buf *out)
{
	const struct trace_extent *extent = &parts->extent;
	int64_t first = trace_extent_first(extent),
		last = TRACE_MAX(first, trace_extent_last(extent));
	int64_t since = index > 0 ? parts->closed.items[index - 1].cut_ts : first;
	struct trace_json_members members = { 0 };
	struct trace_builder builder = { 0 };

	if (!extent->has_times)
		return;
	trace_bounds_add_member(
	    &builder, TRACE_CONTROL_START, extent->trace_first, extent->trace_last);
	trace_bounds_add_member(&builder, TRACE_CONTROL_WINDOW,
	    TRACE_MIN(TRACE_MAX(since, first), last),
	    TRACE_MIN(TRACE_MAX(parts->closed.items[index].cut_ts, first), last));
	for (size_t i = 0; i < builder.batch->count; i++)
		trace_json_members_add(&members, &builder.batch->events[i]);
	trace_json_members_put(&members, out);
	trace_json_members_free(&members);
	trace_builder_free(&builder);
}

static int
write_part(struct trace_json_parts *parts, size_t index, struct trace_output *output)
{
	struct trace_buf *text = &parts->scratch;

	text->len = 0;
	trace_buf_printf(text, OPENING, parts->hash, index + 1, parts->closed.count);
	if (trace_output_drain(output, text) < 0 || copy_events(parts, index, output) < 0)
		return -1;
	trace_buf_puts(text, "\n]");
	trace_buf_put_str(text, closing_of(parts, index));
	put_bounds(parts, index, text);
	trace_buf_puts(text, "}\n");
	return trace_output_drain(output, text) < 0 ? -1 : trace_output_flush(output);
}

/* None of these parts appears until all are written, so a full disk leaves an earlier split whole.
 */
static int
write_together(struct trace_json_parts *parts, size_t first, size_t count)
{
	struct trace_output *outputs[MAX_OPEN_PARTS] = { 0 };
	int result = 0;

	for (size_t i = 0; result == 0 && i < count; i++) {
		char *path = path_of(parts, first + i);

		outputs[i] = trace_output_open(path, TRACE_OUTPUT_WHOLE, parts->diag);
		result = outputs[i] != NULL ? write_part(parts, first + i, outputs[i]) : -1;
		free(path);
	}
	for (size_t i = 0; i < count; i++) {
		if (result == 0)
			result = trace_output_commit(outputs[i]);
		trace_output_free(outputs[i]);
	}
	return result;
}

int
trace_json_parts_write(struct trace_json_parts *parts, const struct trace_extent *extent)
{
	parts->extent = *extent;

	int result = trace_json_parts_cut(parts, INT64_MAX);
	size_t count = parts->closed.count;
	size_t at_once = TRACE_MIN((size_t)sysconf(_SC_OPEN_MAX) / 4, MAX_OPEN_PARTS);
	char *stale = path_of(parts, count);

	for (size_t i = 0; result == 0 && i < count; i += at_once)
		result = write_together(parts, i, TRACE_MIN(count - i, at_once));
	if (result == 0 && access(stale, F_OK) == 0)
		trace_note(
		    parts->diag, "%s and any after it are left from an earlier split", stale);
	free(stale);
	return result;
}

static int
check_path(const char *path, struct trace_diagnostics *diag)
{
	char *first = path_of(&(struct trace_json_parts){ .path = path }, 0);
	struct stat named;
	int result = 0;

	/* The link /dev/stdout may lead to a regular file, but its parts would lie in /dev. */
	if ((stat(path, &named) == 0 && !S_ISREG(named.st_mode)) ||
	    strcmp(path, "/dev/stdout") == 0)
		result = trace_fail(
		    diag, "%s: not a regular file, so it cannot name the parts of a split", path);
	else if (trace_replacement_try(first) < 0)
		result = trace_fail_errno(diag, "%s: cannot write", first);
	free(first);
	return result;
}

struct trace_json_parts *
trace_json_parts_new(const char *path, struct trace_diagnostics *diag)
{
	if (check_path(path, diag) < 0)
		return NULL;

	struct trace_json_parts *parts = TRACE_NEW(struct trace_json_parts);

	parts->path = path;
	parts->diag = diag;
	return parts;
}

void
trace_json_parts_free(struct trace_json_parts *parts)
{
	struct trace_buf *bufs[] = { &parts->names, &parts->piece, &parts->scratch,
		&parts->first.text, &parts->later.text };

	for (size_t i = 0; i < TRACE_COUNT_OF(bufs); i++)
		trace_buf_free(bufs[i]);
	trace_json_members_free(&parts->first.members);
	trace_json_members_free(&parts->later.members);
	free(parts->closed.items);
	trace_spill_close(&parts->file);
	free(parts);
}
