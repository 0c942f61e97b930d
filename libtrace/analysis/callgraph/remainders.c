#include "analysis/callgraph/remainders.h"

/* A parent has a lower index than its children, so going backwards finishes those first. */
void
trace_tree_add_remainders(struct trace_tree *tree)
{
	size_t count = tree->nodes.count;
	int64_t(*below)[TRACE_WEIGHTS] = trace_alloc_zeroed(count, sizeof(*below));

	for (uint32_t index = (uint32_t)count - 1; index != TRACE_TREE_TOP; index--) {
		struct trace_node node = tree->nodes.items[index];
		int64_t missing[TRACE_WEIGHTS];

		for (enum trace_weight weight = 0; weight < TRACE_WEIGHTS; weight++) {
			int64_t sum = trace_add_clamped(node.self[weight], below[index][weight]);

			missing[weight] = TRACE_MAX(node.total[weight] - sum, 0);
			below[node.parent][weight] =
			    trace_add_clamped(below[node.parent][weight], sum + missing[weight]);
		}
		if (missing[TRACE_COST] == 0 && missing[TRACE_COUNT] == 0)
			continue;

		uint32_t name = trace_tree_intern(tree, TRACE_STR(TRACE_FRAME_FILTERED));

		trace_tree_weigh(tree, trace_tree_child(tree, index, name), missing[TRACE_COST],
		    missing[TRACE_COUNT]);
	}
	free(below);
}
