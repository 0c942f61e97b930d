#include "analysis/stat/diff.h"

#include <math.h>

static bool
have_same_fields(const struct trace_fields *a, const struct trace_fields *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++) {
		if (!trace_str_equal(a->items[i].name, b->items[i].name))
			return false;
	}
	return a->count == b->count;
}

static const char *
event_of(const struct trace_stats *run)
{
	return run->type == TRACE_TYPE_SAMPLE ? run->event : trace_type_names[run->type];
}

/* Modifiers, as in "cycles:ppp", differ between machines that sample the same event. */
static bool
are_same_event(const char *a, const char *b)
{
	size_t len = strcspn(a, ":");

	if (len != strcspn(b, ":") || strncmp(a, b, len) != 0)
		return false;
	return strcmp(a, b) == 0 ||
	    (a[len + strspn(a + len, ":ukhpPGHS")] == '\0' &&
		b[len + strspn(b + len, ":ukhpPGHS")] == '\0');
}

static size_t
first_run(const struct trace_diff *diff, enum trace_side side)
{
	return side == TRACE_SIDE_OLD ? 0 : diff->runs[TRACE_SIDE_OLD];
}

/* The first run decides what is compared. */
static int
start(struct trace_diff *diff, struct trace_stats *run, const char *name,
    struct trace_diagnostics *diag)
{
	size_t runs = diff->runs[TRACE_SIDE_OLD] + diff->runs[TRACE_SIDE_NEW];

	diff->metric = trace_stats_main_metric(run);
	if (diff->metric_name != NULL &&
	    trace_metric_parse(trace_str_of(diff->metric_name), &diff->metric, diag) < 0)
		return -1;
	diff->type = run->type;
	diff->unit = trace_stats_unit(run, diff->metric.kind);
	diff->event = trace_strdup(event_of(run));
	diff->wholes = trace_alloc_zeroed(runs, sizeof(double));
	diff->overheads = trace_alloc_zeroed(runs, sizeof(double));
	diff->first_name = trace_strdup(name);
	diff->first_commands = run->commands;
	return trace_keys_init(&diff->keys, &(struct trace_key_opts){ .by = run->keys.by },
	    sizeof(struct trace_diff_row) + runs * sizeof(double), diag);
}

/* A command that crashed did less work, and would pass for a faster one. */
static int
check_endings(const struct trace_diff *diff, const struct trace_stats *run, const char *name,
    struct trace_diagnostics *diag)
{
	struct trace_buf endings = { 0 };

	if (trace_commands_ended_alike(&diff->first_commands, &run->commands))
		return 0;
	trace_buf_printf(&endings, "in %s ", name);
	trace_commands_put_endings(&endings, &run->commands);
	trace_buf_printf(&endings, ", but in %s ", diff->first_name);
	trace_commands_put_endings(&endings, &diff->first_commands);
	trace_fail(diag, "runs that ended differently cannot be compared: %.*s", (int)endings.len,
	    endings.bytes);
	trace_buf_free(&endings);
	return -1;
}

static int
check_run(struct trace_diff *diff, struct trace_stats *run, const char *name,
    struct trace_diagnostics *diag)
{
	if (run->keys.rows.count == 0 ||
	    (run->type == TRACE_TYPE_INSTANT && run->chosen.type == TRACE_TYPES))
		return trace_fail(diag, "%s: there are no %s to compare", name,
		    run->type == TRACE_TYPE_COUNTER ? "counters" : "slices or samples");
	if ((diff->event == NULL && start(diff, run, name, diag) < 0) ||
	    check_endings(diff, run, name, diag) < 0)
		return -1;
	if (!are_same_event(diff->event, event_of(run))) {
		return trace_fail(diag,
		    "%s: measures \"%s\", but the first run measures \"%s\"; "
		    "--type or --event picks one",
		    name, event_of(run), diff->event);
	}
	if (!have_same_fields(&diff->keys.fields, &run->keys.fields)) {
		return trace_fail(diag,
		    "%s: is keyed by %s, but the first run by %s; --by sets both", name,
		    run->keys.by, diff->keys.by);
	}
	return trace_stats_require(run, &diff->metric, diag);
}

/* The values of the runs that have the key come first. Zeros stay for the others. */
static void
add_value(void *context, const struct trace_digest *digest)
{
	struct trace_diff *diff = context;
	struct trace_diff_row *joint = trace_keys_row_like(&diff->keys, &digest->key);
	struct trace_diff_side *sums = &joint->sides[digest->side];

	joint->values[first_run(diff, digest->side) + sums->runs++] =
	    isnan(digest->value) ? 0 : digest->value;
	sums->is_unknown |= isnan(digest->value);
	if (digest->has_unfinished)
		sums->runs_unfinished++;
	sums->count += digest->count;
	*(diff->type == TRACE_TYPE_SAMPLE ? &sums->cost : &sums->finished) += digest->amount;
}

static struct trace_digest
digest_of(const struct trace_diff *diff, enum trace_side side, const struct trace_stat_row *row,
    double value)
{
	int64_t amount = diff->type == TRACE_TYPE_SAMPLE
	    ? row->outer.total
	    : TRACE_MAX(row->count - row->unfinished, 0);

	return (struct trace_digest){ .value = value,
		.count = (double)row->count,
		.amount = (double)amount,
		.side = side,
		.has_unfinished = row->unfinished > 0 };
}

static const char *
why_no_value(struct trace_stats *run, enum trace_metric_kind kind)
{
	if (trace_stats_whole(run, TRACE_METRIC_COUNT) <=
		trace_stats_whole(run, TRACE_METRIC_UNFINISHED) &&
	    kind != TRACE_METRIC_CPU)
		return "no slice in it finished";
	if (kind == TRACE_METRIC_CPU)
		return "no slice in it states a CPU time";
	return trace_metric_is_sum(kind) ? "it is not known for any key"
					 : "a call tree keeps only sums";
}

int
trace_diff_add_run(struct trace_diff *diff, enum trace_side side, struct trace_stats *run,
    const char *name, struct trace_diagnostics *diag)
{
	if (check_run(diff, run, name, diag) < 0)
		return -1;

	enum trace_metric_kind kind = diff->metric.kind;
	size_t number = first_run(diff, side) + diff->runs_added[side]++;
	double whole = (double)trace_stats_whole(run, kind);
	bool has_value = false;

	if (whole == 0 && diff->is_normalized)
		return trace_fail(
		    diag, "%s: its total is zero, so it has no shares to compare", name);
	diff->wholes[number] = whole;
	diff->overheads[number] = trace_commands_overhead(&run->commands);
	for (size_t i = 0; i < run->keys.rows.count; i++) {
		const struct trace_stat_row *row = trace_stats_row(run, i);
		double value = (double)trace_stats_value(run, row, &diff->metric);

		if (isnan(value) && !trace_stats_is_unknown(run, row, kind))
			continue;
		/* A trace that stops as its slices begin tells nothing about them. */
		has_value |= !isnan(value) &&
		    (row->count > row->unfinished || row->sum > 0 ||
			kind == TRACE_METRIC_UNFINISHED);
		if (!diff->omits_rows &&
		    trace_digests_add(&diff->digests,
			digest_of(diff, side, row, diff->is_normalized ? value / whole : value),
			&row->key, diag) < 0)
			return -1;
	}
	if (has_value)
		return 0;
	return trace_fail(diag, "%s: has no %s to compare, as %s", name, diff->metric.name,
	    why_no_value(run, kind));
}

static int
compare_doubles(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void
sort_runs(const struct trace_diff *diff, double *values, enum trace_side side, size_t count)
{
	if (count > 1)
		qsort(values + first_run(diff, side), count, sizeof(*values), compare_doubles);
}

/* A key that only a few runs have must not be judged by those few. */
static size_t
runs_that_count(
    const struct trace_diff *diff, const struct trace_diff_row *row, enum trace_side side)
{
	size_t present = row->sides[side].runs;

	return trace_metric_is_sum(diff->metric.kind) || 2 * present <= diff->runs[side]
	    ? diff->runs[side]
	    : present;
}

int
trace_diff_finish(struct trace_diff *diff, struct trace_diagnostics *diag)
{
	if (trace_digests_replay(&diff->digests, add_value, diff, diag) < 0)
		return -1;
	for (enum trace_side side = 0; side < TRACE_SIDES; side++) {
		sort_runs(diff, diff->wholes, side, diff->runs[side]);
		sort_runs(diff, diff->overheads, side, diff->runs[side]);
		for (size_t i = 0; i < diff->keys.rows.count && diff->runs[side] > 1; i++) {
			struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);

			sort_runs(diff, row->values, side, runs_that_count(diff, row, side));
		}
	}
	return 0;
}

void
trace_diff_free(struct trace_diff *diff)
{
	trace_digests_free(&diff->digests);
	trace_keys_free(&diff->keys);
	free(diff->event);
	free(diff->wholes);
	free(diff->overheads);
	free(diff->first_name);
}

double
trace_diff_whole(const struct trace_diff *diff, enum trace_side side)
{
	return trace_runs_median(
	    (struct trace_runs){ diff->wholes + first_run(diff, side), diff->runs[side] });
}

double
trace_diff_overhead(const struct trace_diff *diff, enum trace_side side)
{
	return trace_runs_median(
	    (struct trace_runs){ diff->overheads + first_run(diff, side), diff->runs[side] });
}

struct trace_runs
trace_diff_runs(
    const struct trace_diff *diff, const struct trace_diff_row *row, enum trace_side side)
{
	return (struct trace_runs){ row->values + first_run(diff, side),
		runs_that_count(diff, row, side) };
}

double
trace_diff_value(
    const struct trace_diff *diff, const struct trace_diff_row *row, enum trace_side side)
{
	if (row->sides[side].runs == 0 || row->sides[side].is_unknown)
		return NAN;
	return trace_runs_median(trace_diff_runs(diff, row, side));
}

double
trace_diff_delta(const struct trace_diff *diff, const struct trace_diff_row *row)
{
	if (row->sides[TRACE_SIDE_OLD].is_unknown || row->sides[TRACE_SIDE_NEW].is_unknown)
		return NAN;
	return trace_runs_median(trace_diff_runs(diff, row, TRACE_SIDE_NEW)) -
	    trace_runs_median(trace_diff_runs(diff, row, TRACE_SIDE_OLD));
}

static struct trace_estimate
estimate_of(const struct trace_diff *diff, const struct trace_diff_row *row, enum trace_side side)
{
	const struct trace_diff_side *sampled = &row->sides[side];

	/* A side without a sample of the key would have had samples like those of the other. */
	if (sampled->count == 0)
		sampled = &row->sides[TRACE_SIDES - 1 - side];

	double cost = diff->metric.kind == TRACE_METRIC_COUNT || sampled->count == 0
	    ? 1
	    : sampled->cost / sampled->count;

	if (diff->is_normalized)
		cost /= trace_diff_whole(diff, side);
	return (struct trace_estimate){ trace_runs_median(trace_diff_runs(diff, row, side)),
		cost / (double)diff->runs[side] };
}

bool
trace_diff_is_beyond_noise(const struct trace_diff *diff, const struct trace_diff_row *row)
{
	bool has_grown = trace_diff_delta(diff, row) > 0;
	enum trace_side low = has_grown ? TRACE_SIDE_OLD : TRACE_SIDE_NEW;
	enum trace_side high = has_grown ? TRACE_SIDE_NEW : TRACE_SIDE_OLD;
	struct trace_runs lower = trace_diff_runs(diff, row, low),
			  higher = trace_diff_runs(diff, row, high);

	if (trace_runs_rank_higher(lower, higher))
		return true;
	/* A few runs of a few samples may agree by chance, and so show no spread. */
	if (diff->type == TRACE_TYPE_SAMPLE &&
	    !trace_estimate_is_higher(
		estimate_of(diff, row, low), estimate_of(diff, row, high), diff->is_normalized))
		return false;
	return trace_runs_lie_higher(lower, higher);
}

bool
trace_diff_is_stuck(const struct trace_diff *diff, const struct trace_diff_row *row)
{
	const struct trace_diff_side *before = &row->sides[TRACE_SIDE_OLD],
				     *after = &row->sides[TRACE_SIDE_NEW];
	double old_runs = (double)diff->runs[TRACE_SIDE_OLD],
	       new_runs = (double)diff->runs[TRACE_SIDE_NEW];

	return before->runs_unfinished < old_runs / 2 && after->runs_unfinished > new_runs / 2 &&
	    after->finished / new_runs < before->finished / old_runs;
}

enum order { BY_CHANGE, BY_DELTA, BY_OLD, BY_NEW, ORDERS };

static int64_t
rank_row(void *context, int order, const void *row)
{
	const struct trace_diff *diff = context;

	if (order >= BY_OLD)
		return trace_rank_of_real(
		    trace_diff_value(diff, row, order == BY_OLD ? TRACE_SIDE_OLD : TRACE_SIDE_NEW));

	double delta = trace_diff_delta(diff, row);

	return trace_rank_of_real(order == BY_DELTA ? delta : fabs(delta));
}

int
trace_diff_sort(struct trace_diff *diff, const char *column, struct trace_diagnostics *diag)
{
	enum order order = BY_CHANGE;
	static const char *const names[ORDERS] = { "change", "delta", "old", "new" };
	struct trace_keys *keys = &diff->keys;

	if (column != NULL && trace_keys_sort_by_field(keys, column))
		return 0;
	while (column != NULL && order < ORDERS && strcmp(column, names[order]) != 0)
		order++;
	if (order == ORDERS)
		return trace_fail(diag,
		    "cannot sort by \"%s\"; give change, delta, old, new or a field of --by",
		    column);
	trace_keys_sort(keys, rank_row, diff, (int)order);
	return 0;
}
