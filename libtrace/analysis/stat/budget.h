/* A limit on a metric, such as "p99>5ms", that no row may pass. */
#ifndef TRACE_ANALYSIS_STAT_BUDGET_H
#define TRACE_ANALYSIS_STAT_BUDGET_H

#include "analysis/stat/stats.h"

struct trace_budget {
	const char *text;
	struct trace_metric metric;
	bool fails_below, fails_at, fails_above;
	long double limit;
	enum trace_unit unit; /* that the limit was given in */
};

/* Borrows text. -1 with a message that shows the right form. */
int trace_budget_parse(
    struct trace_budget *budget, const char *text, struct trace_diagnostics *diag);

/* Hears of a failure: of a row, or with a NULL key, of the table as a whole. */
typedef void trace_failure_handler(void *context, const struct trace_key *key, const char *reason);

/*
 * Reports each row that breaks the budget. A table in which no row has the metric fails too.
 * -1 if there can be no verdict: the metric does not apply, has another unit or is unknown.
 */
int trace_budget_check(const struct trace_budget *budget, struct trace_stats *stats,
    trace_failure_handler *fail, void *context, struct trace_diagnostics *diag);

#endif
