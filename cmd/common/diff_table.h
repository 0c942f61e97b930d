/* The table of trace-diff, and its gate. */
#ifndef CLI_DIFF_TABLE_H
#define CLI_DIFF_TABLE_H

#include "analysis/stat/diff.h"
#include "common/cli.h"
#include "report/table.h"

/* What --fail-over and --min-delta ask for. */
struct cli_diff_gate {
	bool is_set;
	int64_t millipercent, min_delta;
};

/* Fills and finishes a new table; 0, or -1. */
int cli_write_diff(
    struct trace_table *, const struct trace_diff *, const struct cli_diff_gate *gate);

/* Names the keys that fail. */
void cli_check_diff(
    struct cli *cli, const struct trace_diff *diff, const struct cli_diff_gate *gate);

#endif
