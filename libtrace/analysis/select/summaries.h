/* The stage that gives TRACE_NEED_LONE_SUMMARIES. */
#ifndef TRACE_ANALYSIS_SELECT_SUMMARIES_H
#define TRACE_ANALYSIS_SELECT_SUMMARIES_H

#include "stream/stage.h"

/* It passes everything. If no slice was anything but a summary, it adds them again as plain slices.
 */
struct trace_stage *trace_lone_summaries_new(void);

#endif
