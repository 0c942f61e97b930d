/* The part of a selection that also keeps what happened around the events that pass. */
#ifndef TRACE_ANALYSIS_SELECT_CONTEXT_H
#define TRACE_ANALYSIS_SELECT_CONTEXT_H

#include "analysis/select/match.h"
#include "stream/stage.h"

struct trace_context;

/* Borrows matcher, and the stage from which it passes events on. */
struct trace_context *trace_context_new(
    int64_t reach_ns, struct trace_matcher *matcher, struct trace_stage *stage);
void trace_context_free(struct trace_context *context); /* accepts NULL */

/*
 * A stage for the unsliced input, which tells the context of the slices that have begun. Without
 * it, events that are near nothing wait until the input ends. It borrows the context.
 */
struct trace_stage *trace_context_watcher_new(struct trace_context *context);

/* Takes each event of a sliced stream, and whether it passed. These give 0, or -1. */
int trace_context_add(struct trace_context *, const struct trace_event *event, bool has_passed);

/* After the events of a batch, which it borrows: passes on all that can be decided by now. */
int trace_context_end_batch(struct trace_context *context, const struct trace_batch *batch);

int trace_context_finish(struct trace_context *context);

#endif
