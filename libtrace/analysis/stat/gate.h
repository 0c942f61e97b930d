/* The verdicts of trace-diff --fail-over. */
#ifndef TRACE_ANALYSIS_STAT_GATE_H
#define TRACE_ANALYSIS_STAT_GATE_H

#include "analysis/stat/diff.h"

/* What --fail-over and --min-delta ask for. */
struct trace_gate {
	bool is_set;
	int64_t millipercent;
	struct trace_min_delta {
		enum { TRACE_DELTA_DEFAULT, TRACE_DELTA_AMOUNT, TRACE_DELTA_MILLIPERCENT } kind;
		int64_t number;
		enum trace_unit unit; /* of an amount */
	} min_delta;
};

enum trace_verdict {
	TRACE_VERDICT_NONE, /* the row measures the recorder, or its value is unknown */
	TRACE_VERDICT_OK,
	TRACE_VERDICT_UNSURE, /* over the limit, but noise could explain that */
	TRACE_VERDICT_FAIL,
};

enum trace_verdict trace_gate_judge(
    const struct trace_gate *gate, const struct trace_diff *diff, const struct trace_diff_row *row);

/* -1 if --min-delta has another unit than the metric. */
int trace_gate_check_unit(
    const struct trace_gate *gate, const struct trace_diff *diff, struct trace_diagnostics *diag);

/* -1 if a slowdown could be hidden, so that the lack of a failing row proves nothing. */
int trace_gate_can_pass(const struct trace_diff *diff, struct trace_diagnostics *diag);

#endif
