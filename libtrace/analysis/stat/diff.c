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

static int
check_run(struct trace_diff *diff, struct trace_stats *run, const char *name,
    struct trace_diagnostics *diag)
{
	if (run->keys.rows.count == 0 ||
	    (run->type == TRACE_TYPE_INSTANT && run->opts.type == NULL))
		return trace_fail(diag, "%s: there are no slices or samples to compare", name);
	if (trace_stats_require(run, diff->metric, diag) < 0)
		return -1;
	if (diff->event == NULL) {
		diff->event = trace_strdup(event_of(run));
		diff->unit = trace_stats_unit(run, diff->metric);
		return trace_keys_init(&diff->keys, &(struct trace_key_opts){ .by = run->keys.by },
		    sizeof(struct trace_diff_row), diag);
	}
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
	return 0;
}

static void
add_value(struct trace_diff_side *side, const struct trace_stat_row *row, int64_t value)
{
	if (side->runs++ == 0) {
		*side = (struct trace_diff_side){ 1, value, row->count, row->unfinished };
		return;
	}
	if (side->value == TRACE_NONE || (value != TRACE_NONE && value < side->value))
		side->value = value;
	side->finished = TRACE_MAX(side->finished, row->count);
	side->unfinished = TRACE_MIN(side->unfinished, row->unfinished);
}

int
trace_diff_add_run(struct trace_diff *diff, enum trace_side side, struct trace_stats *run,
    const char *name, struct trace_diagnostics *diag)
{
	bool has_value = false;

	if (check_run(diff, run, name, diag) < 0)
		return -1;
	for (size_t i = 0; i < run->keys.rows.count; i++) {
		const struct trace_stat_row *row = trace_stats_row(run, i);
		int64_t value = trace_stats_value(run, row, diff->metric);

		if (!diff->omits_rows) {
			struct trace_diff_row *joint =
			    trace_keys_row_like(&diff->keys, &run->keys, i);

			add_value(&joint->sides[side], row, value);
		}
		has_value |= value != TRACE_NONE &&
		    (row->count > 0 || diff->metric == TRACE_METRIC_UNFINISHED);
	}
	if (!has_value) {
		return trace_fail(diag, "%s: has no %s to compare, as %s", name,
		    trace_metric_names[diff->metric],
		    trace_stats_whole(run, TRACE_METRIC_COUNT) > 0 ? "a call tree keeps only sums"
								   : "no slice in it finished");
	}

	int64_t whole = trace_stats_whole(run, diff->metric);

	if (whole == 0 && diff->is_normalized)
		return trace_fail(
		    diag, "%s: its whole is zero, so it has no shares to compare", name);
	diff->wholes[side] = diff->runs[side]++ == 0 ? whole : TRACE_MIN(diff->wholes[side], whole);
	return 0;
}

void
trace_diff_free(struct trace_diff *diff)
{
	trace_keys_free(&diff->keys);
	free(diff->event);
}

int64_t
trace_diff_value(
    const struct trace_diff *diff, const struct trace_diff_row *row, enum trace_side side)
{
	const struct trace_diff_side *values = &row->sides[side];

	if (values->runs == 0)
		return TRACE_NONE;
	if (values->runs < diff->runs[side] && !trace_metric_is_of_one_call(diff->metric))
		return 0;
	return values->value;
}

static int64_t
amount_of(const struct trace_diff *diff, const struct trace_diff_row *row, enum trace_side side)
{
	return TRACE_MAX(trace_diff_value(diff, row, side), 0);
}

long double
trace_diff_delta(const struct trace_diff *diff, const struct trace_diff_row *row)
{
	int64_t before = amount_of(diff, row, TRACE_SIDE_OLD),
		after = amount_of(diff, row, TRACE_SIDE_NEW);
	const int64_t *wholes = diff->wholes;

	if (!diff->is_normalized)
		return after - before;
	/* Dividing last keeps equal shares exactly equal. */
	return (long double)((__int128)after * wholes[TRACE_SIDE_OLD] -
		   (__int128)before * wholes[TRACE_SIDE_NEW]) /
	    wholes[TRACE_SIDE_NEW];
}

bool
trace_diff_exceeds(const struct trace_diff *diff, const struct trace_diff_row *row,
    int64_t millipercent, int64_t min_delta)
{
	long double delta = trace_diff_delta(diff, row);

	return delta > min_delta &&
	    delta * 100000 > (long double)amount_of(diff, row, TRACE_SIDE_OLD) * millipercent;
}

bool
trace_diff_is_stuck(const struct trace_diff_row *row)
{
	const struct trace_diff_side *before = &row->sides[TRACE_SIDE_OLD],
				     *after = &row->sides[TRACE_SIDE_NEW];

	return before->unfinished == 0 && after->unfinished > 0 &&
	    after->finished < before->finished;
}

enum order { BY_CHANGE, BY_DELTA, BY_OLD, BY_NEW, ORDERS };

static int64_t
rank_row(void *context, int order, const void *row)
{
	const struct trace_diff *diff = context;

	if (order >= BY_OLD)
		return trace_diff_value(
		    diff, row, order == BY_OLD ? TRACE_SIDE_OLD : TRACE_SIDE_NEW);

	long double delta = trace_diff_delta(diff, row);

	/* A share is ranked in parts of 2^50, since a small whole has few whole numbers. */
	if (diff->is_normalized)
		delta = TRACE_MIN(delta / diff->wholes[TRACE_SIDE_OLD] * 0x1p50L, INT64_MAX);
	return llroundl(
	    order == BY_DELTA ? TRACE_MAX(delta, -INT64_MAX) : TRACE_MIN(fabsl(delta), INT64_MAX));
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
