#include "chain/comparison.h"

#include "analysis/stat/aggregator.h"
#include "chain/chain.h"
#include "chain/runs.h"
#include "stream/tree_events.h"

struct reading {
	struct trace_comparison *comparison;
	const struct trace_chain_opts *inputs;
	struct trace_diagnostics *diag;
};

struct run {
	const struct trace_run *input;
	long double whole;
};

/* Fills the statistics and the tree, of which either may be NULL. */
static int
read_run(const struct reading *reading, const struct trace_run *run, struct trace_stats *stats,
    struct trace_tree *tree)
{
	const struct trace_comparison *comparison = reading->comparison;
	struct trace_callgraph_opts graph = { .root = comparison->root != NULL ? comparison->root
									       : "none",
		.choice = comparison->stats.choice,
		.naming = comparison->stats.keys.naming };
	struct trace_chain_opts inputs = *reading->inputs;

	inputs.files = run->files.count > 0 ? &run->files : NULL;
	inputs.paths = &run->path;
	inputs.path_count = 1;
	inputs.keeps_pids = inputs.inputs_apart = true;

	struct trace_chain *chain = trace_chain_new(&inputs, reading->diag);

	if (stats != NULL)
		trace_chain_add(chain, trace_aggregator_new(stats));
	if (tree != NULL) {
		trace_chain_require(chain, TRACE_NEED_UPRIGHT);
		trace_chain_add(chain, trace_callgraph_new(&graph, reading->diag));
		trace_chain_add(chain, trace_tree_collector_new(tree));
	}

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	return result;
}

static int
add_run(
    const struct reading *reading, enum trace_side side, struct run *run, struct trace_tree *tree)
{
	struct trace_diagnostics *diag = reading->diag;
	struct trace_diff *diff = &reading->comparison->diff;
	struct trace_stats_opts opts = reading->comparison->stats;

	/* Saved statistics may have decided the key. */
	if (opts.keys.by == NULL)
		opts.keys.by = diff->keys.by;

	struct trace_stats *stats = trace_stats_new(&opts, diag);
	int result = stats != NULL ? read_run(reading, run->input, stats, tree) : -1;

	if (result == 0 && diff->runs_added[TRACE_SIDE_OLD] == 0)
		trace_stats_tell_left_out(stats, diag);
	if (result == 0) {
		result = trace_diff_add_run(diff, side, stats, run->input->path, diag);
		reading->comparison->is_lost_to_damage =
		    result < 0 && trace_diagnostics_is_damaged(diag);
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
 * The tree is of the median run, which is read again once it is known. A single run may be a pipe,
 * so its tree was made as it was counted.
 */
static int
make_tree(const struct reading *reading, struct run *runs, size_t count, struct trace_tree *tree)
{
	qsort(runs, count, sizeof(*runs), compare_wholes);

	const struct trace_run *median = runs[(count - 1) / 2].input;

	if (count > 1 && read_run(reading, median, NULL, tree) < 0)
		return -1;
	if (tree->nodes.count > 1)
		return 0;
	return trace_fail(reading->diag,
	    "%s: has no stacks to draw; --html needs traces or call trees", median->path);
}

static int
add_side(const struct reading *reading, enum trace_side side, const struct trace_run_list *list)
{
	struct trace_comparison *comparison = reading->comparison;
	size_t count = list->entries.count;
	struct run *runs = trace_alloc_zeroed(count, sizeof(*runs));
	struct trace_tree *tree = comparison->trees[side] =
	    comparison->makes_trees ? trace_tree_new() : NULL;
	int result = 0;

	for (size_t i = 0; i < count && result == 0; i++) {
		runs[i].input = &list->entries.items[i];
		result = add_run(reading, side, &runs[i], count == 1 ? tree : NULL);
	}
	if (result == 0 && tree != NULL)
		result = make_tree(reading, runs, count, tree);
	free(runs);
	return result;
}

int
trace_comparison_read(struct trace_comparison *comparison, const struct trace_chain_opts *inputs,
    struct trace_diagnostics *diag)
{
	struct reading reading = { comparison, inputs, diag };
	struct trace_run_list lists[TRACE_SIDES] = { 0 };
	int result = 0;

	for (enum trace_side side = 0; side < TRACE_SIDES && result == 0; side++) {
		result = trace_run_list_fill(
		    &lists[side], inputs->paths[side], !comparison->has_runs, diag);
		comparison->diff.runs[side] = lists[side].entries.count;
	}
	for (enum trace_side side = 0; side < TRACE_SIDES && result == 0; side++)
		result = add_side(&reading, side, &lists[side]);
	for (enum trace_side side = 0; side < TRACE_SIDES; side++)
		trace_run_list_free(&lists[side]);
	return result == 0 ? trace_diff_finish(&comparison->diff, diag) : -1;
}

void
trace_comparison_free(struct trace_comparison *comparison)
{
	trace_diff_free(&comparison->diff);
	for (enum trace_side side = 0; side < TRACE_SIDES; side++)
		trace_tree_free(comparison->trees[side]);
}
