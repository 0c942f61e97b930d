/* The stage of trace-slice --min-dur. */
#ifndef TRACE_ANALYSIS_SELECT_PRUNE_H
#define TRACE_ANALYSIS_SELECT_PRUNE_H

#include "stream/stage.h"

/* Drops shorter slices and the instants inside them. Their time becomes their parent's self. */
struct trace_stage *trace_pruner_new(int64_t min_dur_ns);

#endif
