/* The stage that gives TRACE_NEED_LONE_SUMMARIES. */
#ifndef TRACE_ANALYSIS_SELECT_SUMMARIES_H
#define TRACE_ANALYSIS_SELECT_SUMMARIES_H

#include "stream/stage.h"

/* Passes everything on. If all slices were summaries, adds them again as plain slices. */
struct trace_stage *trace_lone_summaries_new(void);

#endif
