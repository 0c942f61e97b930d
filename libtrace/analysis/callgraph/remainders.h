/*
 * A tree's totals are sums of self weights, so they would shrink with each slice or node that a
 * filter removed. But what is left still states its whole duration. What that has over the sum
 * becomes a child called TRACE_FRAME_FILTERED.
 */
#ifndef TRACE_ANALYSIS_CALLGRAPH_REMAINDERS_H
#define TRACE_ANALYSIS_CALLGRAPH_REMAINDERS_H

#include "model/tree.h"

/* Until a tree is arranged, the totals of its nodes are free to hold what the input states. */
static inline void
trace_tree_state_total(
    struct trace_tree *tree, uint32_t node, enum trace_weight weight, int64_t amount)
{
	int64_t *total = &tree->nodes.items[node].total[weight];

	*total = trace_add_clamped(*total, TRACE_MAX(amount, 0));
}

void trace_tree_add_remainders(struct trace_tree *tree);

#endif
