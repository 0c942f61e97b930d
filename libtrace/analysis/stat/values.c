/* The values of the metrics, as they follow from the sums of a row. stats.c gathers the rows. */
#include <math.h>

#include "analysis/stat/stats.h"

/* Whether the cost of the samples is CPU time. pprof calls that event "cpu". */
static bool
samples_cpu_time(const struct trace_stats *stats)
{
	struct trace_str event = trace_str_of(stats->event);

	return trace_stats_unit(stats, TRACE_METRIC_TOTAL) == TRACE_UNIT_NANOSECONDS &&
	    (trace_wall_part_of(event) == TRACE_WALL_CPU || trace_str_is(event, "cpu"));
}

bool
trace_stats_have(const struct trace_stats *stats, enum trace_metric_kind kind)
{
	if (kind == TRACE_METRIC_COUNT || stats->type == TRACE_TYPES)
		return true;
	switch (stats->type) {
	case TRACE_TYPE_INSTANT:
		return false;
	case TRACE_TYPE_SAMPLE:
		return kind == TRACE_METRIC_TOTAL || kind == TRACE_METRIC_SELF ||
		    (kind == TRACE_METRIC_CPU && samples_cpu_time(stats));
	case TRACE_TYPE_COUNTER:
		return !trace_metric_is_sum(kind) && kind != TRACE_METRIC_PERCENTILE;
	default:
		return kind != TRACE_METRIC_LAST &&
		    (kind != TRACE_METRIC_CPU || stats->type == TRACE_TYPE_SLICE);
	}
}

int
trace_stats_require(const struct trace_stats *stats, const struct trace_metric *metric,
    struct trace_diagnostics *diag)
{
	struct trace_buf others = { 0 };

	if (trace_stats_have(stats, metric->kind))
		return 0;
	for (enum trace_metric_kind kind = 0; kind < TRACE_METRIC_KINDS; kind++) {
		if (trace_stats_have(stats, kind))
			trace_buf_printf(&others, "%s%s", others.len > 0 ? ", " : "",
			    kind < TRACE_METRIC_PERCENTILE ? trace_metric_names[kind]
							   : "percentiles");
	}
	trace_fail(diag, "the input holds %ss, which have no %s; they have %s",
	    trace_type_names[stats->type], metric->name, others.bytes);
	trace_buf_free(&others);
	return -1;
}

struct trace_metric
trace_stats_main_metric(const struct trace_stats *stats)
{
	if (stats->type == TRACE_TYPE_COUNTER)
		return trace_metric_of(TRACE_METRIC_MEAN);
	return trace_metric_of(
	    stats->type == TRACE_TYPE_INSTANT ? TRACE_METRIC_COUNT : TRACE_METRIC_TOTAL);
}

enum trace_unit
trace_stats_unit(const struct trace_stats *stats, enum trace_metric_kind kind)
{
	if (trace_metric_is_count(kind) || stats->type == TRACE_TYPE_COUNTER)
		return TRACE_UNIT_COUNT;
	for (size_t i = 0; i < stats->keys.rows.count && stats->type == TRACE_TYPE_SAMPLE; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		if (row->count > 0)
			return trace_sampled_unit(
			    trace_str_of(stats->event), row->outer.total, row->count);
	}
	return TRACE_UNIT_NANOSECONDS;
}

const struct trace_bins *
trace_stats_bins(struct trace_stats *stats, const struct trace_stat_row *row)
{
	if (stats->binned_row != row)
		trace_distribution_bins(&row->durations, &stats->bins);
	stats->binned_row = row;
	return &stats->bins;
}

bool
trace_stats_is_unknown(
    const struct trace_stats *stats, const struct trace_stat_row *row, enum trace_metric_kind kind)
{
	if (stats->type == TRACE_TYPE_SAMPLE && kind == TRACE_METRIC_CPU)
		kind = TRACE_METRIC_TOTAL;
	return ((row->unknown | stats->unknown) & 1U << kind) != 0 ||
	    (!trace_metric_is_sum(kind) && trace_type_has_durations(stats->type) &&
		row->durations.count != row->count);
}

int
trace_stats_fail_unknown(
    const struct trace_key *key, const struct trace_metric *metric, struct trace_diagnostics *diag)
{
	struct trace_buf name = { 0 };

	trace_key_put(&name, key);
	trace_fail(diag, "cannot judge: the %s of \"%.*s\" is not known; %s", metric->name,
	    (int)TRACE_MIN(name.len, 300), trace_buf_str(&name).bytes,
	    !trace_metric_is_sum(metric->kind) ? "a call tree keeps only sums"
		: metric->kind == TRACE_METRIC_SELF
		? "its children were filtered out"
		: "the saved rows that it combines may have been nested; use the traces, or the saved key");
	trace_buf_free(&name);
	return -1;
}

static long double
sum_of(
    const struct trace_stats *stats, const struct trace_stat_row *row, enum trace_metric_kind kind)
{
	switch (kind) {
	case TRACE_METRIC_COUNT:
		return row->count;
	case TRACE_METRIC_OUTERMOST:
		return row->outer.count;
	case TRACE_METRIC_TOTAL:
		return row->outer.total;
	case TRACE_METRIC_SELF:
		return row->self;
	case TRACE_METRIC_CPU:
		if (stats->type == TRACE_TYPE_SAMPLE)
			return row->outer.total;
		return row->outer.has_cpu ? (long double)row->outer.cpu : NAN;
	default:
		return row->unfinished;
	}
}

static double
reading_of(const struct trace_readings *readings, enum trace_metric_kind kind)
{
	if (kind == TRACE_METRIC_MIN || readings->min == readings->max)
		return readings->min;
	if (kind == TRACE_METRIC_MAX)
		return readings->max;
	if (kind == TRACE_METRIC_LAST)
		return readings->last;
	return readings->held_ns > 0 ? readings->area / (double)readings->held_ns : NAN;
}

static int64_t
duration_of(
    struct trace_stats *stats, const struct trace_stat_row *row, const struct trace_metric *metric)
{
	switch (metric->kind) {
	case TRACE_METRIC_MIN:
		return row->durations.min;
	case TRACE_METRIC_MEAN:
		return trace_add_clamped(row->sum, row->count / 2) / row->count;
	case TRACE_METRIC_PERCENTILE:
		return trace_bins_percentile(trace_stats_bins(stats, row), metric->percent);
	default:
		return row->durations.max;
	}
}

long double
trace_stats_value(
    struct trace_stats *stats, const struct trace_stat_row *row, const struct trace_metric *metric)
{
	if (trace_stats_is_unknown(stats, row, metric->kind))
		return NAN;
	if (trace_metric_is_sum(metric->kind))
		return sum_of(stats, row, metric->kind);
	if (row->readings != NULL)
		return reading_of(row->readings, metric->kind);
	return row->durations.count > 0 ? (long double)duration_of(stats, row, metric) : NAN;
}

/* A key's roots are taken to have their share of its CPU time. With no roots, the most counts. */
static long double
whole_cpu(const struct trace_stats *stats)
{
	long double roots = 0, most = 0;

	for (size_t i = 0; i < stats->keys.rows.count; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		if (row->outer.total > 0)
			roots += (long double)row->outer.cpu * row->roots / row->outer.total;
		most = TRACE_MAX(most, (long double)row->outer.cpu);
	}
	return TRACE_MAX(roots, most);
}

long double
trace_stats_whole(struct trace_stats *stats, enum trace_metric_kind kind)
{
	bool is_count = trace_metric_is_count(kind);
	long double roots = 0, sum = 0;

	if (kind == TRACE_METRIC_CPU && stats->type != TRACE_TYPE_SAMPLE)
		return whole_cpu(stats);
	for (size_t i = 0; i < stats->keys.rows.count; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		roots += row->roots;
		sum += sum_of(stats, row, is_count ? kind : TRACE_METRIC_SELF);
	}
	return is_count || roots == 0 ? sum : roots;
}

struct ranking {
	struct trace_stats *stats;
	struct trace_metric metric;
};

static int64_t
rank_row(void *context, int column, const void *row)
{
	struct ranking *ranking = context;
	long double value = trace_stats_value(ranking->stats, row, &ranking->metric);

	(void)column;
	if (isnan(value) || ranking->stats->type == TRACE_TYPE_COUNTER)
		return trace_rank_of_real((double)value);
	return (int64_t)value;
}

int
trace_stats_sort(struct trace_stats *stats, const char *column, struct trace_diagnostics *diag)
{
	struct ranking ranking = { stats, trace_stats_main_metric(stats) };
	bool is_by_period =
	    stats->series.interval_ns > 0 && (column == NULL || strcmp(column, "ts") == 0);

	if (column != NULL && !is_by_period) {
		if (trace_keys_sort_by_field(&stats->keys, column))
			return 0;
		if (trace_metric_parse(trace_str_of(column), &ranking.metric, diag) < 0 ||
		    trace_stats_require(stats, &ranking.metric, diag) < 0)
			return -1;
	}
	trace_keys_sort(&stats->keys, rank_row, &ranking, 0);
	if (is_by_period)
		trace_series_sort(&stats->keys);
	return 0;
}
