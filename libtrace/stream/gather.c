#include "stream/gather.h"

enum { SPARSE_RATIO = 4, FULL_EVENTS = 8192, FULL_BYTES = 1 << 20 };

int
trace_gatherer_flush(struct trace_gatherer *gatherer, struct trace_stage *stage)
{
	if (gatherer->block.len == 0)
		return 0;
	trace_encoder_end(&gatherer->encoder);

	struct trace_batch *batch = trace_block_decode(trace_buf_str(&gatherer->block));

	gatherer->block.len = 0;
	return trace_stage_pass(stage, batch);
}

/* Leaves the batch empty. */
static void
copy_events(struct trace_gatherer *gatherer, struct trace_batch *batch)
{
	if (gatherer->block.len == 0)
		trace_encoder_begin(&gatherer->encoder, &gatherer->block, batch->order);
	gatherer->order = batch->order;
	trace_encoder_add(&gatherer->encoder, batch->events, batch->count, SIZE_MAX);
	batch->count = 0;
}

int
trace_gather(struct trace_gatherer *gatherer, struct trace_stage *stage, struct trace_batch *batch,
    size_t former_count)
{
	bool is_sparse = batch->count < former_count / SPARSE_RATIO &&
	    batch->count <= TRACE_BLOCK_MAX_EVENTS - FULL_EVENTS;

	if (is_sparse && batch->count > 0 &&
	    (gatherer->block.len == 0 || gatherer->order == batch->order))
		copy_events(gatherer, batch);
	if (batch->count == 0 && !batch->flush && !batch->ends_source &&
	    gatherer->encoder.event_count < FULL_EVENTS && gatherer->block.len < FULL_BYTES) {
		trace_batch_free(batch);
		return 0;
	}
	if (trace_gatherer_flush(gatherer, stage) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	return trace_stage_pass(stage, batch);
}

void
trace_gatherer_free(struct trace_gatherer *gatherer)
{
	trace_encoder_free(&gatherer->encoder);
	trace_buf_free(&gatherer->block);
}
