/* Reads the runs of two sides, each through a chain of its own, and compares them. */
#ifndef TRACE_CHAIN_COMPARISON_H
#define TRACE_CHAIN_COMPARISON_H

#include "analysis/stat/diff.h"
#include "chain/opts.h"
#include "model/tree.h"

/* Set the members of the first group and the options of diff. The rest start as zeros. */
struct trace_comparison {
	struct trace_stats_opts stats;
	bool has_runs; /* each entry of a directory is a run */
	bool makes_trees;
	const char *root; /* of the trees; NULL for none */

	struct trace_diff diff;
	struct trace_tree *trees[TRACE_SIDES]; /* of the runs with the median whole */
	bool is_lost_to_damage;                /* which left a run with nothing to compare */
};

/* The inputs have a path for each side. 0, or -1 after trace_fail(). Free it either way. */
int trace_comparison_read(
    struct trace_comparison *, const struct trace_chain_opts *inputs, struct trace_diagnostics *);
void trace_comparison_free(struct trace_comparison *comparison);

#endif
