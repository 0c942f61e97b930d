/* Cuts slices to a period, and works out how much of their self time lies within it. */
#ifndef TRACE_ANALYSIS_SELECT_CLIP_H
#define TRACE_ANALYSIS_SELECT_CLIP_H

#include "analysis/select/coverage.h"

/*
 * It must see every timed slice, in the order of their ends, and leaves alone those outside the
 * period. A self time that cannot be known becomes absent. 0, or -1 after trace_fail().
 */
int trace_clip(struct trace_coverage *, struct trace_period, struct trace_event *slice,
    struct trace_diagnostics *);

#endif
