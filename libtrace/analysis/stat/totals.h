/* The stage of trace-slice --totals. */
#ifndef TRACE_ANALYSIS_STAT_TOTALS_H
#define TRACE_ANALYSIS_STAT_TOTALS_H

#include "stream/stage.h"

/* Adds a summary "Total NAME" of each name's outermost slices, in the place of any that it added
 * before. */
struct trace_stage *trace_totals_new(void);

#endif
