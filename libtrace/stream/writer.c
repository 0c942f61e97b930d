#include "stream/writer.h"

#include "base/varint.h"
#include "stream/block.h"
#include "stream/frame.h"
#include "stream/header.h"
#include "stream/renderer.h"

/*
 * Events are split into groups by their number and weight, never by how they were batched, so the
 * same events always give the same bytes. A worker encodes each group as one block or more.
 */
enum { GROUP_EVENTS = 16384, GROUP_WEIGHT = 4 << 20, BLOCK_BYTES = 1 << 20 };

struct writer {
	struct trace_stage stage;
	struct trace_writer_opts opts;
	struct trace_renderer renderer;
	bool has_header;
	atomic_bool has_oversized_block; /* which no reader would take */
	struct trace_batch *group, *group_last;
	size_t group_events, group_weight;
};

static void
encode_group(const void *context, const struct trace_batch *batch, struct trace_buf *out)
{
	struct trace_encoder *encoder = trace_encoder_of_thread();
	size_t at = 0;

	while (batch != NULL) {
		size_t start = trace_frame_open(out);

		trace_encoder_begin(encoder, out, batch->order);
		at += trace_encoder_add(encoder, batch->events + at, 1, 0);

		/* The first event brings its whole stack, which must not crowd out the rest. */
		size_t max_len = out->len + TRACE_MAX(out->len - start, BLOCK_BYTES);

		while (batch != NULL && (at == batch->count || out->len < max_len)) {
			at += trace_encoder_add(
			    encoder, batch->events + at, batch->count - at, max_len);
			if (at == batch->count) {
				batch = batch->next;
				at = 0;
			}
		}
		trace_encoder_end(encoder);
		trace_frame_close(out, start, TRACE_FRAME_BLOCK);
		if (out->len - start - TRACE_FRAME_HEADER_BYTES > TRACE_FRAME_MAX_BYTES)
			((struct writer *)context)->has_oversized_block = true;
	}
}

/* Writes a frame that trace_frame_open() began at the start of bytes, after all earlier blocks. */
static int
write_frame(struct writer *writer, struct trace_buf *bytes, enum trace_frame_kind kind)
{
	int status = trace_renderer_drain(&writer->renderer);

	trace_frame_close(bytes, 0, kind);
	if (status == 0)
		status = trace_output_write(writer->renderer.output, trace_buf_str(bytes));
	trace_buf_free(bytes);
	return status;
}

static int
send_group(struct writer *writer)
{
	struct trace_batch *group = writer->group;
	struct trace_buf header = { 0 };

	if (!writer->has_header) {
		writer->has_header = true;
		trace_frame_open(&header);
		trace_header_encode(&header,
		    &(struct trace_header){
			TRACE_STREAM_VERSION, writer->opts.recording_id, writer->opts.part });
		if (write_frame(writer, &header, TRACE_FRAME_HEADER) < 0)
			return -1;
	}

	size_t bytes = writer->group_events * sizeof(struct trace_event) + writer->group_weight;

	writer->group = NULL;
	writer->group_events = writer->group_weight = 0;
	return group != NULL ? trace_renderer_push_list(&writer->renderer, group, bytes) : 0;
}

/* Counts events from start on into the group until it is full, and gives how many. */
static size_t
fill_group(struct writer *writer, const struct trace_batch *batch, size_t start)
{
	size_t end = TRACE_MIN(batch->count, start + GROUP_EVENTS - writer->group_events),
	       at = start;
	size_t weight = writer->group_weight;

	while (at < end && weight < GROUP_WEIGHT)
		weight += trace_event_weight(&batch->events[at++]);
	writer->group_events += at - start;
	writer->group_weight = weight;
	return at - start;
}

static int
add_to_groups(struct writer *writer, struct trace_batch *batch)
{
	int status =
	    writer->group != NULL && writer->group->order != batch->order ? send_group(writer) : 0;

	for (size_t at = 0; status == 0 && batch != NULL && at < batch->count;) {
		size_t count = fill_group(writer, batch, at);
		struct trace_batch *piece = batch;

		if (count < batch->count)
			piece = trace_batch_copy(batch, at, count);
		else
			batch = NULL;
		*(writer->group != NULL ? &writer->group_last->next : &writer->group) = piece;
		writer->group_last = piece;
		at += count;
		if (writer->group_events == GROUP_EVENTS || writer->group_weight >= GROUP_WEIGHT)
			status = send_group(writer);
	}
	trace_batch_free(batch);
	return status;
}

static int
flush(struct writer *writer, int64_t watermark)
{
	struct trace_buf bytes = { 0 };

	if (send_group(writer) < 0)
		return -1;
	trace_frame_open(&bytes);
	trace_buf_put_varint(&bytes, trace_zigzag(watermark));
	trace_buf_put_varint(&bytes, writer->opts.is_live);
	if (writer->stage.diag->is_live && trace_output_is_pipe(writer->renderer.output))
		trace_buf_put_varint(&bytes, true);
	if (write_frame(writer, &bytes, TRACE_FRAME_WATERMARK) < 0)
		return -1;
	return trace_output_flush(writer->renderer.output);
}

static int
writer_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct writer *writer = (struct writer *)stage;
	int64_t watermark = batch->watermark;
	bool flushes = batch->flush;

	if (add_to_groups(writer, batch) < 0)
		return -1;
	return flushes ? flush(writer, watermark) : 0;
}

int
trace_writer_announce_next_part(struct trace_stage *stage)
{
	struct writer *writer = (struct writer *)stage;
	struct trace_buf bytes = { 0 };

	if (send_group(writer) < 0)
		return -1;
	trace_frame_open(&bytes);
	return write_frame(writer, &bytes, TRACE_FRAME_NEXT_PART);
}

static int
writer_finish(struct trace_stage *stage)
{
	struct writer *writer = (struct writer *)stage;
	struct trace_buf bytes = { 0 };

	if (send_group(writer) < 0 || trace_renderer_drain(&writer->renderer) < 0)
		return -1;
	if (writer->has_oversized_block) {
		return trace_fail(stage->diag,
		    "an event with its stack is larger than the stream's limit of %d MiB",
		    TRACE_FRAME_MAX_BYTES >> 20);
	}
	trace_frame_open(&bytes);
	for (int kind = 0; kind < TRACE_COUNT_KINDS; kind++) {
		if (stage->diag->counts[kind] == 0)
			continue;
		trace_buf_put_sized(&bytes, trace_str_of(trace_count_kinds[kind].key));
		trace_buf_put_varint(&bytes, trace_count_kinds[kind].is_damage);
		trace_buf_put_varint(&bytes, stage->diag->counts[kind]);
	}
	return write_frame(writer, &bytes, TRACE_FRAME_END);
}

static void
writer_free(struct trace_stage *stage)
{
	struct writer *writer = (struct writer *)stage;

	trace_renderer_free(&writer->renderer);
	trace_batch_free(writer->group);
	free(writer);
}

struct trace_stage *
trace_writer_new(struct trace_output *output, const struct trace_writer_opts *opts)
{
	struct writer *writer = TRACE_NEW(struct writer);

	writer->stage = (struct trace_stage){
		.push = writer_push, .finish = writer_finish, .free = writer_free
	};
	writer->opts = opts != NULL ? *opts : (struct trace_writer_opts){ .is_live = true };
	writer->renderer =
	    (struct trace_renderer){ .output = output, .render = encode_group, .context = writer };
	return &writer->stage;
}
