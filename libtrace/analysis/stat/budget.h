/* A limit on a metric, such as "p99>5ms", that no row may pass. */
#ifndef TRACE_ANALYSIS_STAT_BUDGET_H
#define TRACE_ANALYSIS_STAT_BUDGET_H

#include "analysis/stat/stats.h"

struct trace_budget {
	const char *text;
	enum trace_metric metric;
	bool fails_below, fails_at, fails_above;
	int64_t limit;
	enum trace_unit unit; /* that the limit was given in */
};

/* Borrows text. -1 with a message that shows the right form. */
int trace_budget_parse(
    struct trace_budget *budget, const char *text, struct trace_diagnostics *diag);

/* -1 if the statistics lack its metric, or measure it in another unit. */
int trace_budget_suit(
    const struct trace_budget *, struct trace_stats *, struct trace_diagnostics *);

/* An absent value breaks none. */
bool trace_budget_is_broken(const struct trace_budget *budget, int64_t value);

#endif
