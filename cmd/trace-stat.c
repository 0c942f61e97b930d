#include <inttypes.h>

#include "analysis/stat/aggregator.h"
#include "analysis/stat/budget.h"
#include "common/gate.h"
#include "common/stat_options.h"
#include "common/table_options.h"
#include "report/stat_tables.h"

struct budgets {
	struct trace_budget *items;
	size_t count, capacity;
};

struct config {
	struct trace_stats_opts stats;
	struct trace_table_opts table;
	const char *report, *columns, *sort, *overlap;
	struct budgets budgets;
	size_t limit; /* -n, for reports in which it does not count rows */
};

static void
add_budget(const struct cli_option *option, const char *text, void *target)
{
	struct budgets *budgets = target;
	struct trace_diagnostics diag = { 0 };

	if (trace_budget_parse(TRACE_PUSH(*budgets), text, &diag) < 0)
		cli_usage("--%s: %s", option->name, diag.error);
}

/* A typo is reported before a long input is read. */
static void
set_columns(const struct cli_option *option, const char *text, void *target)
{
	struct trace_metrics metrics = { 0 };
	struct trace_diagnostics diag = { 0 };
	int result = trace_metrics_parse(&metrics, text, &diag);

	free(metrics.items);
	if (result < 0)
		cli_usage("--%s: %s", option->name, diag.error);
	cli_set_text(option, text, target);
}

static void
set_interval(const struct cli_option *option, const char *text, void *target)
{
	cli_set_duration(option, text, target);
	if (*(int64_t *)target == 0)
		cli_usage("--%s: a period must have a length, such as 100ms", option->name);
}

#define OPTION(name, value, setter, member, help) \
	CLI_OPTION(name, 0, value, setter, struct config, member, help)

static const struct cli_option options[] = {
	CLI_GROUP(cli_stats_options, struct config, stats),
	OPTION(
	    "columns", "LIST", set_columns, columns, "show these metrics, such as count,cpu,p99.9"),
	OPTION("interval", "TIME", set_interval, stats.interval_ns,
	    "a row for each period of this length"),
	OPTION("sort", "COLUMN", cli_set_text, sort, "order the rows by this (default: total)"),
	CLI_GROUP(cli_table_options, struct config, table),
	OPTION("fail-if", "BUDGET", add_budget, budgets,
	    "exit 1 if a row is over this, such as 'p99>5ms'"),
	OPTION("histogram", NULL, cli_set_choice, report, "draw the durations of each key"),
	OPTION("busy", NULL, cli_set_choice, report, "give the busy and idle time of each key"),
	OPTION("overlap", "GLOB", cli_set_text, overlap,
	    "the busy time that others of this name, or FIELD=GLOB, cover"),
	OPTION(
	    "paths", NULL, cli_set_choice, report, "group call trees by shape, and time each step"),
	OPTION("info", NULL, cli_set_choice, report, "describe the trace"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-stat",
	.operands = "[FILE...]",
	.summary =
	    "Tells where the time went: a row of counts, totals and percentiles for each name.\n"
	    "What --json writes can be read and merged again.",
	.options = options,
	.examples =
	    "trace-stat -n 20 --sort self trace.json\n"
	    "trace-filter --name 'Instantiate*' build/ | trace-stat --by args.detail --simplify\n"
	    "trace-filter --name request run.trace | trace-stat --fail-if 'p99>5ms'\n"
	    "trace-filter --name request run.trace | trace-stat --interval 1s --columns p99,count\n"
	    "trace-filter --where 'gpu=*' rank*.json | trace-stat --by rank,gpu --overlap gpu=compute",
};

static bool
is_report(const struct config *config, const char *name)
{
	return config->report != NULL && strcmp(config->report, name) == 0;
}

static void
check_options(struct config *config)
{
	if (config->overlap != NULL && config->report == NULL)
		config->report = "busy";

	bool has_stats = config->report == NULL || is_report(config, "histogram");
	bool has_keys = has_stats || is_report(config, "busy");
	const struct trace_stats_opts *stats = &config->stats;

	if (config->overlap != NULL && !is_report(config, "busy"))
		cli_usage("--overlap goes with --busy, not with --%s", config->report);
	if (!has_stats && (config->budgets.count > 0 || stats->event != NULL))
		cli_usage("--fail-if and --event do not apply to --%s", config->report);
	if (!has_keys && (stats->keys.by != NULL || stats->type != NULL || config->sort != NULL))
		cli_usage("--by, --type and --sort do not apply to --%s", config->report);
	if (!has_keys && stats->interval_ns > 0)
		cli_usage("--interval does not apply to --%s", config->report);
	if (config->columns != NULL && config->report != NULL)
		cli_usage("--columns does not apply to --%s", config->report);
	config->limit = config->table.is_limited ? (size_t)config->table.max_rows : SIZE_MAX;
	if (is_report(config, "histogram") || is_report(config, "paths"))
		config->table.is_limited = false;
}

static int
run(struct cli *cli, unsigned needs, struct trace_stage *sink)
{
	struct trace_chain *chain = cli_chain(cli);

	trace_chain_require(chain, needs);
	trace_chain_add(chain, sink);

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	return result;
}

static int
check_budgets(struct cli *cli, const struct budgets *budgets, struct trace_stats *stats)
{
	struct cli_gate gate = { .cli = cli };
	int result = 0;

	for (size_t i = 0; i < budgets->count && result == 0; i++)
		result = trace_budget_check(
		    &budgets->items[i], stats, cli_gate_report, &gate, &cli->diag);
	cli_gate_close(&gate);
	return result;
}

static int
report_stats(struct cli *cli, const struct config *config, struct trace_table *table)
{
	struct trace_diagnostics *diag = &cli->diag;
	struct trace_stats *stats = trace_stats_new(&config->stats, diag);
	const struct trace_metric durations = { TRACE_METRIC_PERCENTILE, .name = "durations" };
	bool draws = is_report(config, "histogram");
	int result = -1;

	if (stats != NULL && run(cli, 0, trace_aggregator_new(stats)) == 0 &&
	    trace_stats_sort(stats, config->sort, diag) == 0 &&
	    (!draws || trace_stats_require(stats, &durations, diag) == 0) &&
	    check_budgets(cli, &config->budgets, stats) == 0) {
		trace_stats_tell_left_out(stats, diag);
		if (stats->keys.rows.count == 0)
			trace_note(
			    diag, "there is nothing to count; --info tells what the input holds");
		if (trace_diagnostics_is_damaged(diag))
			trace_table_add_member(table, "damaged", TRACE_STR("true"));
		result = draws ? trace_report_histograms(table, stats, config->limit)
			       : trace_report_stats(table, stats, config->columns, diag);
	}
	trace_stats_free(stats);
	return result;
}

static int
report_busy(struct cli *cli, const struct config *config, struct trace_table *table)
{
	struct trace_diagnostics *diag = &cli->diag;
	struct trace_busy *busy =
	    trace_busy_new(&config->stats, config->overlap, cli->inputs.same_host, diag);
	int result = busy != NULL ? run(cli, TRACE_NEED_SLICED, trace_busy_sink(busy)) : -1;

	if (result == 0 && busy->keys.rows.count == 0)
		trace_note(diag, "there are no %s events; --type picks others",
		    trace_type_names[busy->type]);
	else if (result == 0 && config->overlap != NULL && !busy->has_match)
		trace_note(diag, "no slice matches --overlap '%s'", config->overlap);
	if (result == 0)
		result = trace_report_busy(table, busy, config->sort, diag);
	trace_busy_free(busy);
	return result;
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
report_paths(struct cli *cli, const struct config *config, struct trace_table *table)
{
	struct trace_diagnostics *diag = &cli->diag;
	struct trace_paths *paths = trace_paths_new(&config->stats.keys.naming, diag);
	int result = paths != NULL ? run(cli, 0, trace_paths_sink(paths)) : -1;

	if (result == 0) {
		if (paths->trees == 0)
			trace_note(diag,
			    "there are no whole trees of slices; --info tells what the input holds");
		if (paths->unfinished_trees > 0)
			trace_note(diag, "unfinished call trees are left out: %" PRId64,
			    paths->unfinished_trees);
		if (paths->oversized_trees > 0) {
			trace_note(diag,
			    "call trees of over %d steps are left out: %" PRId64
			    "; trace-filter --subtree or --max-depth makes smaller ones",
			    TRACE_MAX_PATH_STEPS, paths->oversized_trees);
		}
		result = trace_report_paths(table, paths,
		    choose_paths(paths, config->limit, trace_table_is_readable(table), diag));
	}
	trace_paths_free(paths);
	return result;
}

static int
report_info(struct cli *cli, struct trace_table *table)
{
	struct trace_census census = { 0 };
	int result = run(cli, 0, trace_census_sink(&census));

	if (result == 0)
		result = trace_report_census(table, &census);
	trace_census_free(&census);
	return result;
}

int
main(int argc, char *argv[])
{
	struct config config = { .stats.adopts_interval = true };
	struct cli cli;
	int result;

	cli_start(&cli, &tool, &config, argc, argv);
	check_options(&config);

	struct trace_table *table = trace_table_new(&config.table, cli_output(&cli));

	/* Only these two set the inputs side by side in time. */
	cli.inputs.inputs_apart = !is_report(&config, "busy") && !is_report(&config, "info");
	cli.inputs.keeps_pids = cli.inputs.inputs_apart;
	if (is_report(&config, "busy"))
		result = report_busy(&cli, &config, table);
	else if (is_report(&config, "paths"))
		result = report_paths(&cli, &config, table);
	else if (is_report(&config, "info"))
		result = report_info(&cli, table);
	else
		result = report_stats(&cli, &config, table);
	trace_table_free(table);
	free(config.budgets.items);
	return cli_finish(&cli, result);
}
