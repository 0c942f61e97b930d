/* The stage of trace-slice --totals. */
#ifndef TRACE_ANALYSIS_STAT_TOTALS_H
#define TRACE_ANALYSIS_STAT_TOTALS_H

#include "stream/stage.h"

/*
 * Adds a summary "Total NAME" of each name's outermost slices, and drops any that an earlier run
 * added.
 */
struct trace_stage *trace_totals_new(void);

#endif
