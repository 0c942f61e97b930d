/* The stage of trace-filter --descendants, which follows the one that tests. */
#ifndef TRACE_ANALYSIS_SELECT_DESCENDANTS_H
#define TRACE_ANALYSIS_SELECT_DESCENDANTS_H

#include "stream/stage.h"

/* This stage decides on nested slices and instants, and on the flow points bound to them. */
bool trace_descendants_decide(const struct trace_event *event);

/* It keeps the chosen slices and all that lies under them, or with `inverts` all else. */
struct trace_stage *trace_descendants_new(bool inverts);

/* Chooses a slice that is on its way to the stage. 0, or -1 after trace_fail(). */
int trace_descendants_choose(struct trace_stage *stage, const struct trace_event *slice);

#endif
