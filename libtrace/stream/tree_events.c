/* A call tree to node events, and back. */
#include "base/limits.h"
#include "stream/tree.h"

struct node_maker {
	const struct trace_tree *tree;
	const struct trace_label **labels;            /* by name, once they are made */
	TRACE_ARRAY(const struct trace_stack *) path; /* by depth, to the last node */
	struct trace_event blank;
};

static const struct trace_stack *
make_stack(struct node_maker *maker, const struct trace_node *node)
{
	const struct trace_tree *tree = maker->tree;
	const struct trace_label **label = &maker->labels[node->name];

	if (*label == NULL) {
		*label = trace_label_new(tree->store,
		    &(struct trace_label){
			.name = tree->names.items[node->name], .cat = tree->measure });
	}
	maker->path.count = node->depth;

	const struct trace_stack *parent = maker->path.items[node->depth - 1];

	return *TRACE_PUSH(maker->path) = trace_stack_new(tree->store, parent, *label);
}

/* Gives the node to add next. Root frames can make a path deeper than a stream allows. */
static uint32_t
add_node(struct node_maker *maker, uint32_t index, struct trace_batch *batch)
{
	const struct trace_node *node = &maker->tree->nodes.items[index];
	bool is_deepest = node->depth == TRACE_MAX_DEPTH;
	const int64_t *self = is_deepest ? node->total : node->self;
	struct trace_event *event = trace_batch_add(batch, &maker->blank);

	event->stack = make_stack(maker, node);
	event->label = event->stack->label;
	event->depth = (int32_t)event->stack->depth;
	event->dur = node->total[TRACE_COST];
	event->count = node->total[TRACE_COUNT];
	event->self = self[TRACE_COST];
	event->self_count = self[TRACE_COUNT];
	return is_deepest ? trace_tree_skip(maker->tree, index)
			  : trace_tree_next(maker->tree, index);
}

int
trace_tree_pass(struct trace_tree *tree, struct trace_stage *stage)
{
	struct node_maker maker = { .tree = tree,
		.labels = trace_alloc_zeroed(tree->names.count, sizeof(*maker.labels)),
		.blank = *trace_blank_event() };
	const struct trace_text *no_id = trace_text_new(tree->store, TRACE_SPAN("-1"));
	int result = 0;

	maker.blank.type = TRACE_TYPE_NODE;
	maker.blank.ts = 0;
	maker.blank.track = trace_track_new(
	    tree->store, &(struct trace_track){ .pid = no_id, .tid = no_id, .cpu = -1 });
	*TRACE_PUSH(maker.path) = NULL;
	/* Make room for the tree that the next stage may build. */
	trace_map_free(&tree->children);
	trace_map_free(&tree->stack_ends);
	trace_tree_arrange(tree, TRACE_COST);
	for (uint32_t node = trace_tree_next(tree, TRACE_TREE_TOP); node != 0 && result == 0;) {
		struct trace_batch *batch = trace_batch_new(TRACE_BATCH_EVENTS);

		trace_store_keep(batch->store, tree->store);
		while (node != TRACE_TREE_TOP && batch->count < TRACE_BATCH_EVENTS)
			node = add_node(&maker, node, batch);
		result = trace_stage_pass(stage, batch);
	}
	free(maker.labels);
	free(maker.path.items);
	return result;
}

void
trace_tree_add_node(struct trace_tree *tree, const struct trace_event *node)
{
	if (tree->measure == NULL)
		tree->measure = trace_text_copy(tree->store, node->label->cat);
	trace_tree_weigh(tree, trace_tree_descend(tree, TRACE_TREE_TOP, node->stack), node->self,
	    node->self_count);
}

void
trace_tree_take(struct trace_tree *tree, struct trace_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->events[i].type == TRACE_TYPE_NODE)
			trace_tree_add_node(tree, &batch->events[i]);
	}
	trace_batch_free(batch);
}

struct collector {
	struct trace_stage stage;
	struct trace_tree *tree;
};

static int
collect(struct trace_stage *stage, struct trace_batch *batch)
{
	trace_tree_take(((struct collector *)stage)->tree, batch);
	return 0;
}

static void
free_collector(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
trace_tree_collector_new(struct trace_tree *tree)
{
	struct collector *collector = TRACE_NEW(struct collector);

	*collector = (struct collector){
		{ .push = collect, .free = free_collector, .needs = TRACE_NEED_TREE }, tree
	};
	return &collector->stage;
}
