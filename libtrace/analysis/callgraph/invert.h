/* Turns a call tree over, so that callees come first and their callers below them. */
#ifndef TRACE_ANALYSIS_INVERT_H
#define TRACE_ANALYSIS_INVERT_H

#include "stream/tree_events.h"

/* A new tree with each stack reversed. NULL, after trace_fail(), if it would be too large. */
struct trace_tree *trace_tree_inverted(
    const struct trace_tree *tree, struct trace_diagnostics *diag);

/* The stage that gives TRACE_NEED_UPRIGHT: it inverts inverted trees again, and passes all else. */
struct trace_stage *trace_uprighter_new(void);

#endif
