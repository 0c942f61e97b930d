#include "stream/reader.h"

#include <inttypes.h>

#include "base/ordered_loop.h"
#include "base/varint.h"
#include "stream/block.h"
#include "stream/frame.h"
#include "stream/header.h"

/*
 * A stored recording's watermarks are no promise about a stream that is joined to it, so they
 * count only if nothing follows for this long, as when the file is followed while it grows.
 */
enum { STALL_MS = 250 };

/* A stream shorter than this is not worth another thread. */
enum { SMALL_BYTES = 32 << 10 };

/* The times that a stream's claim to be ordered has reached. */
struct order_check {
	int64_t first, last;
	bool has_restarted;
	size_t violations;
};

enum finding { FOUND_NOTHING, FOUND_PAUSE, FOUND_FRAME, FOUND_UNWANTED, FOUND_DAMAGE, FOUND_CUT };

/* What comes next in the input. */
struct item {
	enum finding finding;
	uint64_t offset;
	char kind;
	unsigned version; /* of the stream that it is in */
	struct trace_buf payload;
	struct trace_decoded decoded; /* of a block */
	struct order_check check;
	int64_t watermark; /* of such a frame, if it is heeded */
	bool is_heeded;
	bool is_from_recorder; /* that is still running */
};

struct reader {
	struct trace_import *import;

	/* The fetches' own. */
	bool is_caught_up; /* every item so far is committed */
	unsigned version;  /* 0 outside a stream, or if its header was lost */

	/* The commits' own. */
	bool in_damage;
	struct stream {
		bool is_open;
		uint64_t recording_id;
		struct trace_part part;
		enum trace_order order;
		int64_t ordered_until, latest_ts;
		uint32_t last_input;
	} stream;
};

static const struct stream no_stream = { .ordered_until = TRACE_NONE, .latest_ts = TRACE_NONE };

bool
trace_stream_recognise(struct trace_str head)
{
	struct trace_str start = { head.bytes,
		TRACE_MIN(head.len, 2 * TRACE_FRAME_HEADER_BYTES + 32) };

	return trace_str_starts_with(head, TRACE_FRAME_SYNC) ||
	    (head.len > 0 && trace_str_starts_with(TRACE_FRAME_SYNC, head)) ||
	    trace_frame_find(start) < start.len;
}

/* Flags each event that breaks the batch's order as late, so that later stages can trust it. */
static struct order_check
check_order(struct trace_batch *batch, int64_t last)
{
	struct order_check check = { .first = INT64_MAX };
	bool is_sliced = batch->order == TRACE_SLICED;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (TRACE_UNLIKELY(
			!trace_event_is_timed(event) || (event->flags & TRACE_FLAG_LATE) != 0)) {
			if (trace_event_is_control(event, TRACE_CONTROL_INPUT_END)) {
				last = TRACE_NONE;
				check.has_restarted = true;
			}
			continue;
		}
		if (is_sliced && !trace_event_is_sliced(event))
			continue;

		int64_t time = is_sliced ? trace_event_end(event) : event->ts;

		if (TRACE_UNLIKELY(check.first == INT64_MAX && !check.has_restarted))
			check.first = time;
		if (TRACE_UNLIKELY(time < last && batch->order != TRACE_UNORDERED)) {
			event->flags |= TRACE_FLAG_LATE;
			check.violations++;
		}
		last = TRACE_MAX(last, time);
	}
	check.last = last;
	return check;
}

/* Where the header was lost, a block is tried in each version, the newest first. */
static struct trace_decoded
decode_in_version(const struct item *block)
{
	struct trace_str bytes = trace_buf_str(&block->payload);
	struct trace_decoded decoded = { 0 };

	if (block->version != 0)
		return trace_block_decode_foreign(bytes, block->version);
	for (unsigned version = TRACE_STREAM_VERSION; version > 0 && decoded.batch == NULL;
	     version--)
		decoded = trace_block_decode_foreign(bytes, version);
	return decoded;
}

static void
decode_block(const void *context, void *pointer)
{
	struct item *item = pointer;

	(void)context;
	if (item->finding != FOUND_FRAME || item->kind != TRACE_FRAME_BLOCK)
		return;
	item->decoded = decode_in_version(item);
	if (item->decoded.batch != NULL)
		item->check = check_order(item->decoded.batch, TRACE_NONE);
}

static struct trace_batch *
empty_batch(const struct reader *reader)
{
	struct trace_batch *batch = trace_batch_new(0);

	batch->order = reader->stream.order;
	batch->recording_id = reader->stream.recording_id;
	return batch;
}

static void
tell_damage(struct reader *reader, enum trace_count kind, uint64_t offset, const char *what)
{
	trace_damage(
	    reader->import->diag, kind, "%s:%" PRIu64 ": %s", reader->import->name, offset, what);
}

/* Tells later stages that events are missing here, so that they cut what is open. */
static int
push_gap(struct reader *reader)
{
	struct trace_batch *batch = empty_batch(reader);
	struct trace_track track = *trace_blank_event()->track;

	for (; reader->stream.latest_ts != TRACE_NONE && track.input <= reader->stream.last_input;
	     track.input++) {
		trace_batch_add_control(batch, TRACE_CONTROL_GAP, reader->stream.latest_ts)->track =
		    trace_track_new(batch->arena, &track);
	}
	return trace_import_push(reader->import, batch);
}

static int
commit_block(struct reader *reader, struct item *block)
{
	struct trace_batch *batch = block->decoded.batch;
	struct order_check check = block->check;
	struct stream *stream = &reader->stream;

	block->decoded.batch = NULL;
	if (batch == NULL) {
		tell_damage(reader, TRACE_COUNT_DAMAGED_BLOCKS, block->offset,
		    "a block is malformed, though its checksum is right; skipped");
		return push_gap(reader);
	}
	if (batch->order == stream->order && check.first < stream->ordered_until)
		check.violations += check_order(batch, stream->ordered_until).violations;
	if (check.violations > 0) {
		tell_damage(reader, TRACE_COUNT_DAMAGED_BLOCKS, block->offset,
		    "the stream says that it is sorted, but some events are out of order; they are flagged late");
	}
	if (check.has_restarted || batch->order != stream->order)
		stream->ordered_until = TRACE_NONE;
	stream->ordered_until = TRACE_MAX(stream->ordered_until, check.last);
	if (stream->ordered_until != TRACE_NONE)
		stream->latest_ts = stream->ordered_until;
	stream->order = batch->order;
	stream->last_input = TRACE_MAX(stream->last_input, block->decoded.last_input);
	trace_diagnostics_count(
	    reader->import->diag, TRACE_COUNT_UNKNOWN_RECORDS, block->decoded.unknown_events);
	batch->recording_id = stream->recording_id;
	return trace_import_push(reader->import, batch);
}

static int
end_stream(struct reader *reader)
{
	struct trace_batch *batch = empty_batch(reader);

	batch->ends_source = true;
	batch->part = reader->stream.part;
	reader->stream = no_stream;
	reader->in_damage = false;
	return trace_import_push(reader->import, batch);
}

static int
end_unmarked_stream(struct reader *reader, uint64_t offset)
{
	if (!reader->in_damage) {
		tell_damage(reader, TRACE_COUNT_CUT_INPUTS, offset,
		    "the stream has no end marker: it was cut short, or its producer failed");
	}
	return end_stream(reader);
}

static int
read_header(struct reader *reader, struct trace_str payload, uint64_t offset)
{
	struct trace_header header = trace_header_decode(payload);

	if (header.version > TRACE_STREAM_VERSION) {
		return trace_fail(reader->import->diag,
		    "%s:%" PRIu64 ": the stream has version %" PRIu64
		    ", newer than this tracepipe reads (%d); upgrade it",
		    reader->import->name, offset, header.version, TRACE_STREAM_VERSION);
	}
	if (reader->stream.is_open && end_unmarked_stream(reader, offset) < 0)
		return -1;
	reader->stream.is_open = true;
	reader->stream.recording_id = header.recording_id;
	reader->stream.part = header.part;
	return 0;
}

static int
push_watermark(struct reader *reader, int64_t watermark)
{
	struct trace_batch *batch = empty_batch(reader);

	batch->watermark = watermark;
	batch->flush = true;
	return trace_import_push(reader->import, batch);
}

static int
read_end(struct reader *reader, struct trace_cursor *in)
{
	while (in->at != in->end) {
		struct trace_str key = trace_cursor_sized(in);
		enum trace_count kind = trace_cursor_varint(in) != 0 ? TRACE_COUNT_OTHER_DAMAGE
								     : TRACE_COUNT_OTHER_REPAIRS;

		for (enum trace_count known = 0; known < TRACE_COUNT_KINDS; known++) {
			if (trace_str_is(key, trace_count_kinds[known].key))
				kind = known;
		}
		trace_diagnostics_count(reader->import->diag, kind, trace_cursor_varint(in));
	}
	return end_stream(reader);
}

static int
commit_frame(struct reader *reader, struct item *frame)
{
	struct trace_cursor in = trace_cursor_of(trace_buf_str(&frame->payload));

	if (frame->kind == TRACE_FRAME_HEADER)
		return read_header(reader, trace_buf_str(&frame->payload), frame->offset);
	if (!reader->stream.is_open && !reader->in_damage)
		tell_damage(
		    reader, TRACE_COUNT_CUT_INPUTS, frame->offset, "the stream's start is missing");
	reader->stream.is_open = true;
	switch (frame->kind) {
	case TRACE_FRAME_BLOCK:
		return commit_block(reader, frame);
	case TRACE_FRAME_WATERMARK:
		if (frame->is_from_recorder)
			trace_diagnostics_go_live(reader->import->diag);
		return frame->is_heeded ? push_watermark(reader, frame->watermark) : 0;
	case TRACE_FRAME_NEXT_PART:
		reader->stream.part.last = reader->stream.part.number + 1;
		return 0;
	case TRACE_FRAME_END:
		return read_end(reader, &in);
	default:
		trace_diagnostics_count(reader->import->diag, TRACE_COUNT_UNKNOWN_RECORDS, 1);
		return 0;
	}
}

static int
commit_item(void *context, void *pointer)
{
	struct reader *reader = context;
	struct item *item = pointer;

	if (item->finding == FOUND_PAUSE)
		return 0;
	if (item->finding == FOUND_NOTHING)
		return reader->stream.is_open ? end_unmarked_stream(reader, item->offset) : 0;
	if (item->finding == FOUND_FRAME) {
		int status = commit_frame(reader, item);

		reader->in_damage = false;
		return status;
	}
	if (reader->in_damage)
		return 0;
	reader->in_damage = true;
	if (item->finding == FOUND_CUT) {
		tell_damage(reader, TRACE_COUNT_CUT_INPUTS, item->offset,
		    "the stream is cut short inside a block");
		return 0;
	}
	tell_damage(reader, TRACE_COUNT_DAMAGED_BLOCKS, item->offset,
	    "bad checksum; skipping to the next valid block");
	return push_gap(reader);
}

/* Moves to the next sound header, or as far as can be ruled out. */
static enum finding
skip_damage(struct trace_source *source, struct trace_str ahead, bool is_short)
{
	size_t next = 1 + trace_frame_find(trace_str_after(ahead, 1));
	bool is_cut = is_short && next == ahead.len;

	/* A header may start in the last few bytes. */
	if (next == ahead.len && ahead.len >= TRACE_FRAME_HEADER_BYTES)
		next -= TRACE_FRAME_HEADER_BYTES - 1;
	trace_source_skip(source, next);
	return is_cut ? FOUND_CUT : FOUND_DAMAGE;
}

static void
weigh_watermark(struct trace_source *source, struct item *frame)
{
	struct trace_cursor in = trace_cursor_of(trace_buf_str(&frame->payload));

	frame->watermark = trace_unzigzag(trace_cursor_varint(&in));

	bool is_live = trace_cursor_varint(&in) != 0;

	frame->is_heeded = !in.failed && (is_live || !trace_source_wait(source, 0, STALL_MS));
	frame->is_from_recorder =
	    trace_cursor_varint(&in) != 0 && trace_source_seekable_fd(source) < 0;
}

/* 1, or 0 at a pause: neither events nor a failure may wait for the producer. -1 on failure. */
static int
peek(const struct reader *reader, size_t want, struct trace_str *ahead)
{
	if (!reader->is_caught_up)
		return trace_source_try_peek(reader->import->source, want, ahead);
	return trace_source_peek(reader->import->source, want, ahead) < 0 ? -1 : 1;
}

static bool
is_unwanted(const struct reader *reader, const struct trace_frame *frame, struct trace_str payload)
{
	const struct trace_import_opts *opts = reader->import->opts;
	struct trace_block_header header;

	if (!opts->has_period || frame->kind != TRACE_FRAME_BLOCK ||
	    reader->version != TRACE_STREAM_VERSION || payload.len < sizeof(header))
		return false;
	memcpy(&header, payload.bytes, sizeof(header));
	return header.order == TRACE_SLICED &&
	    (header.last < opts->since || header.first > opts->until);
}

/* Gives what the last peek gave. */
static int
find_frame(struct reader *reader, struct item *item)
{
	struct trace_source *source = reader->import->source;
	struct trace_frame frame = { 0 };
	struct trace_str ahead;
	int status = peek(reader, TRACE_FRAME_HEADER_BYTES, &ahead);

	if (status <= 0 || ahead.len == 0)
		return status;

	bool has_header = trace_frame_parse(ahead, &frame);
	size_t len = TRACE_FRAME_HEADER_BYTES + (has_header ? frame.len : 0);

	if ((status = peek(reader, len, &ahead)) <= 0)
		return status;

	struct trace_str payload = { ahead.bytes + TRACE_MIN(ahead.len, TRACE_FRAME_HEADER_BYTES),
		frame.len };

	if (!has_header || ahead.len < len || trace_hash(payload) != frame.checksum) {
		item->finding = skip_damage(source, ahead, ahead.len < len);
		return 1;
	}
	if (is_unwanted(reader, &frame, payload)) {
		item->finding = FOUND_UNWANTED;
		trace_source_skip(source, len);
		return 1;
	}
	item->finding = FOUND_FRAME;
	item->kind = frame.kind;
	item->payload.len = 0;
	trace_buf_put_str(&item->payload, payload);
	trace_source_skip(source, len);
	if (frame.kind == TRACE_FRAME_HEADER || frame.kind == TRACE_FRAME_END) {
		struct trace_cursor in = trace_cursor_of(trace_buf_str(&item->payload));

		reader->version =
		    frame.kind == TRACE_FRAME_HEADER ? (unsigned)trace_cursor_varint(&in) : 0;
	}
	item->version = reader->version;
	if (frame.kind == TRACE_FRAME_WATERMARK)
		weigh_watermark(source, item);
	return 1;
}

static enum trace_fetch
fetch_item(void *context, void *pointer, struct trace_diagnostics *diag)
{
	struct reader *reader = context;
	struct trace_source *source = reader->import->source;
	struct item *item = pointer;

	trace_source_report_to(source, diag);

	int status;

	do {
		item->finding = FOUND_NOTHING;
		item->offset = trace_source_offset(source);
		status = find_frame(reader, item);
	} while (status > 0 && item->finding == FOUND_UNWANTED);
	if (status < 0)
		return TRACE_FETCH_FAILED;
	if (status == 0)
		item->finding = FOUND_PAUSE;
	if (item->finding == FOUND_NOTHING)
		return TRACE_FETCH_LAST;
	reader->is_caught_up = status == 0 || trace_source_offset(source) <= SMALL_BYTES;
	return reader->is_caught_up ? TRACE_FETCH_PAUSE : TRACE_FETCH_MORE;
}

static void
free_item(void *context, void *pointer)
{
	struct item *item = pointer;

	(void)context;
	trace_buf_free(&item->payload);
	trace_batch_free(item->decoded.batch);
}

int
trace_stream_read(struct trace_import *import)
{
	static const struct trace_loop_steps steps = { sizeof(struct item), fetch_item,
		decode_block, commit_item, free_item };
	struct reader reader = { .import = import, .is_caught_up = true, .stream = no_stream };
	int status = trace_ordered_loop_run(&steps, &reader, import->diag);

	trace_source_report_to(import->source, import->diag);
	return status;
}
