/* The stage of trace-filter --longest. */
#ifndef TRACE_ANALYSIS_SELECT_LONGEST_H
#define TRACE_ANALYSIS_SELECT_LONGEST_H

#include "stream/stage.h"

/* Keeps the `count` longest slices, and what has no time. Of equal ones the earliest are kept. */
struct trace_stage *trace_longest_new(int64_t count);

#endif
