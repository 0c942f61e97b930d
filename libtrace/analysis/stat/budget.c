#include "analysis/stat/budget.h"

#include <math.h>

static int
refuse(const char *text, const char *fault, struct trace_diagnostics *diag)
{
	return trace_fail(diag,
	    "budget \"%s\": %s; write, with the quotes, 'p99>5ms', 'total>=1.5s' or 'count<10'",
	    text, fault);
}

int
trace_budget_parse(struct trace_budget *budget, const char *text, struct trace_diagnostics *diag)
{
	const char *sign = strpbrk(text, "<>");

	if (sign == NULL)
		return refuse(text, "it has no > or <", diag);
	*budget = (struct trace_budget){ .text = text,
		.fails_below = *sign == '<',
		.fails_at = sign[1] == '=',
		.fails_above = *sign == '>' };
	if (trace_metric_parse(
		trace_str_trim(trace_str_between(text, sign)), &budget->metric, diag) < 0)
		return -1;

	struct trace_str limit = trace_str_trim(trace_str_of(sign + 1 + budget->fails_at));

	int64_t amount;

	if (trace_parse_amount(limit, &amount, &budget->unit)) {
		budget->limit = amount;
	} else if (trace_is_json_number(limit)) {
		budget->limit = trace_parse_double(limit);
		budget->unit = TRACE_UNIT_COUNT;
	} else {
		return refuse(text,
		    "the limit is not a number, size, or time with a unit (ns, us, ms, s, m or h)",
		    diag);
	}
	if (trace_metric_is_count(budget->metric.kind) && budget->unit != TRACE_UNIT_COUNT)
		return refuse(text, "the limit of a count is a plain number", diag);
	return 0;
}

/* Nothing says what a counter measures, so any unit may be the right one. */
static int
check_unit(const struct trace_budget *budget, const struct trace_stats *stats,
    struct trace_diagnostics *diag)
{
	const char *mismatch = trace_amount_mismatch(
	    budget->limit != 0, budget->unit, trace_stats_unit(stats, budget->metric.kind));

	if (mismatch == NULL || stats->type == TRACE_TYPE_COUNTER)
		return 0;
	return refuse(budget->text, mismatch, diag);
}

/* NAN breaks no budget. */
static bool
is_broken(const struct trace_budget *budget, long double value)
{
	return (budget->fails_below && value < budget->limit) ||
	    (budget->fails_at && value == budget->limit) ||
	    (budget->fails_above && value > budget->limit);
}

int
trace_budget_check(const struct trace_budget *budget, struct trace_stats *stats,
    trace_failure_handler *fail, void *context, struct trace_diagnostics *diag)
{
	const struct trace_metric *metric = &budget->metric;
	/* A filter that matched no slice may leave instants, and must fail like an empty table. */
	bool is_empty = stats->type == TRACE_TYPE_INSTANT && !trace_metric_is_count(metric->kind);
	enum trace_unit unit = trace_stats_unit(stats, metric->kind);
	const struct trace_key *unknown = NULL;
	bool has_value = false, has_failed = false;
	struct trace_buf reason = { 0 };

	if (!is_empty &&
	    (trace_stats_require(stats, metric, diag) < 0 || check_unit(budget, stats, diag) < 0))
		return -1;
	if (stats->series.omits_empty && trace_metric_is_sum(metric->kind) && is_broken(budget, 0))
		return trace_fail(diag,
		    "cannot judge '%s' without the empty periods; give a longer --interval",
		    budget->text);
	for (size_t i = 0; i < stats->keys.rows.count && !is_empty; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);
		long double value = trace_stats_value(stats, row, metric);
		struct trace_cell cell = trace_cell_measure(value, unit);

		has_value |= !isnan(value);
		if (unknown == NULL && trace_stats_is_unknown(stats, row, metric->kind))
			unknown = &row->key;
		if (!is_broken(budget, value))
			continue;
		reason.len = 0;
		trace_buf_printf(&reason, "%s is ", metric->name);
		trace_cell_put_readable(&reason, &cell);
		trace_buf_printf(&reason, ", which fails '%s'", budget->text);
		fail(context, &row->key, reason.bytes);
		has_failed = true;
	}
	if (!has_value) {
		trace_buf_printf(
		    &reason, "no row has a %s, so '%s' fails", metric->name, budget->text);
		fail(context, NULL, reason.bytes);
		has_failed = true;
	}
	trace_buf_free(&reason);
	return unknown != NULL && !has_failed ? trace_stats_fail_unknown(unknown, metric, diag) : 0;
}
