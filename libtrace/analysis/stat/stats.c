#include "analysis/stat/stats.h"

#include "model/tree.h"

const char *const trace_metric_names[TRACE_METRICS] = { "count", "outermost", "total", "self",
	"min", "mean", "p50", "p90", "p99", "max", "unfinished" };

/* The best first. */
static const enum trace_type counted_types[] = { TRACE_TYPE_SLICE, TRACE_TYPE_SAMPLE,
	TRACE_TYPE_SCHED, TRACE_TYPE_STATE, TRACE_TYPE_INSTANT };

int
trace_metric_parse(struct trace_str name, enum trace_metric *metric, struct trace_diagnostics *diag)
{
	for (*metric = 0; *metric < TRACE_METRICS; ++*metric) {
		if (trace_str_is(name, trace_metric_names[*metric]))
			return 0;
	}
	return trace_fail(diag,
	    "unknown metric \"%.*s\"; the metrics are count, outermost, total, self, min, mean, "
	    "p50, p90, p99, max and unfinished",
	    TRACE_STR_PRINT(name));
}

static size_t
rank_of(enum trace_type type)
{
	size_t rank = 0;

	while (rank < TRACE_COUNT_OF(counted_types) && counted_types[rank] != type)
		rank++;
	return rank;
}

int
trace_stats_parse_type(const char *name, enum trace_type *type, struct trace_diagnostics *diag)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(counted_types); i++) {
		*type = counted_types[i];
		if (strcmp(name, trace_type_names[*type]) == 0)
			return 0;
	}
	return trace_fail(diag,
	    "cannot count type \"%s\"; the types are slice, sample, sched, state and instant",
	    name);
}

struct trace_stats *
trace_stats_new(const struct trace_stats_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_stats *stats = TRACE_NEW(struct trace_stats);

	stats->opts = *opts;
	stats->type = TRACE_TYPES;
	if (opts->type == NULL && opts->event != NULL)
		stats->opts.type = trace_type_names[TRACE_TYPE_SAMPLE];
	if (trace_stats_restart(stats, opts->keys.by, diag) < 0 ||
	    (stats->opts.type != NULL &&
		trace_stats_parse_type(stats->opts.type, &stats->type, diag) < 0)) {
		trace_stats_free(stats);
		return NULL;
	}
	return stats;
}

static void
free_rows(struct trace_stats *stats)
{
	for (size_t i = 0; i < stats->keys.rows.count; i++)
		trace_distribution_free(&trace_stats_row(stats, i)->durations);
	trace_sampled_free(&stats->sampled);
	trace_keys_free(&stats->keys);
}

void
trace_stats_free(struct trace_stats *stats)
{
	if (stats == NULL)
		return;
	free_rows(stats);
	free(stats->event);
	free(stats->event_left_out);
	free(stats->bins.items);
	free(stats);
}

int
trace_stats_restart(struct trace_stats *stats, const char *by, struct trace_diagnostics *diag)
{
	struct trace_keys keys;
	int result = trace_keys_init(&keys, &(struct trace_key_opts){ by, stats->opts.keys.naming },
	    sizeof(struct trace_stat_row), diag);

	free_rows(stats);
	stats->keys = keys;
	return result;
}

static void
drop_rows(struct trace_stats *stats)
{
	/* These fields were parsed before, so there is nothing to report. */
	if (stats->keys.rows.count > 0)
		trace_stats_restart(stats, stats->keys.by, &(struct trace_diagnostics){ 0 });
}

/* The first event that starts with the prefix serves, unless one of just that name turns up. */
static bool
admit_event(struct trace_stats *stats, struct trace_str event)
{
	struct trace_str prefix = trace_str_of(stats->opts.event);

	if (event.len == 0)
		event = TRACE_STR(TRACE_TREE_OF_SAMPLES);
	if (stats->event != NULL && trace_str_is(event, stats->event))
		return true;
	if (stats->event != NULL && trace_str_equal(event, prefix)) {
		free(stats->event_left_out);
		stats->event_left_out = stats->event;
		stats->event = NULL;
		drop_rows(stats);
	}

	bool is_chosen = stats->event == NULL && trace_str_starts_with(event, prefix);
	char **name = is_chosen ? &stats->event : &stats->event_left_out;

	if (*name == NULL)
		*name = trace_asprintf("%.*s", (int)event.len, event.bytes);
	return is_chosen;
}

static bool
has_durations(enum trace_type type)
{
	return type == TRACE_TYPE_SLICE || type == TRACE_TYPE_SCHED || type == TRACE_TYPE_STATE;
}

static bool
admit_other_type(struct trace_stats *stats, enum trace_type type)
{
	bool is_better = rank_of(type) < rank_of(stats->type);

	if (stats->opts.type != NULL || rank_of(type) == TRACE_COUNT_OF(counted_types))
		return false;
	if (has_durations(type) && has_durations(stats->type) &&
	    trace_keys_have(&stats->keys, TRACE_FIELD_TYPE)) {
		stats->type = is_better ? type : stats->type;
		return true;
	}
	stats->types_left_out |= 1U << (is_better ? stats->type : type);
	if (!is_better)
		return false;
	stats->type = type;
	drop_rows(stats);
	return true;
}

bool
trace_stats_admit(struct trace_stats *stats, enum trace_type type, struct trace_str event)
{
	if (type != stats->type && !admit_other_type(stats, type))
		return false;
	return type != TRACE_TYPE_SAMPLE || admit_event(stats, event);
}

/* Any word may be the key of an argument, so a typo in one shows only in the rows. */
static void
tell_absent_arguments(const struct trace_keys *keys, struct trace_diagnostics *diag)
{
	for (size_t i = 0; i < keys->fields.count && keys->rows.count > 0; i++) {
		const struct trace_field *field = &keys->fields.items[i];
		bool is_absent = field->kind == TRACE_FIELD_ARG;

		for (size_t row = 0; row < keys->rows.count && is_absent; row++)
			is_absent =
			    trace_key_cell(keys->rows.items[row], i).kind == TRACE_CELL_ABSENT;
		if (is_absent) {
			trace_note(diag,
			    "no event has %.*s; trace-fmt --fields name,args shows what they have",
			    TRACE_STR_PRINT(field->name));
		}
	}
}

void
trace_stats_tell_left_out(const struct trace_stats *stats, struct trace_diagnostics *diag)
{
	tell_absent_arguments(&stats->keys, diag);
	/* Nearly every trace has instants, and nobody looks for them in a table of times. */
	for (size_t i = 0; counted_types[i] != TRACE_TYPE_INSTANT; i++) {
		const char *name = trace_type_names[counted_types[i]];

		if ((stats->types_left_out & 1U << counted_types[i]) != 0)
			trace_note(
			    diag, "%s events are left out; --type %s counts them", name, name);
	}
	if (stats->type == TRACE_TYPE_SAMPLE && stats->event_left_out != NULL) {
		trace_note(diag,
		    "samples of other events, such as %s, are left out; --event picks one",
		    stats->event_left_out);
	}
}

bool
trace_stats_have(const struct trace_stats *stats, enum trace_metric metric)
{
	if (stats->type == TRACE_TYPE_SAMPLE &&
	    (metric == TRACE_METRIC_TOTAL || metric == TRACE_METRIC_SELF))
		return true;
	return metric == TRACE_METRIC_COUNT || stats->type == TRACE_TYPES ||
	    has_durations(stats->type);
}

int
trace_stats_require(
    const struct trace_stats *stats, enum trace_metric metric, struct trace_diagnostics *diag)
{
	if (trace_stats_have(stats, metric))
		return 0;
	return trace_fail(diag, "the input holds %ss, which have no %s; they have %s",
	    trace_type_names[stats->type], trace_metric_names[metric],
	    stats->type == TRACE_TYPE_SAMPLE ? "count, total and self" : "a count");
}

enum trace_unit
trace_stats_unit(const struct trace_stats *stats, enum trace_metric metric)
{
	if (trace_metric_is_count(metric) || stats->type != TRACE_TYPE_SAMPLE ||
	    stats->keys.rows.count == 0)
		return trace_metric_is_count(metric) ? TRACE_UNIT_COUNT : TRACE_UNIT_NANOSECONDS;

	const struct trace_stat_row *row = trace_stats_row(stats, 0);

	return trace_sampled_unit(trace_str_of(stats->event), row->outer.total, row->count);
}

/* Percentiles come from stats->bins. */
static int64_t
value_of(
    const struct trace_stats *stats, const struct trace_stat_row *row, enum trace_metric metric)
{
	if (trace_metric_is_of_one_call(metric) &&
	    (row->count == 0 || row->durations.count != row->count))
		return TRACE_NONE;
	switch (metric) {
	case TRACE_METRIC_COUNT:
		return row->count;
	case TRACE_METRIC_OUTERMOST:
		return row->outer.count;
	case TRACE_METRIC_TOTAL:
		return row->outer.total;
	case TRACE_METRIC_SELF:
		return row->self;
	case TRACE_METRIC_MIN:
		return row->durations.min;
	case TRACE_METRIC_MEAN:
		return trace_add_clamped(row->sum, row->count / 2) / row->count;
	case TRACE_METRIC_P50:
		return trace_bins_percentile(&stats->bins, 50);
	case TRACE_METRIC_P90:
		return trace_bins_percentile(&stats->bins, 90);
	case TRACE_METRIC_P99:
		return trace_bins_percentile(&stats->bins, 99);
	case TRACE_METRIC_MAX:
		return row->durations.max;
	default:
		return row->unfinished;
	}
}

void
trace_stats_measure(
    struct trace_stats *stats, const struct trace_stat_row *row, int64_t values[TRACE_METRICS])
{
	trace_distribution_bins(&row->durations, &stats->bins);
	for (enum trace_metric metric = 0; metric < TRACE_METRICS; metric++)
		values[metric] = value_of(stats, row, metric);
}

int64_t
trace_stats_value(
    struct trace_stats *stats, const struct trace_stat_row *row, enum trace_metric metric)
{
	if (metric >= TRACE_METRIC_P50 && metric <= TRACE_METRIC_P99)
		trace_distribution_bins(&row->durations, &stats->bins);
	return value_of(stats, row, metric);
}

int64_t
trace_stats_whole(struct trace_stats *stats, enum trace_metric metric)
{
	bool is_count = trace_metric_is_count(metric);
	int64_t roots = 0, sum = 0;

	for (size_t i = 0; i < stats->keys.rows.count; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		roots = trace_add_clamped(roots, row->roots);
		sum = trace_add_clamped(sum, is_count ? value_of(stats, row, metric) : row->self);
	}
	return is_count || roots == 0 ? sum : roots;
}

static int64_t
rank_row(void *stats, int metric, const void *row)
{
	return trace_stats_value(stats, row, (enum trace_metric)metric);
}

int
trace_stats_sort(struct trace_stats *stats, const char *column, struct trace_diagnostics *diag)
{
	struct trace_keys *keys = &stats->keys;
	enum trace_metric metric =
	    trace_stats_have(stats, TRACE_METRIC_TOTAL) ? TRACE_METRIC_TOTAL : TRACE_METRIC_COUNT;

	if (column != NULL && trace_keys_sort_by_field(keys, column))
		return 0;
	if (column != NULL && trace_metric_parse(trace_str_of(column), &metric, diag) < 0)
		return -1;
	trace_keys_sort(keys, rank_row, stats, (int)metric);
	return trace_stats_require(stats, metric, diag);
}
