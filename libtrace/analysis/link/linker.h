/* The stage that hangs each slice under its cause. See trace-link(1) for the rules. */
#ifndef TRACE_ANALYSIS_LINK_LINKER_H
#define TRACE_ANALYSIS_LINK_LINKER_H

#include "model/causes.h"
#include "stream/stage.h"

/*
 * It holds all events until its input has ended. They leave in the given order, which is either
 * TRACE_NEED_SLICED or TRACE_NEED_SORTED. In the second, a new child may precede its parent.
 */
struct trace_stage *trace_linker_new(
    trace_cause_reader *, enum trace_need order, size_t max_bytes, struct trace_diagnostics *);

#endif
