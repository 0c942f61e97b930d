#include "stream/reader.h"

#include <inttypes.h>

#include "base/varint.h"
#include "base/workers.h"
#include "stream/block.h"
#include "stream/frame.h"

/*
 * A stored recording's watermarks are no promise about a stream that is joined to it, so they
 * count only if nothing follows for this long, as when the file is followed while it grows.
 */
enum { STALL_MS = 250 };

/* The times that a stream's claim to be ordered has reached. */
struct order_check {
	int64_t first, last;
	bool has_restarted;
	size_t violations;
};

struct block_job {
	struct trace_job job;
	uint64_t offset;
	struct trace_decoded decoded;
	struct order_check check;
	size_t len;
	char bytes[];
};

struct reader {
	struct trace_import *import;
	struct trace_queue blocks;
	bool in_stream, in_damage;
	uint64_t recording_id;
	enum trace_order order;
	int64_t ordered_until, latest_ts;
	uint32_t last_input;
};

bool
trace_stream_recognise(struct trace_span head)
{
	struct trace_span start = { head.bytes,
		TRACE_MIN(head.len, 2 * TRACE_FRAME_HEADER_BYTES + 32) };

	return trace_span_starts_with(head, TRACE_FRAME_SYNC) ||
	    (head.len > 0 && trace_span_starts_with(TRACE_FRAME_SYNC, head)) ||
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

static void
decode_block(struct trace_job *job)
{
	struct block_job *block = (struct block_job *)job;

	block->decoded = trace_block_decode((struct trace_span){ block->bytes, block->len }, false);
	if (block->decoded.batch != NULL)
		block->check = check_order(block->decoded.batch, TRACE_NONE);
}

static struct trace_batch *
empty_batch(const struct reader *reader)
{
	struct trace_batch *batch = trace_batch_new(0);

	batch->order = reader->order;
	batch->recording_id = reader->recording_id;
	return batch;
}

static void
tell_damage(struct reader *reader, enum trace_count kind, uint64_t offset, const char *what)
{
	trace_damage(
	    reader->import->report, kind, "%s:%" PRIu64 ": %s", reader->import->name, offset, what);
}

/* Tells later stages that events are missing here, so that they cut what is open. */
static int
push_gap(struct reader *reader)
{
	struct trace_batch *batch = empty_batch(reader);
	struct trace_track track = *trace_blank_event()->track;

	for (; reader->latest_ts != TRACE_NONE && track.input <= reader->last_input;
	     track.input++) {
		trace_batch_add_control(batch, TRACE_CONTROL_GAP, reader->latest_ts)->track =
		    trace_track_new(batch->store, &track);
	}
	return trace_import_push(reader->import, batch);
}

static int
commit_block(struct reader *reader, struct block_job *block)
{
	struct trace_batch *batch = block->decoded.batch;
	struct order_check check = block->check;

	if (batch == NULL) {
		tell_damage(reader, TRACE_COUNT_DAMAGED_BLOCKS, block->offset,
		    "a block is malformed, though its checksum is right; skipped");
		return push_gap(reader);
	}
	if (batch->order == reader->order && check.first < reader->ordered_until)
		check.violations += check_order(batch, reader->ordered_until).violations;
	if (check.violations > 0) {
		tell_damage(reader, TRACE_COUNT_DAMAGED_BLOCKS, block->offset,
		    "the stream claims an order that it breaks; those events are flagged late");
	}
	if (check.has_restarted || batch->order != reader->order)
		reader->ordered_until = TRACE_NONE;
	reader->ordered_until = TRACE_MAX(reader->ordered_until, check.last);
	if (reader->ordered_until != TRACE_NONE)
		reader->latest_ts = reader->ordered_until;
	reader->order = batch->order;
	reader->last_input = TRACE_MAX(reader->last_input, block->decoded.last_input);
	trace_report_add(
	    reader->import->report, TRACE_COUNT_UNKNOWN_RECORDS, block->decoded.unknown_events);
	batch->recording_id = reader->recording_id;
	return trace_import_push(reader->import, batch);
}

static int
commit_oldest(struct reader *reader)
{
	struct block_job *block = (struct block_job *)trace_queue_take(&reader->blocks);
	int status = commit_block(reader, block);

	free(block);
	return status;
}

static int
commit_all(struct reader *reader)
{
	while (reader->blocks.count > 0) {
		if (commit_oldest(reader) < 0)
			return -1;
	}
	return 0;
}

static int
submit_block(struct reader *reader, struct trace_span payload, uint64_t offset)
{
	struct block_job *block = trace_alloc(sizeof(*block) + payload.len);

	*block =
	    (struct block_job){ .job.run = decode_block, .offset = offset, .len = payload.len };
	memcpy(block->bytes, payload.bytes, payload.len);
	trace_queue_submit(&reader->blocks, &block->job);
	return trace_queue_is_due(&reader->blocks) ? commit_oldest(reader) : 0;
}

static int
end_stream(struct reader *reader)
{
	struct trace_batch *batch = empty_batch(reader);

	batch->ends_source = true;
	*reader = (struct reader){
		.import = reader->import, .ordered_until = TRACE_NONE, .latest_ts = TRACE_NONE
	};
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
read_header(struct reader *reader, struct trace_cursor *in, uint64_t offset)
{
	uint64_t version = trace_cursor_varint(in);

	if (version > TRACE_STREAM_VERSION) {
		return trace_fail(reader->import->report,
		    "%s:%" PRIu64 ": the stream has version %" PRIu64
		    ", newer than this tracepipe reads (%d); upgrade it",
		    reader->import->name, offset, version, TRACE_STREAM_VERSION);
	}
	if (reader->in_stream && end_unmarked_stream(reader, offset) < 0)
		return -1;
	reader->in_stream = true;
	reader->recording_id = trace_cursor_varint(in);
	return 0;
}

static int
read_watermark(struct reader *reader, struct trace_cursor *in)
{
	int64_t watermark = trace_unzigzag(trace_cursor_varint(in));
	bool is_live = trace_cursor_varint(in) != 0;

	if (in->failed || (!is_live && trace_source_wait(reader->import->source, 0, STALL_MS)))
		return 0;
	if (commit_all(reader) < 0)
		return -1;

	struct trace_batch *batch = empty_batch(reader);

	batch->watermark = watermark;
	batch->flush = true;
	return trace_import_push(reader->import, batch);
}

static int
read_end(struct reader *reader, struct trace_cursor *in)
{
	while (in->at != in->end) {
		struct trace_span key = trace_cursor_sized(in);
		enum trace_count kind = trace_cursor_varint(in) != 0 ? TRACE_COUNT_OTHER_DAMAGE
								     : TRACE_COUNT_OTHER_REPAIRS;

		for (enum trace_count known = 0; known < TRACE_COUNT_KINDS; known++) {
			if (trace_span_is(key, trace_count_kinds[known].key))
				kind = known;
		}
		trace_report_add(reader->import->report, kind, trace_cursor_varint(in));
	}
	return end_stream(reader);
}

static int
read_frame(struct reader *reader, char kind, struct trace_span payload, uint64_t offset)
{
	struct trace_cursor in = trace_cursor_of(payload);

	if (kind == TRACE_FRAME_HEADER)
		return commit_all(reader) < 0 ? -1 : read_header(reader, &in, offset);
	if (!reader->in_stream && !reader->in_damage)
		tell_damage(
		    reader, TRACE_COUNT_CUT_INPUTS, offset, "the stream's start is missing");
	reader->in_stream = true;
	switch (kind) {
	case TRACE_FRAME_BLOCK:
		return submit_block(reader, payload, offset);
	case TRACE_FRAME_WATERMARK:
		return read_watermark(reader, &in);
	case TRACE_FRAME_END:
		return commit_all(reader) < 0 ? -1 : read_end(reader, &in);
	default:
		trace_report_add(reader->import->report, TRACE_COUNT_UNKNOWN_RECORDS, 1);
		return 0;
	}
}

/* Moves to the next sound header, or as far as can be ruled out. */
static int
skip_damage(struct reader *reader, struct trace_span ahead, bool is_cut)
{
	struct trace_source *source = reader->import->source;
	size_t next = 1 + trace_frame_find(trace_span_after(ahead, 1));

	if (!reader->in_damage) {
		if (commit_all(reader) < 0)
			return -1;
		is_cut &= next == ahead.len;
		tell_damage(reader, is_cut ? TRACE_COUNT_CUT_INPUTS : TRACE_COUNT_DAMAGED_BLOCKS,
		    trace_source_offset(source),
		    is_cut ? "the stream is cut short inside a block"
			   : "bad checksum; skipping to the next sound block");
		reader->in_damage = true;
		if (!is_cut && push_gap(reader) < 0)
			return -1;
	}
	/* A header may start in the last few bytes. */
	if (next == ahead.len && ahead.len >= TRACE_FRAME_HEADER_BYTES)
		next -= TRACE_FRAME_HEADER_BYTES - 1;
	trace_source_skip(source, next);
	return 0;
}

/* 1 after a frame or some damage, 0 at the end, -1 on failure. */
static int
read_next(struct reader *reader)
{
	struct trace_source *source = reader->import->source;
	struct trace_frame frame = { 0 };
	struct trace_span ahead;

	/* What is decoded must not wait for a producer that pauses. */
	if ((!trace_source_wait(source, 0, 0) && commit_all(reader) < 0) ||
	    trace_source_peek(source, TRACE_FRAME_HEADER_BYTES, &ahead) < 0)
		return -1;
	if (ahead.len == 0)
		return 0;

	bool has_header = trace_frame_parse(ahead, &frame);
	size_t len = TRACE_FRAME_HEADER_BYTES + (has_header ? frame.len : 0);

	if (trace_source_peek(source, len, &ahead) < 0)
		return -1;

	struct trace_span payload = { ahead.bytes + TRACE_MIN(ahead.len, TRACE_FRAME_HEADER_BYTES),
		frame.len };

	if (!has_header || ahead.len < len || trace_hash(payload) != frame.checksum)
		return skip_damage(reader, ahead, ahead.len < len) < 0 ? -1 : 1;
	trace_source_skip(source, len);

	int status = read_frame(reader, frame.kind, payload, trace_source_offset(source) - len);

	reader->in_damage = false;
	return status < 0 ? -1 : 1;
}

int
trace_stream_read(struct trace_import *import)
{
	struct reader reader = {
		.import = import, .ordered_until = TRACE_NONE, .latest_ts = TRACE_NONE
	};
	int status;

	while ((status = read_next(&reader)) > 0)
		continue;
	if (status == 0)
		status = commit_all(&reader);
	if (status == 0 && reader.in_stream)
		status = end_unmarked_stream(&reader, trace_source_offset(import->source));
	while (reader.blocks.count > 0) {
		struct block_job *block = (struct block_job *)trace_queue_take(&reader.blocks);

		trace_batch_free(block->decoded.batch);
		free(block);
	}
	return status;
}
