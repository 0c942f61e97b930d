#include "stream/detach.h"

#include "stream/block.h"

/* A block copies each label, track and frame once, however many events share it. */
struct trace_batch *
trace_batch_detach(struct trace_batch *batch)
{
	struct trace_encoder encoder = { 0 };
	struct trace_buf block = { 0 };

	if (batch->count == 0 || batch->count > TRACE_BLOCK_MAX_EVENTS)
		return batch;
	trace_encoder_begin(&encoder, &block, batch->order);
	trace_encoder_add(&encoder, batch->events, batch->count, SIZE_MAX);
	trace_encoder_end(&encoder);
	trace_encoder_free(&encoder);

	struct trace_batch *copy = trace_block_decode(trace_buf_span(&block), true).batch;

	trace_batch_copy_marks(copy, batch);
	trace_buf_free(&block);
	trace_batch_free(batch);
	return copy;
}
