/* Lets a sink take its batches in order on any thread, while the chain makes the next. */
#ifndef TRACE_STREAM_ASYNC_SINK_H
#define TRACE_STREAM_ASYNC_SINK_H

#include "base/diagnostics.h"
#include "base/ordered_map.h"
#include "model/batch.h"

/* Set take and context; the rest start as zeros. Until a wait, only take may touch the context. */
struct trace_async_sink {
	/* Borrows the batch. 0, or -1 after trace_fail() on the diagnostics below. */
	int (*take)(void *context, const struct trace_batch *batch);
	void *context;

	struct trace_diagnostics diag; /* for take; the chain hears of it at the next wait */
	struct trace_ordered_map deliveries;
	bool has_failed;
};

/* Takes over the batch. These give 0, or -1 with take's failure in diag. */
int trace_async_sink_push(
    struct trace_async_sink *, struct trace_batch *, struct trace_diagnostics *diag);

/* Waits until every batch is taken. */
int trace_async_sink_wait(struct trace_async_sink *sink, struct trace_diagnostics *diag);

void trace_async_sink_free(struct trace_async_sink *sink);

#endif
