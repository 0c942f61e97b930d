/* The statistics of a trace: a row for each key, and the metrics that follow from a row. */
#ifndef TRACE_ANALYSIS_STAT_STATS_H
#define TRACE_ANALYSIS_STAT_STATS_H

#include "analysis/stat/commands.h"
#include "analysis/stat/distribution.h"
#include "analysis/stat/metric.h"
#include "analysis/stat/outermost.h"
#include "analysis/stat/series.h"
#include "model/choice.h"
#include "model/wall.h"

/* All zeros gives the slices by name. */
struct trace_stats_opts {
	struct trace_key_opts keys;
	struct trace_choice choice; /* if none is made, the best type and the first event count */
	int64_t interval_ns;        /* of a series; or 0 */
	bool adopts_interval;       /* with no fields of its own, a saved series stays a series */
};

/* The values that the counters of one row have had. */
struct trace_readings {
	double min, max, last;
	double area;      /* the sum of each value times the nanoseconds for which it was held */
	int64_t held_ns;  /* the sum of those nanoseconds */
	int64_t last_set; /* when the last value was set */
};

/* An unfinished slice counts in every member, with the duration that it is known to have had. */
struct trace_stat_row {
	struct trace_key key;
	int64_t count, self, unfinished;
	int64_t sum;   /* of the durations */
	int64_t roots; /* its part of the whole */
	struct trace_outer_sum outer;
	struct trace_distribution durations; /* fewer than count if some came from a call tree */
	struct trace_readings *readings;     /* NULL unless a counter had a value */
	uint32_t open_frames;                /* on the stack that is being counted */
	uint16_t unknown;    /* a bit for each kind of metric that cannot be known */
	bool crosses_tracks; /* a slice of it may lie in one of another track */
};

static inline bool
trace_type_has_durations(enum trace_type type)
{
	return type == TRACE_TYPE_SLICE || type == TRACE_TYPE_SCHED || type == TRACE_TYPE_STATE;
}

/* For the sums of a row: what is negative or absent counts as 0. */
static inline void
trace_stat_add(int64_t *sum, int64_t amount)
{
	*sum = trace_add_clamped(*sum, TRACE_MAX(amount, 0));
}

struct trace_stats {
	struct trace_stats_opts opts;
	struct trace_kind chosen; /* by the options */
	struct trace_keys keys;   /* with the rows */
	struct trace_series series;
	enum trace_type type; /* of what the rows count; TRACE_TYPES before the first */
	char *event;          /* that was sampled, if the rows count samples */
	struct trace_commands commands;
	uint16_t unknown; /* as in a row, for all of them */

	unsigned restarts; /* whoever holds on to rows must forget them when this changes */
	unsigned types_left_out;
	char *event_left_out;
	char *wall_parts[TRACE_WALL_PARTS]; /* the sampled events that the rows count as such */
	struct trace_bins bins;
	const struct trace_stat_row *binned_row; /* whose durations are in bins */
};

/* Borrows what opts point to. NULL, after trace_fail(), for an unknown field or type. */
struct trace_stats *trace_stats_new(
    const struct trace_stats_opts *opts, struct trace_diagnostics *);
void trace_stats_free(struct trace_stats *stats); /* accepts NULL */

/* Reads the choice. -1 for what statistics cannot count, with a message that lists what they can.
 */
int trace_stats_choose(
    const struct trace_choice *, struct trace_kind *, struct trace_diagnostics *);

/* Drops all rows, and groups by these fields from now on. -1 for an unknown one. */
int trace_stats_restart(struct trace_stats *stats, const char *by, struct trace_diagnostics *diag);

/*
 * Whether events of this type, and samples of this event, go into the table. It holds one type
 * unless that is part of the key, and starts again when a better one turns up.
 */
bool trace_stats_admit(struct trace_stats *stats, enum trace_type type, struct trace_str event);

/* The row that counts what a key does at a time. Unless this is a series, that is the key's own. */
static inline struct trace_stat_row *
trace_stats_row_at(struct trace_stats *stats, struct trace_stat_row *key, int64_t time)
{
	struct trace_series *series = &stats->series;

	if (series->interval_ns == 0)
		return key;
	return trace_series_row(series, &stats->keys, &key->key, trace_series_period(series, time));
}

void trace_stats_add_readings(
    struct trace_stats *stats, struct trace_stat_row *row, const struct trace_readings *more);

/* Tells what was not admitted, and of arguments in the key that nothing had. */
void trace_stats_tell_left_out(const struct trace_stats *stats, struct trace_diagnostics *diag);

static inline struct trace_stat_row *
trace_stats_row(const struct trace_stats *stats, size_t index)
{
	return trace_keys_visit(&stats->keys, index);
}

/* Whether the metric applies to the type of the rows; the second fails if it does not. */
bool trace_stats_have(const struct trace_stats *stats, enum trace_metric_kind kind);
int trace_stats_require(
    const struct trace_stats *, const struct trace_metric *, struct trace_diagnostics *);

/* The metric that orders and compares the rows unless the user names one. */
struct trace_metric trace_stats_main_metric(const struct trace_stats *stats);

enum trace_unit trace_stats_unit(const struct trace_stats *stats, enum trace_metric_kind kind);

/* The row's durations in rising order. They last until the next call for another row. */
const struct trace_bins *trace_stats_bins(struct trace_stats *, const struct trace_stat_row *);

/* NAN if the row has none. A long double holds both a counter's value and any int64_t exactly. */
long double trace_stats_value(
    struct trace_stats *, const struct trace_stat_row *, const struct trace_metric *);

/* Whether the row has events of which the metric is not known, as opposed to having none. */
bool trace_stats_is_unknown(
    const struct trace_stats *, const struct trace_stat_row *, enum trace_metric_kind kind);

/* Fails for a verdict that would need such a value. */
int trace_stats_fail_unknown(
    const struct trace_key *, const struct trace_metric *, struct trace_diagnostics *);

/*
 * What the shares of a metric are shares of. For a time that is the cost of the roots that are not
 * async or, where a filter left none, all self time. For a count it is the sum.
 */
long double trace_stats_whole(struct trace_stats *stats, enum trace_metric_kind kind);

/* Orders the rows by a metric, largest first, or by a field of the key. -1 if it is neither. */
int trace_stats_sort(struct trace_stats *stats, const char *column, struct trace_diagnostics *diag);

#endif
