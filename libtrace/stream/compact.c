#include "stream/compact.h"

enum { SPARSE_RATIO = 4, FULL_EVENTS = 8192, FULL_BYTES = 1 << 20 };

int
trace_compactor_flush(struct trace_compactor *compactor, struct trace_stage *stage)
{
	if (compactor->block.len == 0)
		return 0;
	trace_encoder_end(&compactor->encoder);

	struct trace_batch *batch = trace_block_decode(trace_buf_str(&compactor->block));

	compactor->block.len = 0;
	return trace_stage_pass(stage, batch);
}

/* Leaves the batch empty. */
static void
copy_events(struct trace_compactor *compactor, struct trace_batch *batch)
{
	if (compactor->block.len == 0)
		trace_encoder_begin(&compactor->encoder, &compactor->block, batch->order);
	compactor->order = batch->order;
	trace_encoder_add(&compactor->encoder, batch->events, batch->count, SIZE_MAX);
	batch->count = 0;
}

int
trace_compact(struct trace_compactor *compactor, struct trace_stage *stage,
    struct trace_batch *batch, size_t former_count)
{
	bool is_sparse = batch->count < former_count / SPARSE_RATIO &&
	    batch->count <= TRACE_BLOCK_MAX_EVENTS - FULL_EVENTS;

	if (is_sparse && batch->count > 0 &&
	    (compactor->block.len == 0 || compactor->order == batch->order))
		copy_events(compactor, batch);
	if (batch->count == 0 && !batch->flush && !batch->ends_source &&
	    compactor->encoder.event_count < FULL_EVENTS && compactor->block.len < FULL_BYTES) {
		trace_batch_free(batch);
		return 0;
	}
	if (trace_compactor_flush(compactor, stage) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	return trace_stage_pass(stage, batch);
}

void
trace_compactor_free(struct trace_compactor *compactor)
{
	trace_encoder_free(&compactor->encoder);
	trace_buf_free(&compactor->block);
}
