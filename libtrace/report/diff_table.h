/* The table of trace-diff, and the reasons for its verdicts. */
#ifndef TRACE_REPORT_DIFF_TABLE_H
#define TRACE_REPORT_DIFF_TABLE_H

#include "analysis/stat/gate.h"
#include "report/table.h"

/* Fills and finishes a new table; 0, or -1. */
int trace_report_diff(
    struct trace_table *, const struct trace_diff *, const struct trace_gate *gate);

/* Writes how a row that is over the limit changed, such as "total grew +30.0%, from ...". */
void trace_diff_put_reason(
    struct trace_buf *, const struct trace_diff *, const struct trace_diff_row *);

#endif
