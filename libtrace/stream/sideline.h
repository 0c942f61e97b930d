/* Lets a sink work through its batches on a worker, in order, while the chain makes the next. */
#ifndef TRACE_STREAM_SIDELINE_H
#define TRACE_STREAM_SIDELINE_H

#include "base/diagnostics.h"
#include "base/ordered_map.h"
#include "model/batch.h"

/* Set take and context; the rest start as zeros. Until a wait, only take may touch the context. */
struct trace_sideline {
	/* Borrows the batch. 0, or -1 after trace_fail() on the diagnostics below. */
	int (*take)(void *context, const struct trace_batch *batch);
	void *context;

	struct trace_diagnostics diag; /* for take; the chain hears of it at the next wait */
	struct trace_ordered_map deliveries;
	bool has_failed;
};

/* Takes over the batch. These give 0, or -1 with take's failure in diag. */
int trace_sideline_push(
    struct trace_sideline *, struct trace_batch *, struct trace_diagnostics *diag);

/* Waits until every batch is taken. */
int trace_sideline_wait(struct trace_sideline *sink, struct trace_diagnostics *diag);

void trace_sideline_free(struct trace_sideline *sink);

#endif
