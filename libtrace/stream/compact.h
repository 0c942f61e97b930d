/*
 * When a stage drops most of a batch, the few events that are left would keep all of its memory
 * alive. The compactor copies them into batches that hold only what they point to.
 */
#ifndef TRACE_STREAM_COMPACT_H
#define TRACE_STREAM_COMPACT_H

#include "stream/block.h"
#include "stream/stage.h"

/* All zeros is empty. A block copies each label, track and frame once, however many share it. */
struct trace_compactor {
	struct trace_encoder encoder;
	struct trace_buf block;
	enum trace_order order;
};

/* Takes over what is left of a batch of former_count events, and passes it on from stage. */
int trace_compact(
    struct trace_compactor *, struct trace_stage *stage, struct trace_batch *, size_t former_count);

/* Passes on all that it holds. */
int trace_compactor_flush(struct trace_compactor *compactor, struct trace_stage *stage);

void trace_compactor_free(struct trace_compactor *compactor);

#endif
