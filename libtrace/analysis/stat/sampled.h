/*
 * Counts samples. Each adds to a row for every frame, and most have a stack that was seen before,
 * so they are summed by stack first.
 */
#ifndef TRACE_ANALYSIS_STAT_SAMPLED_H
#define TRACE_ANALYSIS_STAT_SAMPLED_H

#include "analysis/stat/stats.h"

struct trace_stack_sum {
	int64_t count, cost;
	size_t first_row, row_count; /* each key of its frames once, the leaf's first */
	struct trace_stat_row *root;
};

/* What has not yet reached the rows. All zeros is empty. */
struct trace_sampled {
	TRACE_ARRAY(struct trace_stack_sum) sums;
	TRACE_ARRAY(struct trace_stat_row *) rows;
	struct trace_map sum_numbers; /* from 1 */
	unsigned restarts;            /* of the statistics, when the sums were started */
};

/* No frame of the rows may be open. */
void trace_sampled_add(
    struct trace_sampled *, struct trace_stats *stats, const struct trace_event *sample);

/* Adds all that it holds to the rows. */
void trace_sampled_flush(struct trace_sampled *sampled, const struct trace_stats *stats);

/* Leaves it empty and usable, and does not touch the rows. */
void trace_sampled_free(struct trace_sampled *sampled);

#endif
