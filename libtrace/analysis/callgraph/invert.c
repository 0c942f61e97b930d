#include "analysis/callgraph/invert.h"

/* Reversed stacks share little, so the work is the sum of their depths, and so can the size be. */
enum { MAX_FRAMES = 500000000, MAX_NODES = 16000000 };

static void
add_reversed(struct trace_tree *inverted, const struct trace_tree *tree, uint32_t leaf)
{
	const struct trace_node *nodes = tree->nodes.items;
	uint32_t end = TRACE_TREE_TOP;

	for (uint32_t at = leaf; at != TRACE_TREE_TOP; at = nodes[at].parent)
		end = trace_tree_child(inverted, end, nodes[at].name);
	trace_tree_weigh(
	    inverted, end, nodes[leaf].self[TRACE_COST], nodes[leaf].self[TRACE_COUNT]);
}

static struct trace_tree *
refuse(struct trace_tree *inverted, struct trace_diagnostics *diag)
{
	trace_tree_free(inverted);
	trace_fail(diag,
	    "too large to invert (the limits are %d frames in distinct stacks, and %d nodes); "
	    "select less, or invert in the page that trace-fmt --html writes",
	    MAX_FRAMES, MAX_NODES);
	return NULL;
}

struct trace_tree *
trace_tree_inverted(const struct trace_tree *tree, struct trace_diagnostics *diag)
{
	struct trace_tree *inverted = trace_tree_new();
	uint64_t frames = 0;

	for (size_t i = 1; i < tree->nodes.count; i++)
		frames +=
		    trace_node_ends_stacks(&tree->nodes.items[i]) ? tree->nodes.items[i].depth : 0;
	if (frames > MAX_FRAMES)
		return refuse(inverted, diag);
	inverted->measure = trace_text_copy(inverted->arena, tree->measure);
	/* In the same order, so that a name has the same index in both. */
	for (size_t i = 0; i < tree->names.count; i++)
		trace_tree_intern(inverted, trace_text_str(tree->names.items[i]));
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		if (trace_node_ends_stacks(&tree->nodes.items[i]))
			add_reversed(inverted, tree, i);
		if (inverted->nodes.count > MAX_NODES)
			return refuse(inverted, diag);
	}
	return inverted;
}
