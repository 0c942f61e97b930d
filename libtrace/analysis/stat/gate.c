#include "analysis/stat/gate.h"

#include <math.h>

enum { DEFAULT_MILLIPERCENT = 1000, MAX_DEFAULT_CALL_NS = 1000 };

/*
 * The cost of recording is the same on both sides, so it waters down every percentage, and all of
 * it may lie in one key. At the usual limits, 10 % of the key and 1 % of the whole, a key that
 * slows by 30 % matters if it is over 3.3 % of the whole. It is missed if recording adds twice as
 * much to it. The recorder's estimate is a lower bound, so the line is drawn a little below that.
 */
static const double max_overhead = 0.05;

/* The least change that counts, in the unit of the metric. */
static double
min_amount(const struct trace_min_delta *least, const struct trace_diff *diff,
    const struct trace_diff_row *row)
{
	bool is_default = least->kind == TRACE_DELTA_DEFAULT;
	double millipercent = is_default ? DEFAULT_MILLIPERCENT : (double)least->number;

	if (least->kind == TRACE_DELTA_AMOUNT)
		return (double)least->number;
	/* Counters measure different things, so each is its own whole. */
	if (diff->type == TRACE_TYPE_COUNTER && !trace_metric_is_count(diff->metric.kind))
		return fabs(trace_runs_median(trace_diff_runs(diff, row, TRACE_SIDE_OLD))) *
		    millipercent / 100000;

	double share = trace_diff_whole(diff, TRACE_SIDE_OLD) * millipercent / 100000;

	if (trace_metric_is_sum(diff->metric.kind))
		return share;

	/*
	 * A change in a single call is set against that call's part of the share. In a long and
	 * idle trace even that part is large, so by default a microsecond is always enough.
	 */
	const struct trace_diff_side *after = &row->sides[TRACE_SIDE_NEW];
	double per_call = share * TRACE_MAX(after->runs, 1) / TRACE_MAX(after->count, 1);

	return is_default ? TRACE_MIN(per_call, MAX_DEFAULT_CALL_NS) : per_call;
}

/* Shares are rounded, and a change of exactly the limit must not pass for more. */
static bool
is_over(double delta, double limit)
{
	return delta > limit * (1 + 1e-12);
}

static bool
is_over_limits(
    const struct trace_gate *gate, const struct trace_diff *diff, const struct trace_diff_row *row)
{
	double before = trace_runs_median(trace_diff_runs(diff, row, TRACE_SIDE_OLD));
	double delta = trace_diff_delta(diff, row), least = min_amount(&gate->min_delta, diff, row);

	if (diff->is_normalized)
		least /= trace_diff_whole(diff, TRACE_SIDE_OLD);
	return is_over(delta, least) &&
	    is_over(delta, fabs(before) * (double)gate->millipercent / 100000);
}

/* trace-record makes such a slice while the program waits for it. */
static bool
is_ring_wait(const struct trace_diff *diff, const struct trace_diff_row *row)
{
	for (size_t i = 0; i < diff->keys.fields.count; i++) {
		if (trace_str_is(trace_key_cell(&row->key, i).text, "[ring wait]"))
			return true;
	}
	return false;
}

enum trace_verdict
trace_gate_judge(
    const struct trace_gate *gate, const struct trace_diff *diff, const struct trace_diff_row *row)
{
	if (isnan(trace_diff_delta(diff, row)) || is_ring_wait(diff, row))
		return TRACE_VERDICT_NONE;
	if (trace_diff_is_stuck(diff, row))
		return TRACE_VERDICT_FAIL;
	if (!is_over_limits(gate, diff, row))
		return TRACE_VERDICT_OK;
	return trace_diff_is_beyond_noise(diff, row) ? TRACE_VERDICT_FAIL : TRACE_VERDICT_UNSURE;
}

int
trace_gate_check_unit(
    const struct trace_gate *gate, const struct trace_diff *diff, struct trace_diagnostics *diag)
{
	const struct trace_min_delta *least = &gate->min_delta;
	const char *mismatch = trace_amount_mismatch(least->number, least->unit, diff->unit);

	if (least->kind != TRACE_DELTA_AMOUNT || mismatch == NULL ||
	    diff->type == TRACE_TYPE_COUNTER)
		return 0;
	return trace_fail(diag, "--min-delta: %s", mismatch);
}

int
trace_gate_can_pass(const struct trace_diff *diff, struct trace_diagnostics *diag)
{
	double overhead = TRACE_MAX(
	    trace_diff_overhead(diff, TRACE_SIDE_OLD), trace_diff_overhead(diff, TRACE_SIDE_NEW));

	if (diff->unit == TRACE_UNIT_NANOSECONDS && overhead > max_overhead)
		return trace_fail(diag,
		    "cannot judge: recording events took %.0f %% of the CPU time, which could hide "
		    "a slowdown; record fewer scopes or functions, or sample a build without them",
		    100 * overhead);
	for (size_t i = 0; i < diff->keys.rows.count; i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);

		if (isnan(trace_diff_delta(diff, row)))
			return trace_stats_fail_unknown(&row->key, &diff->metric, diag);
	}
	return 0;
}
