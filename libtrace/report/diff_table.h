/* The table of trace-diff, and its gate. */
#ifndef TRACE_REPORT_DIFF_TABLE_H
#define TRACE_REPORT_DIFF_TABLE_H

#include "analysis/stat/diff.h"
#include "report/table.h"

/* What --fail-over and --min-delta ask for. */
struct trace_diff_gate {
	bool is_set;
	int64_t millipercent, min_delta;
};

/* Fills and finishes a new table; 0, or -1. */
int trace_report_diff(
    struct trace_table *, const struct trace_diff *, const struct trace_diff_gate *gate);

bool trace_diff_fails(
    const struct trace_diff *, const struct trace_diff_row *, const struct trace_diff_gate *);

/* Writes why the row fails. */
void trace_diff_put_reason(
    struct trace_buf *, const struct trace_diff *, const struct trace_diff_row *);

#endif
