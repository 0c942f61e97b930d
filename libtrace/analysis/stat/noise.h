/* Whether a difference between two sides is more than their noise could explain. */
#ifndef TRACE_ANALYSIS_STAT_NOISE_H
#define TRACE_ANALYSIS_STAT_NOISE_H

#include <stdbool.h>
#include <stddef.h>

/* A value for each run of one side, in rising order. There is at least one. */
struct trace_runs {
	const double *values;
	size_t count;
};

double trace_runs_median(struct trace_runs runs);

/* The highest value less the lowest. Of three runs or more, the oddest is set aside first. */
double trace_runs_spread(struct trace_runs runs);

/* Whether the runs of after rank above those of before so steadily that chance is ruled out. */
bool trace_runs_rank_higher(struct trace_runs before, struct trace_runs after);

/* Whether they lie above them by more than their spread. A single run has no spread. */
bool trace_runs_lie_higher(struct trace_runs before, struct trace_runs after);

/* A sampled value, and how much one sample more or less would change it. */
struct trace_estimate {
	double value, per_sample;
};

/* Whether after is higher by more than the chance in sampling explains. Shares are at most 1. */
bool trace_estimate_is_higher(
    struct trace_estimate before, struct trace_estimate after, bool are_shares);

#endif
