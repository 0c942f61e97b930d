/* Turns one thread's samples into boxes. Samples in a row that share a frame make one box of it. */
#ifndef TRACE_EXPORT_TIMELINE_FLAME_CHART_H
#define TRACE_EXPORT_TIMELINE_FLAME_CHART_H

#include "export/timeline/pyramid.h"

struct open_frame {
	const struct trace_stack *stack; /* a part of the last sample's */
	int64_t start;
	int64_t callees_ns; /* the time of its callees that have ended */
};

/* All zeros is empty. */
struct flame_chart {
	TRACE_ARRAY(struct open_frame) frames; /* of the last sample, from the root */
	struct trace_stack bare_frame;         /* stands in if that sample has no stack */
	int64_t last_start;
	int64_t last_period_ns; /* the time that the last sample stands for; 0 if it does not say */
	int64_t usual_gap_ns;   /* between samples; 0 until there have been two */
};

/*
 * These give 0, or -1 after trace_fail(). Samples must come in order. What a sample points to must
 * live until the next call returns.
 */
int trace_flame_chart_add(
    struct flame_chart *, struct pyramid *, const struct trace_event *sample, int64_t start);
int trace_flame_chart_end(struct flame_chart *, struct pyramid *); /* leaves it ready for more */

/* When the last sample ends, if no other follows. */
int64_t trace_flame_chart_last_time(const struct flame_chart *chart);

#endif
