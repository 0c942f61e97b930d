/* The options, sinks and tables of trace-stat, which trace-report runs too. */
#ifndef CLI_STAT_COMMAND_H
#define CLI_STAT_COMMAND_H

#include "common/select.h"
#include "report/stat_tables.h"

#define CLI_STAT_DEFAULTS ((struct cli_stat){ .opts.adopts_interval = true })

struct cli_stat {
	struct trace_stats_opts opts;
	struct trace_table_opts table;
	const char *report, *columns, *sort, *overlap;
	size_t limit;                       /* -n, for reports in which it does not count rows */
	struct trace_select_opts selection; /* the choice, for reports that take any events */

	/* The sink fills one of these. */
	struct trace_stats *stats;
	struct trace_busy *busy;
	struct trace_paths *paths;
	struct trace_census census;
};

extern const struct cli_option cli_stat_command_options[];

/* Whether the option of this name, such as "busy", chose the report. */
bool cli_stat_is_report(const struct cli_stat *stat, const char *name);

/* Completes the options, and ends the tool if they do not go together. */
void cli_stat_check(struct cli_stat *stat);

/* Adds the sink, which borrows stat. A failure shows when the chain is run. */
void cli_stat_add_sink(
    struct trace_chain *, struct cli_stat *, bool same_host, struct trace_diagnostics *);

/* After the run: puts the rows in the order of --sort. This and the next give 0, or -1. */
int cli_stat_sort(struct cli_stat *stat, struct trace_diagnostics *diag);
int cli_stat_write(
    struct cli_stat *stat, struct trace_table *table, struct trace_diagnostics *diag);

/* How many rows the default table or that of --busy has without -n; 0 for any other. */
int64_t cli_stat_row_count(const struct cli_stat *stat);

void cli_stat_free(struct cli_stat *stat);

#endif
