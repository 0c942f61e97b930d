/*
 * Counts counters. Each member of a counter's arguments is a gauge, which holds a value until it
 * is set again or its input ends.
 */
#ifndef TRACE_ANALYSIS_STAT_COUNTERS_H
#define TRACE_ANALYSIS_STAT_COUNTERS_H

#include "analysis/stat/stats.h"

/* All zeros is empty. */
struct trace_counters {
	TRACE_ARRAY(struct trace_gauge *) gauges;
	struct trace_map by_identity;
	struct trace_map input_ends; /* the last time of each input */
	struct trace_arena *arena;
	struct trace_buf name;
};

/* Takes events of every type in the order of time, since they tell when the trace ends. */
void trace_counters_add(
    struct trace_counters *, struct trace_stats *stats, const struct trace_event *event);

/* Counts the values that are still held. */
void trace_counters_finish(struct trace_counters *counters, struct trace_stats *stats);

void trace_counters_free(struct trace_counters *counters);

#endif
