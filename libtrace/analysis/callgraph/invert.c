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
	inverted->is_inverted = !tree->is_inverted;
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

struct uprighter {
	struct trace_stage stage;
	TRACE_ARRAY(struct trace_tree *) trees; /* one for each thing measured */
};

static struct trace_tree *
tree_of(struct uprighter *uprighter, const struct trace_event *node)
{
	for (size_t i = uprighter->trees.count; i-- > 0;) {
		if (trace_text_hash(uprighter->trees.items[i]->measure) ==
		    trace_text_hash(node->label->cat))
			return uprighter->trees.items[i];
	}
	return *TRACE_PUSH(uprighter->trees) = trace_tree_new();
}

static int
take_inverted_nodes(struct trace_stage *stage, struct trace_batch *batch)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		if (TRACE_UNLIKELY(
			event->type == TRACE_TYPE_NODE && event->phase == TRACE_NODE_INVERTED))
			trace_tree_add_node(tree_of((struct uprighter *)stage, event), event);
		else if (kept++ != i)
			batch->events[kept - 1] = *event;
	}
	batch->count = kept;
	return trace_stage_pass(stage, batch);
}

static int
pass_upright_trees(struct trace_stage *stage)
{
	struct uprighter *uprighter = (struct uprighter *)stage;
	int status = 0;

	for (size_t i = 0; i < uprighter->trees.count && status == 0; i++) {
		struct trace_tree *upright =
		    trace_tree_inverted(uprighter->trees.items[i], stage->diag);

		status = upright != NULL ? trace_tree_pass(upright, stage) : -1;
		trace_tree_free(upright);
	}
	return status;
}

static void
free_uprighter(struct trace_stage *stage)
{
	struct uprighter *uprighter = (struct uprighter *)stage;

	for (size_t i = 0; i < uprighter->trees.count; i++)
		trace_tree_free(uprighter->trees.items[i]);
	free((void *)uprighter->trees.items);
	free(uprighter);
}

struct trace_stage *
trace_uprighter_new(void)
{
	struct uprighter *uprighter = TRACE_NEW(struct uprighter);

	uprighter->stage = (struct trace_stage){
		.push = take_inverted_nodes, .finish = pass_upright_trees, .free = free_uprighter
	};
	return &uprighter->stage;
}
