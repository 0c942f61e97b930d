/* A sink that shows each event to a function. */
#ifndef TRACE_ANALYSIS_STAT_VISITOR_H
#define TRACE_ANALYSIS_STAT_VISITOR_H

#include "stream/stage.h"

/* The event is NULL once, at the end. Gives 0, or -1 after trace_fail(). */
typedef int trace_visit(
    void *context, const struct trace_event *event, struct trace_diagnostics *diag);

/* Borrows context. */
struct trace_stage *trace_visitor_new(trace_visit *visit, void *context, unsigned needs);

#endif
