/* Compares one metric between two sides, each of one or more runs. */
#ifndef TRACE_ANALYSIS_STAT_DIFF_H
#define TRACE_ANALYSIS_STAT_DIFF_H

#include "analysis/stat/stats.h"

enum trace_side { TRACE_SIDE_OLD, TRACE_SIDE_NEW, TRACE_SIDES };

struct trace_diff_row {
	struct trace_key key;
	struct trace_diff_side {
		int64_t runs;                 /* that have the key */
		int64_t value;                /* the least, or TRACE_NONE if no run gave one */
		int64_t finished, unfinished; /* the most and the fewest slices in a run */
	} sides[TRACE_SIDES];
};

/* Set the first three members, and leave the rest zero. */
struct trace_diff {
	enum trace_metric metric;
	bool is_normalized;
	bool omits_rows; /* for a caller that needs only the checks and the wholes */

	struct trace_keys keys; /* with the rows */
	char *event;            /* the type of the rows, or the event that was sampled */
	enum trace_unit unit;
	int64_t runs[TRACE_SIDES];
	int64_t wholes[TRACE_SIDES]; /* the least */
};

/* -1 if the run is empty, or does not measure what the earlier ones do. The name is for messages.
 */
int trace_diff_add_run(struct trace_diff *diff, enum trace_side side, struct trace_stats *run,
    const char *name, struct trace_diagnostics *diag);

void trace_diff_free(struct trace_diff *diff);

/* The least value over the runs, in which a sum that is missing is 0; TRACE_NONE if none has it. */
int64_t trace_diff_value(const struct trace_diff *, const struct trace_diff_row *, enum trace_side);

/* New less old, with what is absent as 0. If normalized, new is first scaled to the old whole. */
long double trace_diff_delta(const struct trace_diff *diff, const struct trace_diff_row *row);

/* Whether it grew by more than both, the percentage being in thousandths. */
bool trace_diff_exceeds(const struct trace_diff *diff, const struct trace_diff_row *row,
    int64_t millipercent, int64_t min_delta);

/* Whether calls that used to finish no longer do, which makes their time seem to shrink. */
bool trace_diff_is_stuck(const struct trace_diff_row *row);

/* By "change" (the default: largest first, either way), "delta", "old", "new" or a key's field. */
int trace_diff_sort(struct trace_diff *diff, const char *column, struct trace_diagnostics *diag);

#endif
