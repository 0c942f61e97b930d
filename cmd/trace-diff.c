
#include "analysis/callgraph/callgraph.h"
#include "analysis/stat/aggregator.h"
#include "chain/runs.h"
#include "common/gate.h"
#include "common/stat_options.h"
#include "common/table_options.h"
#include "export/flame/html.h"
#include "report/diff_table.h"
#include "stream/tree_events.h"

struct config {
	struct trace_stats_opts stats;
	struct trace_table_opts table;
	const char *metric, *sort, *root;
	bool has_runs, normalizes;
	struct trace_gate gate;
};

struct run {
	const struct trace_run *input;
	long double whole;
};

struct comparison {
	struct cli *cli;
	struct config *config;
	struct trace_run_list inputs[TRACE_SIDES];
	TRACE_ARRAY(struct run) runs[TRACE_SIDES];
	struct trace_diff diff;
	bool is_html;
	bool is_lost_to_damage;                /* which left a run with nothing to compare */
	struct trace_tree *trees[TRACE_SIDES]; /* of the runs with the median whole */
};

static bool
parse_percent(struct trace_str text, int64_t *millipercent)
{
	return text.len > 1 && text.bytes[--text.len] == '%' &&
	    trace_parse_decimal(trace_str_trim(text), 3, millipercent);
}

static void
set_gate(const struct cli_option *option, const char *text, void *target)
{
	struct trace_gate *gate = target;

	gate->is_set = true;
	if (!parse_percent(trace_str_of(text), &gate->millipercent) || gate->millipercent < 0)
		cli_usage("--%s: \"%s\" is not a percentage; write it as 10%% or 2.5%%",
		    option->name, text);
}

static void
set_min_delta(const struct cli_option *option, const char *text, void *target)
{
	struct trace_min_delta *least = target;
	struct trace_str given = trace_str_of(text);

	least->kind = parse_percent(given, &least->number)            ? TRACE_DELTA_MILLIPERCENT
	    : trace_parse_amount(given, &least->number, &least->unit) ? TRACE_DELTA_AMOUNT
								      : TRACE_DELTA_DEFAULT;
	if (least->kind == TRACE_DELTA_DEFAULT || least->number < 0) {
		cli_usage(
		    "--%s: cannot read \"%s\"; write a time (5ms), a size (64M), a count (100) or a share of the whole (1%%)",
		    option->name, text);
	}
}

#define OPTION(name, value, setter, member, help) \
	CLI_OPTION(name, 0, value, setter, struct config, member, help)

static const struct cli_option options[] = {
	CLI_GROUP(cli_stats_options, struct config, stats),
	OPTION("metric", "METRIC", cli_set_text, metric,
	    "compare this column of trace-stat (default: total)"),
	OPTION("runs", NULL, cli_set_flag, has_runs,
	    "treat each file of a side as a run, and compare medians"),
	OPTION("normalize", NULL, cli_set_flag, normalizes,
	    "compare each row's share of the whole run"),
	OPTION("fail-over", "PERCENT", set_gate, gate, "exit 1 if a row grew by more than this"),
	OPTION("min-delta", "AMOUNT", set_min_delta, gate.min_delta,
	    "ignore smaller growth (default: 1% of the old run)"),
	OPTION("sort", "COLUMN", cli_set_text, sort,
	    "order the rows by this (default: the largest change)"),
	CLI_GROUP(cli_table_options, struct config, table),
	OPTION("html", NULL, cli_set_choice, table.format, "a differential flame graph"),
	OPTION(
	    "root", "FIELDS", cli_set_text, root, "with --html: the root frames (default: none)"),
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
read_run(struct comparison *comparison, const struct trace_run *run, struct trace_stats *stats,
    struct trace_tree *tree)
{
	struct cli *cli = comparison->cli;
	const struct config *config = comparison->config;
	struct trace_callgraph_opts graph = { .root = config->root != NULL ? config->root : "none",
		.choice = config->stats.choice,
		.naming = config->stats.keys.naming };

	cli->inputs.files = run->files.count > 0 ? &run->files : NULL;
	cli->inputs.paths = &run->path;
	cli->inputs.path_count = 1;

	struct trace_chain *chain = cli_chain(cli);

	if (stats != NULL)
		trace_chain_add(chain, trace_aggregator_new(stats));
	if (tree != NULL) {
		trace_chain_require(chain, TRACE_NEED_UPRIGHT);
		trace_chain_add(chain, trace_callgraph_new(&graph, &cli->diag));
		trace_chain_add(chain, trace_tree_collector_new(tree));
	}

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	cli->inputs.paths = NULL;
	return result;
}

static int
list_runs(struct comparison *comparison, enum trace_side side, char *path)
{
	struct trace_run_list *inputs = &comparison->inputs[side];

	if (trace_run_list_fill(
		inputs, path, !comparison->config->has_runs, &comparison->cli->diag) < 0)
		return -1;
	for (size_t i = 0; i < inputs->entries.count; i++)
		*TRACE_PUSH(comparison->runs[side]) =
		    (struct run){ .input = &inputs->entries.items[i] };
	comparison->diff.runs[side] = inputs->entries.count;
	return 0;
}

static int
add_run(
    struct comparison *comparison, enum trace_side side, struct run *run, struct trace_tree *tree)
{
	struct trace_diagnostics *diag = &comparison->cli->diag;
	struct trace_diff *diff = &comparison->diff;
	struct trace_stats_opts opts = comparison->config->stats;

	/* Saved statistics may have decided the key. */
	if (opts.keys.by == NULL)
		opts.keys.by = diff->keys.by;

	struct trace_stats *stats = trace_stats_new(&opts, diag);
	int result = stats != NULL ? read_run(comparison, run->input, stats, tree) : -1;

	if (result == 0 && diff->runs_added[TRACE_SIDE_OLD] == 0)
		trace_stats_tell_left_out(stats, diag);
	if (result == 0) {
		result = trace_diff_add_run(diff, side, stats, run->input->path, diag);
		comparison->is_lost_to_damage = result < 0 && trace_diagnostics_is_damaged(diag);
		run->whole = trace_stats_whole(stats, diff->metric.kind);
	}
	trace_stats_free(stats);
	return result;
}

static int
compare_wholes(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return a->whole != b->whole ? (a->whole > b->whole) - (a->whole < b->whole)
				    : strcmp(a->input->path, b->input->path);
}

/*
 * The flame graph shows the median run, which is read again once it is known. A single run may be
 * a pipe, so its tree is made as it is counted.
 */
static int
add_side(struct comparison *comparison, enum trace_side side)
{
	struct run *runs = comparison->runs[side].items;
	size_t count = comparison->runs[side].count;
	struct trace_tree *tree = comparison->trees[side] =
	    comparison->is_html ? trace_tree_new() : NULL;

	for (size_t i = 0; i < count; i++) {
		if (add_run(comparison, side, &runs[i], count == 1 ? tree : NULL) < 0)
			return -1;
	}
	if (tree == NULL)
		return 0;
	qsort(runs, count, sizeof(*runs), compare_wholes);

	struct run *median = &runs[(count - 1) / 2];

	if (count > 1 && read_run(comparison, median->input, NULL, tree) < 0)
		return -1;
	if (tree->nodes.count > 1)
		return 0;
	return trace_fail(&comparison->cli->diag,
	    "%s: has no stacks to draw; --html needs traces or call trees", median->input->path);
}

static int
write_result(struct comparison *comparison, char *const *paths)
{
	const struct trace_diff *diff = &comparison->diff;
	struct trace_output *output = cli_output(comparison->cli);
	int result;

	if (comparison->is_html) {
		char *title =
		    trace_asprintf("%s → %s", paths[TRACE_SIDE_OLD], paths[TRACE_SIDE_NEW]);
		struct trace_flame_diff flames = { comparison->trees[TRACE_SIDE_OLD],
			comparison->trees[TRACE_SIDE_NEW],
			trace_metric_is_count(diff->metric.kind) ? TRACE_COUNT : TRACE_COST,
			diff->is_normalized, title, &comparison->cli->diag };

		result = trace_write_html_diff(&flames, output);
		free(title);
		return result;
	}

	struct trace_table *table = trace_table_new(&comparison->config->table, output);

	result = trace_report_diff(table, diff, &comparison->config->gate);
	trace_table_free(table);
	return result;
}

static void
report_verdicts(struct comparison *comparison, enum trace_verdict verdict)
{
	const struct trace_diff *diff = &comparison->diff;
	bool is_unsure = verdict == TRACE_VERDICT_UNSURE;
	struct cli_gate gate = { .cli = comparison->cli,
		.only_warns = is_unsure && !comparison->cli->is_strict };
	struct trace_buf reason = { 0 };

	for (size_t i = 0; i < diff->keys.rows.count; i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);

		if (trace_gate_judge(&comparison->config->gate, diff, row) != verdict)
			continue;
		reason.len = 0;
		trace_diff_put_reason(&reason, diff, row);
		trace_buf_printf(
		    &reason, "%s", is_unsure ? "; unsure, as noise could explain that" : "");
		cli_gate_report(&gate, &row->key, reason.bytes);
	}
	cli_gate_close(&gate);
	trace_buf_free(&reason);
}

static int
check_gate(struct comparison *comparison)
{
	struct cli *cli = comparison->cli;

	if (trace_gate_check_unit(&comparison->config->gate, &comparison->diff, &cli->diag) < 0)
		return -1;
	report_verdicts(comparison, TRACE_VERDICT_FAIL);
	report_verdicts(comparison, TRACE_VERDICT_UNSURE);
	return cli->check_failed ? 0 : trace_gate_can_pass(&comparison->diff, &cli->diag);
}

static int
compare(struct comparison *comparison, char *const *paths)
{
	if (list_runs(comparison, TRACE_SIDE_OLD, paths[TRACE_SIDE_OLD]) < 0 ||
	    list_runs(comparison, TRACE_SIDE_NEW, paths[TRACE_SIDE_NEW]) < 0 ||
	    add_side(comparison, TRACE_SIDE_OLD) < 0 || add_side(comparison, TRACE_SIDE_NEW) < 0)
		return -1;
	trace_diff_finish(&comparison->diff);
	if (trace_diff_sort(&comparison->diff, comparison->config->sort, &comparison->cli->diag) <
		0 ||
	    (comparison->config->gate.is_set && check_gate(comparison) < 0))
		return -1;
	return write_result(comparison, paths);
}

int
main(int argc, char *argv[])
{
	struct config config = { 0 };
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);

	char *const *paths = cli.inputs.paths;
	struct comparison comparison = { &cli, &config,
		.diff = { .metric_name = config.metric, .is_normalized = config.normalizes },
		.is_html =
		    config.table.format != NULL && strcmp(config.table.format, "html") == 0 };

	if (cli.inputs.path_count != TRACE_SIDES)
		cli_usage("give two inputs, OLD and NEW; each may be a directory");
	if (strcmp(paths[TRACE_SIDE_OLD], "-") == 0 && strcmp(paths[TRACE_SIDE_NEW], "-") == 0)
		cli_usage("only one side can be standard input");
	if (config.gate.min_delta.kind != TRACE_DELTA_DEFAULT && !config.gate.is_set)
		cli_usage("--min-delta needs --fail-over");
	if (cli.inputs.offsets.count > 0)
		cli_usage("--offset does not apply, since only durations are compared");
	cli.inputs.keeps_pids = cli.inputs.inputs_apart = true;
	comparison.diff.omits_rows = comparison.is_html && !config.gate.is_set;

	int result = compare(&comparison, paths);

	trace_diff_free(&comparison.diff);
	for (enum trace_side side = 0; side < TRACE_SIDES; side++) {
		trace_tree_free(comparison.trees[side]);
		trace_run_list_free(&comparison.inputs[side]);
		free(comparison.runs[side].items);
	}

	int status = cli_finish(&cli, result);

	return comparison.is_lost_to_damage ? CLI_DAMAGED : status;
}
