/* Compares one metric between two sides, each of one or more runs. */
#ifndef TRACE_ANALYSIS_STAT_DIFF_H
#define TRACE_ANALYSIS_STAT_DIFF_H

#include "analysis/stat/digests.h"
#include "analysis/stat/noise.h"
#include "analysis/stat/stats.h"

enum trace_side { TRACE_SIDE_OLD, TRACE_SIDE_NEW, TRACE_SIDES };

struct trace_diff_row {
	struct trace_key key;
	struct trace_diff_side {
		uint32_t runs;                 /* that have the key */
		uint32_t runs_unfinished : 31; /* in which some of its slices are unfinished */
		bool is_unknown : 1;           /* a run has the key, but cannot tell its value */
		double count;                  /* of its slices or samples, summed over the runs */
		union {
			double finished; /* of those slices */
			double cost;     /* of those samples */
		};
	} sides[TRACE_SIDES];
	double values[]; /* one for each run, the old side first; shares if normalized */
};

/* Set the members of the first group, and leave the rest zero. */
struct trace_diff {
	const char *metric_name; /* NULL for the main metric of the first run */
	bool is_normalized;
	bool omits_rows; /* for a caller that needs only the checks and the wholes */
	size_t runs[TRACE_SIDES];

	struct trace_metric metric;
	enum trace_type type;
	enum trace_unit unit;
	char *event;            /* the type of the rows, or the event that was sampled */
	struct trace_keys keys; /* with the rows, once it is finished */
	struct trace_digests digests;
	size_t runs_added[TRACE_SIDES];
	double *wholes;    /* laid out like the values of a row */
	double *overheads; /* likewise: the share of the CPU time that recording took */
	char *first_name;
	struct trace_commands first_commands;
};

/*
 * -1 if the run is empty, does not measure what the first one does, or its commands ended in
 * another way. The name is for messages.
 */
int trace_diff_add_run(struct trace_diff *diff, enum trace_side side, struct trace_stats *run,
    const char *name, struct trace_diagnostics *diag);

/* Call it once all runs are added, and before any of the functions below. 0, or -1. */
int trace_diff_finish(struct trace_diff *diff, struct trace_diagnostics *diag);

void trace_diff_free(struct trace_diff *diff);

/* The medians over the runs of a side. */
double trace_diff_whole(const struct trace_diff *diff, enum trace_side side);
double trace_diff_overhead(const struct trace_diff *diff, enum trace_side side);

/* A run that lacks the key has 0, unless the metric is no sum and most runs do have the key. */
struct trace_runs trace_diff_runs(
    const struct trace_diff *, const struct trace_diff_row *, enum trace_side);

/* The median of the runs; NAN if none has the key or the value is unknown. */
double trace_diff_value(const struct trace_diff *, const struct trace_diff_row *, enum trace_side);

/* New less old, where a side without the key has 0; NAN if either is unknown. */
double trace_diff_delta(const struct trace_diff *diff, const struct trace_diff_row *row);

/* Whether the change, in either direction, is more than the noise of the runs explains. */
bool trace_diff_is_beyond_noise(const struct trace_diff *diff, const struct trace_diff_row *row);

/* Whether calls that used to finish no longer do, in most runs. Their times are then too short. */
bool trace_diff_is_stuck(const struct trace_diff *diff, const struct trace_diff_row *row);

/* By "change" (the default: largest first, either way), "delta", "old", "new" or a key's field. */
int trace_diff_sort(struct trace_diff *diff, const char *column, struct trace_diagnostics *diag);

#endif
