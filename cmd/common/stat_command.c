#include "common/stat_command.h"

#include <inttypes.h>

#include "analysis/stat/aggregator.h"
#include "common/stat_options.h"
#include "common/table_options.h"

static void
set_interval(const struct cli_option *option, const char *text, void *target)
{
	cli_set_duration(option, text, target);
	if (*(int64_t *)target == 0)
		cli_usage("--%s: a period must have a length, such as 100ms", option->name);
}

#define OPTION(name, value, setter, member, help) \
	CLI_OPTION(name, 0, value, setter, struct cli_stat, member, help)

const struct cli_option cli_stat_command_options[] = {
	CLI_GROUP(cli_stats_options, struct cli_stat, opts),
	OPTION("columns", "LIST", cli_set_text, columns,
	    "show these metrics, such as count,cpu,p99.9"),
	OPTION("interval", "TIME", set_interval, opts.interval_ns,
	    "a row for each period of this length"),
	OPTION("sort", "COLUMN", cli_set_text, sort, "order the rows by this (default: total)"),
	CLI_GROUP(cli_table_options, struct cli_stat, table),
	OPTION(
	    "histogram", NULL, cli_set_choice, report, "draw a histogram of each row's durations"),
	OPTION("busy", NULL, cli_set_choice, report, "show each row's busy and idle time"),
	OPTION("overlap", "GLOB", cli_set_text, overlap,
	    "add the busy time shared with this name or FIELD=GLOB"),
	OPTION("paths", NULL, cli_set_choice, report,
	    "group requests by their steps, and time each step"),
	OPTION("info", NULL, cli_set_choice, report, "describe the trace"),
	{ 0 },
};

bool
cli_stat_is_report(const struct cli_stat *stat, const char *name)
{
	return stat->report != NULL && strcmp(stat->report, name) == 0;
}

/* A typo is reported before a long input is read. */
static void
check_columns(const struct cli_stat *stat)
{
	struct trace_metrics metrics = { 0 };
	struct trace_diagnostics diag = { 0 };
	int result = stat->report == NULL
	    ? trace_metrics_parse(&metrics, stat->columns, &diag)
	    : trace_check_busy_columns(stat->columns, stat->overlap != NULL, &diag);

	free(metrics.items);
	if (result < 0)
		cli_usage("--columns: %s", diag.error);
}

void
cli_stat_check(struct cli_stat *stat)
{
	if (stat->overlap != NULL && stat->report == NULL)
		stat->report = "busy";

	bool is_busy = cli_stat_is_report(stat, "busy");
	bool has_stats = stat->report == NULL || cli_stat_is_report(stat, "histogram");
	bool has_keys = has_stats || is_busy;
	const struct trace_stats_opts *opts = &stat->opts;

	if (stat->overlap != NULL && !is_busy)
		cli_usage("--overlap works with --busy, not with --%s", stat->report);
	if (!has_keys && (opts->keys.by != NULL || stat->sort != NULL))
		cli_usage("--by and --sort do not apply to --%s", stat->report);
	if (cli_stat_is_report(stat, "paths") &&
	    !trace_choice_allows(&opts->choice, TRACE_TYPE_SLICE))
		cli_usage("--paths takes slices alone");
	if (!has_keys && opts->interval_ns > 0)
		cli_usage("--interval does not apply to --%s", stat->report);
	if (stat->columns != NULL && stat->report != NULL && !is_busy)
		cli_usage("--columns does not apply to --%s", stat->report);
	if (stat->columns != NULL)
		check_columns(stat);
	stat->limit = stat->table.is_limited ? (size_t)stat->table.max_rows : SIZE_MAX;
	if (cli_stat_is_report(stat, "histogram") || cli_stat_is_report(stat, "paths"))
		stat->table.is_limited = false;
}

void
cli_stat_add_sink(struct trace_chain *chain, struct cli_stat *stat, bool same_host,
    struct trace_diagnostics *diag)
{
	if (cli_stat_is_report(stat, "busy")) {
		stat->busy = trace_busy_new(&stat->opts, stat->overlap, same_host, diag);
		trace_chain_require(chain, TRACE_NEED_SLICED);
		trace_chain_add(chain, stat->busy != NULL ? trace_busy_sink(stat->busy) : NULL);
	} else if (cli_stat_is_report(stat, "paths")) {
		stat->paths = trace_paths_new(&stat->opts.keys.naming, diag);
		trace_chain_add(chain, stat->paths != NULL ? trace_paths_sink(stat->paths) : NULL);
	} else if (cli_stat_is_report(stat, "info")) {
		stat->selection.choice = stat->opts.choice;
		cli_add_selection(chain, &stat->selection);
		trace_chain_add(chain, trace_census_sink(&stat->census));
	} else {
		stat->stats = trace_stats_new(&stat->opts, diag);
		trace_chain_add(
		    chain, stat->stats != NULL ? trace_aggregator_new(stat->stats) : NULL);
	}
}

int
cli_stat_sort(struct cli_stat *stat, struct trace_diagnostics *diag)
{
	const struct trace_metric durations = { TRACE_METRIC_PERCENTILE, .name = "durations" };

	if (stat->busy != NULL)
		return trace_sort_busy_rows(stat->busy, stat->sort, diag);
	if (stat->stats == NULL)
		return 0;
	if (trace_stats_sort(stat->stats, stat->sort, diag) < 0)
		return -1;
	return stat->report != NULL ? trace_stats_require(stat->stats, &durations, diag) : 0;
}

static int
write_stats(struct cli_stat *stat, struct trace_table *table, struct trace_diagnostics *diag)
{
	trace_stats_tell_left_out(stat->stats, diag);
	if (stat->stats->keys.rows.count == 0)
		trace_note(diag, "there is nothing to count; --info shows what the input holds");
	if (trace_diagnostics_is_damaged(diag))
		trace_table_add_member(table, "damaged", TRACE_STR("true"));
	return stat->report != NULL ? trace_report_histograms(table, stat->stats, stat->limit)
				    : trace_report_stats(table, stat->stats, stat->columns, diag);
}

static int
write_busy(struct cli_stat *stat, struct trace_table *table, struct trace_diagnostics *diag)
{
	struct trace_busy *busy = stat->busy;

	if (busy->keys.rows.count == 0)
		trace_note(diag, "there are no %s events; --type picks others",
		    trace_type_names[busy->type]);
	else if (stat->overlap != NULL && !busy->has_match)
		trace_note(diag, "no slice matches --overlap '%s'", stat->overlap);
	return trace_report_busy(table, busy, stat->columns, diag);
}

/* Without -n, people get the commonest paths, up to those that cover over 99 % of the trees. */
static size_t
choose_paths(
    const struct trace_paths *paths, size_t limit, bool is_readable, struct trace_diagnostics *diag)
{
	size_t count = 0;

	if (limit != SIZE_MAX || !is_readable)
		return TRACE_MIN(limit, paths->list.count);
	for (int64_t covered = 0; count < paths->list.count && covered * 100 <= paths->trees * 99;)
		covered += paths->list.items[count++]->count;
	if (count < paths->list.count) {
		trace_note(diag,
		    "the rarest paths, under 1 %% of the trees, are left out; -n %zu shows all",
		    paths->list.count);
	}
	return count;
}

static int
write_paths(struct cli_stat *stat, struct trace_table *table, struct trace_diagnostics *diag)
{
	const struct trace_paths *paths = stat->paths;

	if (paths->trees == 0)
		trace_note(diag,
		    "there are no finished trees of slices; --info shows what the input holds");
	if (paths->unfinished_trees > 0)
		trace_note(
		    diag, "unfinished call trees are left out: %" PRId64, paths->unfinished_trees);
	if (paths->oversized_trees > 0) {
		trace_note(diag,
		    "call trees of over %d steps are left out: %" PRId64
		    "; trace-filter --subtree or --max-depth makes smaller ones",
		    TRACE_MAX_PATH_STEPS, paths->oversized_trees);
	}
	return trace_report_paths(
	    table, paths, choose_paths(paths, stat->limit, trace_table_is_readable(table), diag));
}

int
cli_stat_write(struct cli_stat *stat, struct trace_table *table, struct trace_diagnostics *diag)
{
	if (stat->stats != NULL)
		return write_stats(stat, table, diag);
	if (stat->busy != NULL)
		return write_busy(stat, table, diag);
	if (stat->paths != NULL)
		return write_paths(stat, table, diag);
	return trace_report_census(table, &stat->census);
}

int64_t
cli_stat_row_count(const struct cli_stat *stat)
{
	if (stat->busy != NULL)
		return (int64_t)stat->busy->keys.rows.count;
	return stat->report == NULL ? (int64_t)stat->stats->keys.rows.count : 0;
}

void
cli_stat_free(struct cli_stat *stat)
{
	trace_stats_free(stat->stats);
	trace_busy_free(stat->busy);
	trace_paths_free(stat->paths);
	trace_census_free(&stat->census);
}
