#include "analysis/stat/budget.h"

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

	bool is_amount = trace_parse_amount(limit, &budget->limit, &budget->unit);

	if (trace_metric_is_count(budget->metric) && budget->unit != TRACE_UNIT_COUNT)
		return refuse(text, "the limit of a count is a whole number", diag);
	if (!is_amount)
		return refuse(text,
		    "the limit is no time with a unit (ns, us, ms, s, m or h), and no size", diag);
	return 0;
}

int
trace_budget_suit(
    const struct trace_budget *budget, struct trace_stats *stats, struct trace_diagnostics *diag)
{
	const char *mismatch = trace_amount_mismatch(
	    budget->limit, budget->unit, trace_stats_unit(stats, budget->metric));

	if (trace_stats_require(stats, budget->metric, diag) < 0)
		return -1;
	return mismatch != NULL ? refuse(budget->text, mismatch, diag) : 0;
}

bool
trace_budget_is_broken(const struct trace_budget *budget, int64_t value)
{
	if (value == TRACE_NONE)
		return false;
	if (value == budget->limit)
		return budget->fails_at;
	return value > budget->limit ? budget->fails_above : budget->fails_below;
}
