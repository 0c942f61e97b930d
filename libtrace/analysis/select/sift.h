/* The loop of a stage that keeps some events and drops the others. */
#ifndef TRACE_ANALYSIS_SELECT_SIFT_H
#define TRACE_ANALYSIS_SELECT_SIFT_H

#include "stream/compact.h"

/* Gives 1 to keep the event, 0 to drop it, or -1 after trace_fail(). It may change the event. */
typedef int trace_event_test(struct trace_stage *stage, struct trace_event *event);

/* Leaves in the batch what the test keeps. On failure it frees the batch, and gives -1. */
static inline int
trace_sift_batch(struct trace_stage *stage, struct trace_batch *batch, trace_event_test *keeps)
{
	size_t kept = 0, count = batch->count;

	for (size_t i = 0; i < count; i++) {
		int verdict = keeps(stage, &batch->events[i]);

		if (verdict < 0) {
			trace_batch_free(batch);
			return -1;
		}
		if (verdict > 0)
			batch->events[kept++] = batch->events[i];
	}
	batch->count = kept;
	return 0;
}

/* Takes over the batch, and passes on from stage what the test keeps. */
static inline int
trace_sift(struct trace_stage *stage, struct trace_batch *batch, trace_event_test *keeps,
    struct trace_compactor *compactor)
{
	size_t count = batch->count;

	if (trace_sift_batch(stage, batch, keeps) < 0)
		return -1;
	return trace_compact(compactor, stage, batch, count);
}

#endif
