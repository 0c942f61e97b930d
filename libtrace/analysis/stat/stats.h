/* The statistics of a trace: a row for each key, and the metrics that follow from a row. */
#ifndef TRACE_ANALYSIS_STAT_STATS_H
#define TRACE_ANALYSIS_STAT_STATS_H

#include "analysis/stat/distribution.h"
#include "analysis/stat/keys.h"
#include "analysis/stat/outermost.h"
#include "analysis/stat/sampled.h"
#include "model/cell.h"

/* In the order of the columns. */
enum trace_metric {
	TRACE_METRIC_COUNT,
	TRACE_METRIC_OUTERMOST,
	TRACE_METRIC_TOTAL,
	TRACE_METRIC_SELF,
	TRACE_METRIC_MIN,
	TRACE_METRIC_MEAN,
	TRACE_METRIC_P50,
	TRACE_METRIC_P90,
	TRACE_METRIC_P99,
	TRACE_METRIC_MAX,
	TRACE_METRIC_UNFINISHED,
	TRACE_METRICS
};

extern const char *const trace_metric_names[TRACE_METRICS];

/* -1 for an unknown name, with a message that lists them. */
int trace_metric_parse(
    struct trace_str name, enum trace_metric *metric, struct trace_diagnostics *);

static inline bool
trace_metric_is_count(enum trace_metric metric)
{
	return metric < TRACE_METRIC_TOTAL || metric == TRACE_METRIC_UNFINISHED;
}

/* Whether it describes single durations, and so is absent, not zero, where there are none. */
static inline bool
trace_metric_is_of_one_call(enum trace_metric metric)
{
	return metric >= TRACE_METRIC_MIN && metric <= TRACE_METRIC_MAX;
}

/* All zeros gives the slices by name. */
struct trace_stats_opts {
	struct trace_key_opts keys;
	const char *type;  /* of the events to count; NULL for the best that there is */
	const char *event; /* a prefix of the sampled event to count; NULL for the first */
};

struct trace_stat_row {
	struct trace_key key;
	int64_t count, self, unfinished;
	int64_t sum;   /* of the durations */
	int64_t roots; /* its part of the whole */
	struct trace_outer_sum outer;
	struct trace_distribution durations; /* fewer than count if some came from a call tree */
	uint32_t open_frames;                /* on the stack that is being counted */
};

/* For the sums of a row: what is negative or absent counts as 0. */
static inline void
trace_stat_add(int64_t *sum, int64_t amount)
{
	*sum = trace_add_clamped(*sum, TRACE_MAX(amount, 0));
}

struct trace_stats {
	struct trace_stats_opts opts;
	struct trace_keys keys;       /* with the rows */
	enum trace_type type;         /* of what the rows count; TRACE_TYPES before the first */
	char *event;                  /* that was sampled, if the rows count samples */
	struct trace_sampled sampled; /* dropped with the rows */
	unsigned types_left_out;
	char *event_left_out;
	struct trace_bins bins; /* of the row that was last measured */
};

/* Borrows what opts point to. NULL, after trace_fail(), for an unknown field or type. */
struct trace_stats *trace_stats_new(
    const struct trace_stats_opts *opts, struct trace_diagnostics *);
void trace_stats_free(struct trace_stats *stats); /* accepts NULL */

/* -1 for a type that statistics cannot count, with a message that lists those they can. */
int trace_stats_parse_type(const char *name, enum trace_type *type, struct trace_diagnostics *diag);

/* Drops all rows, and groups by these fields from now on. -1 for an unknown one. */
int trace_stats_restart(struct trace_stats *stats, const char *by, struct trace_diagnostics *diag);

/*
 * Whether events of this type, and samples of this event, go into the table. It holds one type
 * unless that is part of the key, and starts again when a better one turns up.
 */
bool trace_stats_admit(struct trace_stats *stats, enum trace_type type, struct trace_str event);

/* Tells what was not admitted, and of arguments in the key that nothing had. */
void trace_stats_tell_left_out(const struct trace_stats *stats, struct trace_diagnostics *diag);

static inline struct trace_stat_row *
trace_stats_row(const struct trace_stats *stats, size_t index)
{
	return trace_keys_visit(&stats->keys, index);
}

/* Whether the metric applies to the type of the rows; the second fails if it does not. */
bool trace_stats_have(const struct trace_stats *stats, enum trace_metric metric);
int trace_stats_require(const struct trace_stats *, enum trace_metric, struct trace_diagnostics *);

/* Whether the metric is in nanoseconds, and not a count of calls, samples or cycles. */
enum trace_unit trace_stats_unit(const struct trace_stats *stats, enum trace_metric metric);

/* Lays out the row's durations in stats->bins, and gives each metric or TRACE_NONE. */
void trace_stats_measure(
    struct trace_stats *stats, const struct trace_stat_row *row, int64_t values[TRACE_METRICS]);

int64_t trace_stats_value(struct trace_stats *, const struct trace_stat_row *, enum trace_metric);

/*
 * The cost of the roots that are not async or, where a filter left none, all self time. For a
 * metric that is a count, its sum.
 */
int64_t trace_stats_whole(struct trace_stats *stats, enum trace_metric metric);

/* Orders the rows by a metric, largest first, or by a field of the key. -1 if it is neither. */
int trace_stats_sort(struct trace_stats *stats, const char *column, struct trace_diagnostics *diag);

#endif
