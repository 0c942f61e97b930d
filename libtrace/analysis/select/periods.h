/* A union of periods of time. It holds one page of them in memory and the rest in a file. */
#ifndef TRACE_ANALYSIS_PERIODS_H
#define TRACE_ANALYSIS_PERIODS_H

#include "base/diagnostics.h"
#include "model/event.h"

/* Both ends belong to it. */
struct trace_period {
	int64_t start, end;
};

struct trace_periods;

/* Borrows diag. The calls below give -1 after trace_fail(). */
struct trace_periods *trace_periods_new(struct trace_diagnostics *diag);
void trace_periods_free(struct trace_periods *periods); /* accepts NULL */

/* Periods must come in the order of their ends. */
int trace_periods_add(struct trace_periods *periods, struct trace_period period);

/* 1 if the period shares time with the union or, having no length, lies in it; else 0. */
int trace_periods_meet(struct trace_periods *periods, struct trace_period period);

#endif
