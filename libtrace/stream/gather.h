/*
 * Later stages bound their memory by counting events, which a few survivors defeat if each keeps
 * a whole batch alive. This copies them into batches that hold only what they point to.
 */
#ifndef TRACE_STREAM_GATHER_H
#define TRACE_STREAM_GATHER_H

#include "stream/block.h"
#include "stream/stage.h"

/* All zeros is empty. A block copies each label, track and frame once, however many share it. */
struct trace_gatherer {
	struct trace_encoder encoder;
	struct trace_buf block;
	enum trace_order order;
};

/* Takes over what is left of a batch of former_count events, to pass it on from stage in time. */
int trace_gather(
    struct trace_gatherer *, struct trace_stage *stage, struct trace_batch *, size_t former_count);

/* Passes on all that it holds. */
int trace_gatherer_flush(struct trace_gatherer *gatherer, struct trace_stage *stage);

void trace_gatherer_free(struct trace_gatherer *gatherer);

#endif
