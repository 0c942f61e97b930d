/* The stage that counts slices, samples, call trees and saved rows into statistics. */
#ifndef TRACE_ANALYSIS_STAT_AGGREGATOR_H
#define TRACE_ANALYSIS_STAT_AGGREGATOR_H

#include "analysis/stat/stats.h"
#include "stream/stage.h"

/* Borrows stats, which are whole once it has finished. A sink, unless a stage follows it. */
struct trace_stage *trace_aggregator_new(struct trace_stats *stats);

#endif
