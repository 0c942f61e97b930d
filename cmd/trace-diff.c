#include <dirent.h>
#include <errno.h>

#include "analysis/callgraph/callgraph.h"
#include "analysis/stat/aggregator.h"
#include "base/file.h"
#include "common/gate.h"
#include "common/stat_options.h"
#include "common/table_options.h"
#include "export/flame/html.h"
#include "report/diff_table.h"
#include "stream/tree_events.h"

/* An amount of the metric, or a share of the old whole. */
struct min_delta {
	enum { DEFAULT, ABSOLUTE, MILLIPERCENT } kind;
	int64_t amount;
	enum trace_unit unit; /* of an absolute amount */
};

struct config {
	struct trace_stats_opts stats;
	struct trace_table_opts table;
	const char *metric, *sort, *root;
	bool has_runs, normalizes;
	struct trace_diff_gate gate;
	struct min_delta min_delta;
};

struct comparison {
	struct cli *cli;
	struct config *config;
	struct trace_diff diff;
	bool is_html;
	bool is_lost_to_damage;                /* which left a run with nothing to compare */
	struct trace_tree *trees[TRACE_SIDES]; /* of the runs with the least whole */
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
	struct trace_diff_gate *gate = target;

	gate->is_set = true;
	if (!parse_percent(trace_str_of(text), &gate->millipercent) || gate->millipercent < 0)
		cli_usage(
		    "--%s: \"%s\" is no percentage; write it as 10%% or 2.5%%", option->name, text);
}

static void
set_min_delta(const struct cli_option *option, const char *text, void *target)
{
	struct min_delta *least = target;
	struct trace_str given = trace_str_of(text);

	least->kind = parse_percent(given, &least->amount)            ? MILLIPERCENT
	    : trace_parse_amount(given, &least->amount, &least->unit) ? ABSOLUTE
								      : DEFAULT;
	if (least->kind == DEFAULT || least->amount < 0) {
		cli_usage(
		    "--%s: cannot read \"%s\"; write a time (5ms), a size (64M), a count (100) or a share of the whole (1%%)",
		    option->name, text);
	}
}

#define OPTION(name, value, setter, member, help) \
	CLI_OPTION(name, 0, value, setter, struct config, member, help)

static const struct cli_option options[] = {
	CLI_GROUP(cli_stats_options, struct config, stats),
	OPTION("metric", "METRIC", cli_set_text, metric, "a column of trace-stat (default: total)"),
	OPTION("runs", NULL, cli_set_flag, has_runs,
	    "each entry of a directory is a run; the least counts"),
	OPTION("normalize", NULL, cli_set_flag, normalizes, "compare shares of the whole"),
	OPTION("fail-over", "PERCENT", set_gate, gate, "exit 1 if a key grew by more than this"),
	OPTION("min-delta", "AMOUNT", set_min_delta, min_delta,
	    "and by more than this (default: 1% of the old whole)"),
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
	    "Tells what got slower: compares two traces, saved statistics or call trees by name,\n"
	    "largest change first.",
	.options = options,
	.examples = "trace-diff --metric self -n 20 before.json after.json\n"
		    "trace-diff --runs --fail-over 10% baseline/ candidate/\n"
		    "trace-diff --normalize --html -o diff.html old.data new.data",
};

static int
read_run(struct comparison *comparison, char *const *path, struct trace_stats *stats,
    struct trace_tree *tree)
{
	struct cli *cli = comparison->cli;
	const struct config *config = comparison->config;
	struct trace_callgraph_opts graph = { .root = config->root != NULL ? config->root : "none",
		.event = config->stats.event,
		.naming = config->stats.keys.naming };

	cli->inputs.paths = path;
	cli->inputs.path_count = 1;

	struct trace_chain *chain = cli_chain(cli);

	trace_chain_add(chain, trace_aggregator_new(stats));
	if (tree != NULL) {
		trace_chain_add(chain, trace_callgraph_new(&graph, &cli->diag));
		trace_chain_add(chain, trace_tree_collector_new(tree));
	}

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	cli->inputs.paths = NULL;
	return result;
}

static int
add_run(struct comparison *comparison, enum trace_side side, char *path)
{
	struct trace_diagnostics *diag = &comparison->cli->diag;
	struct trace_diff *diff = &comparison->diff;
	struct trace_stats_opts opts = comparison->config->stats;

	/* Saved statistics may have settled the key. */
	if (opts.keys.by == NULL)
		opts.keys.by = diff->keys.by;

	struct trace_stats *stats = trace_stats_new(&opts, diag);
	struct trace_tree *tree = comparison->is_html ? trace_tree_new() : NULL;
	int result = stats != NULL ? read_run(comparison, &path, stats, tree) : -1;

	if (result == 0 && diff->runs[TRACE_SIDE_OLD] == 0)
		trace_stats_tell_left_out(stats, diag);
	if (result == 0) {
		result = trace_diff_add_run(diff, side, stats, path, diag);
		comparison->is_lost_to_damage = result < 0 && trace_diagnostics_is_damaged(diag);
	}
	if (result == 0 && tree != NULL && tree->nodes.count <= 1)
		result = trace_fail(
		    diag, "%s: has no stacks to draw; --html needs traces or call trees", path);
	if (result == 0 && tree != NULL &&
	    trace_stats_whole(stats, diff->metric) == diff->wholes[side]) {
		trace_tree_free(comparison->trees[side]);
		comparison->trees[side] = tree;
		tree = NULL;
	}
	trace_tree_free(tree);
	trace_stats_free(stats);
	return result;
}

static int
is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int
add_side(struct comparison *comparison, enum trace_side side, char *path)
{
	struct trace_diagnostics *diag = &comparison->cli->diag;
	struct dirent **entries;

	if (!comparison->config->has_runs || strcmp(path, "-") == 0)
		return add_run(comparison, side, path);

	int count = scandir(path, &entries, is_visible, alphasort);

	if (count < 0)
		return errno == ENOTDIR ? add_run(comparison, side, path)
					: trace_fail_errno(diag, "%s", path);

	int result = count > 0 ? 0 : trace_fail(diag, "%s: the directory holds no runs", path);

	for (int i = 0; i < count; i++) {
		char *run = trace_join_path(path, entries[i]->d_name);

		if (result == 0)
			result = add_run(comparison, side, run);
		free(run);
		free(entries[i]);
	}
	free((void *)entries);
	return result;
}

static int
settle_min_delta(
    const struct trace_diff *diff, struct config *config, struct trace_diagnostics *diag)
{
	struct min_delta least = config->min_delta;

	if (least.kind == DEFAULT)
		least = (struct min_delta){ .kind = MILLIPERCENT, .amount = 1000 };

	const char *mismatch = trace_amount_mismatch(least.amount, least.unit, diff->unit);

	if (least.kind == ABSOLUTE && mismatch != NULL)
		return trace_fail(diag, "--min-delta: %s", mismatch);
	config->gate.min_delta = least.amount;
	if (least.kind == MILLIPERCENT) {
		long double share =
		    (long double)diff->wholes[TRACE_SIDE_OLD] * least.amount / 100000;

		config->gate.min_delta = (int64_t)TRACE_MIN(share, INT64_MAX);
	}
	return 0;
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
			trace_metric_is_count(diff->metric) ? TRACE_COUNT : TRACE_COST,
			diff->is_normalized, title };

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
check_gate(struct cli *cli, const struct trace_diff *diff, const struct trace_diff_gate *gate)
{
	struct cli_gate failures = { .cli = cli };

	for (size_t i = 0; i < diff->keys.rows.count && gate->is_set; i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);

		if (trace_diff_fails(diff, row, gate)) {
			trace_diff_put_reason(&failures.reason, diff, row);
			cli_gate_fail(&failures, &row->key);
		}
	}
	cli_gate_close(&failures);
}

static int
compare(struct comparison *comparison, char *const *paths)
{
	struct config *config = comparison->config;
	struct trace_diff *diff = &comparison->diff;
	struct trace_diagnostics *diag = &comparison->cli->diag;

	if (trace_metric_parse(trace_str_of(config->metric), &diff->metric, diag) < 0 ||
	    add_side(comparison, TRACE_SIDE_OLD, paths[TRACE_SIDE_OLD]) < 0 ||
	    add_side(comparison, TRACE_SIDE_NEW, paths[TRACE_SIDE_NEW]) < 0 ||
	    settle_min_delta(diff, config, diag) < 0 ||
	    trace_diff_sort(diff, config->sort, diag) < 0)
		return -1;
	check_gate(comparison->cli, diff, &config->gate);
	return write_result(comparison, paths);
}

int
main(int argc, char *argv[])
{
	struct config config = { .metric = "total" };
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);

	char *const *paths = cli.inputs.paths;
	struct comparison comparison = { &cli, &config, .diff.is_normalized = config.normalizes,
		.is_html =
		    config.table.format != NULL && strcmp(config.table.format, "html") == 0 };

	if (cli.inputs.path_count != TRACE_SIDES)
		cli_usage("give two inputs, OLD and NEW; each may be a directory");
	if (strcmp(paths[TRACE_SIDE_OLD], "-") == 0 && strcmp(paths[TRACE_SIDE_NEW], "-") == 0)
		cli_usage("only one side can be standard input");
	if (config.min_delta.kind != DEFAULT && !config.gate.is_set)
		cli_usage("--min-delta goes with --fail-over");
	if (cli.inputs.offsets.count > 0)
		cli_usage(
		    "--offset does not apply, since no time of one side is set against the other");
	cli.inputs.keeps_pids = cli.inputs.inputs_apart = true;
	comparison.diff.omits_rows = comparison.is_html && !config.gate.is_set;

	int result = compare(&comparison, paths);

	trace_diff_free(&comparison.diff);
	trace_tree_free(comparison.trees[TRACE_SIDE_OLD]);
	trace_tree_free(comparison.trees[TRACE_SIDE_NEW]);

	int status = cli_finish(&cli, result);

	return comparison.is_lost_to_damage ? CLI_DAMAGED : status;
}
