#include "chain/comparison.h"
#include "common/gate.h"
#include "common/stat_options.h"
#include "common/table_options.h"
#include "export/flame/html.h"
#include "report/diff_table.h"

struct config {
	struct trace_comparison comparison;
	struct trace_table_opts table;
	const char *sort;
	struct trace_gate gate;
};

#define OPTION(name, value, setter, member, help) \
	CLI_OPTION(name, 0, value, setter, struct config, member, help)

static const struct cli_option options[] = {
	CLI_GROUP(cli_stats_options, struct config, comparison.stats),
	OPTION("metric", "METRIC", cli_set_text, comparison.diff.metric_name,
	    "compare this column of trace-stat (default: total)"),
	OPTION("runs", NULL, cli_set_flag, comparison.has_runs,
	    "treat each file of a side as a run, and compare medians"),
	OPTION("normalize", NULL, cli_set_flag, comparison.diff.is_normalized,
	    "compare each row's share of the whole run"),
	CLI_GROUP(cli_gate_options, struct config, gate),
	OPTION("sort", "COLUMN", cli_set_text, sort,
	    "order the rows by this (default: the largest change)"),
	CLI_GROUP(cli_table_options, struct config, table),
	OPTION("html", NULL, cli_set_choice, table.format, "a differential flame graph"),
	OPTION("root", "FIELDS", cli_set_text, comparison.root,
	    "with --html: the root frames (default: none)"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-diff",
	.operands = "OLD NEW",
	.summary =
	    "Shows what got slower: compares two traces, saved statistics or call trees by name,\n"
	    "largest change first.",
	.options = options,
	.examples = "trace-diff --metric self -n 20 before.json after.json\n"
		    "trace-diff --runs --fail-over 10% baseline/ candidate/\n"
		    "trace-diff --normalize --html -o diff.html old.data new.data",
};

static int
write_flame_graph(struct cli *cli, const struct trace_comparison *comparison)
{
	char *title = trace_asprintf(
	    "%s → %s", cli->inputs.paths[TRACE_SIDE_OLD], cli->inputs.paths[TRACE_SIDE_NEW]);
	struct trace_flame_diff flames = { comparison->trees[TRACE_SIDE_OLD],
		comparison->trees[TRACE_SIDE_NEW],
		trace_metric_is_count(comparison->diff.metric.kind) ? TRACE_COUNT : TRACE_COST,
		comparison->diff.is_normalized, title, &cli->diag };
	int result = trace_write_html_diff(&flames, cli_output(cli));

	free(title);
	return result;
}

static int
compare(struct cli *cli, struct config *config)
{
	struct trace_diff *diff = &config->comparison.diff;

	if (trace_comparison_read(&config->comparison, &cli->inputs, &cli->diag) < 0 ||
	    trace_diff_sort(diff, config->sort, &cli->diag) < 0 ||
	    (config->gate.is_set && cli_gate_judge(cli, &config->gate, diff) < 0))
		return -1;
	if (config->comparison.makes_trees)
		return write_flame_graph(cli, &config->comparison);

	struct trace_table *table = trace_table_new(&config->table, cli_output(cli));
	int result = trace_report_diff(table, diff, &config->gate);

	trace_table_free(table);
	return result;
}

int
main(int argc, char *argv[])
{
	struct config config = { 0 };
	struct trace_comparison *comparison = &config.comparison;
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);

	char *const *paths = cli.inputs.paths;

	if (cli.inputs.path_count != TRACE_SIDES)
		cli_usage("give two inputs, OLD and NEW; each may be a directory");
	if (strcmp(paths[TRACE_SIDE_OLD], "-") == 0 && strcmp(paths[TRACE_SIDE_NEW], "-") == 0)
		cli_usage("only one side can be standard input");
	if (config.gate.min_delta.kind != TRACE_DELTA_DEFAULT && !config.gate.is_set)
		cli_usage("--min-delta goes with --fail-over");
	if (cli.inputs.offsets.count > 0)
		cli_usage(
		    "--offset does not apply, since no time of one side is set against the other");
	comparison->makes_trees =
	    config.table.format != NULL && strcmp(config.table.format, "html") == 0;
	comparison->diff.omits_rows = comparison->makes_trees && !config.gate.is_set;
	cli_warn_of_terminal(&cli);

	int result = compare(&cli, &config);

	trace_comparison_free(comparison);

	int status = cli_finish(&cli, result);

	return comparison->is_lost_to_damage ? CLI_DAMAGED : status;
}
