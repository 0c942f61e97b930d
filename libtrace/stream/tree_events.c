/* A call tree to node events, and back. */
#include "stream/tree_events.h"

struct node_maker {
	const struct trace_tree *tree;
	const struct trace_label **labels;            /* by name, once they are made */
	TRACE_ARRAY(const struct trace_stack *) path; /* by depth, to the last node */
	struct trace_event blank;
	size_t next_line;
	struct trace_buf args;
};

static const struct trace_stack *
make_stack(struct node_maker *maker, const struct trace_node *node)
{
	const struct trace_tree *tree = maker->tree;
	const struct trace_label **label = &maker->labels[node->name];

	if (*label == NULL) {
		*label = trace_label_new(tree->arena,
		    &(struct trace_label){
			.name = tree->names.items[node->name], .cat = tree->measure });
	}
	maker->path.count = node->depth;

	const struct trace_stack *parent = maker->path.items[node->depth - 1];

	return *TRACE_PUSH(maker->path) = trace_stack_new(tree->arena, parent, *label);
}

/* NULL if the node has no lines. Nodes must be asked for in their order. */
static const struct trace_text *
args_of_node(struct node_maker *maker, size_t index, struct trace_batch *batch)
{
	const struct trace_tree_lines *lines = &maker->tree->lines;
	size_t first = maker->next_line;

	while (maker->next_line < lines->count && lines->items[maker->next_line].node == index)
		maker->next_line++;
	if (maker->next_line == first)
		return NULL;
	maker->args.len = 0;
	trace_tree_lines_put(&maker->args, lines->items + first, maker->next_line - first);
	return trace_text_new(batch->arena, trace_buf_str(&maker->args));
}

static void
add_node(struct node_maker *maker, size_t index, struct trace_batch *batch)
{
	const struct trace_tree *tree = maker->tree;
	const struct trace_node *node = &tree->nodes.items[index];
	struct trace_event *event = trace_batch_add(batch, &maker->blank);

	trace_tree_prefetch_name(tree, node->name);
	event->stack = make_stack(maker, node);
	event->label = event->stack->label;
	event->depth = (int32_t)event->stack->depth;
	event->dur = node->total[TRACE_COST];
	event->count = node->total[TRACE_COUNT];
	event->self = node->self[TRACE_COST];
	event->self_count = node->self[TRACE_COUNT];
	event->args = args_of_node(maker, index, batch);
}

static int
pass_nodes(const struct trace_tree *tree, struct trace_stage *stage)
{
	struct node_maker maker = { .tree = tree,
		.labels = trace_alloc_zeroed(tree->names.count, sizeof(*maker.labels)),
		.blank = *trace_blank_event() };
	const struct trace_text *no_id = trace_text_new(tree->arena, TRACE_STR("-1"));
	int result = 0;

	maker.blank.type = TRACE_TYPE_NODE;
	maker.blank.phase = tree->is_inverted ? TRACE_NODE_INVERTED : 0;
	maker.blank.ts = 0;
	maker.blank.track = trace_track_new(
	    tree->arena, &(struct trace_track){ .pid = no_id, .tid = no_id, .cpu = -1 });
	*TRACE_PUSH(maker.path) = NULL;
	for (size_t node = 1; node < tree->nodes.count && result == 0;) {
		struct trace_batch *batch = trace_batch_new(TRACE_BATCH_EVENTS);

		trace_arena_keep(batch->arena, tree->arena);
		while (node < tree->nodes.count && batch->count < TRACE_BATCH_EVENTS)
			add_node(&maker, node++, batch);
		result = trace_stage_pass(stage, batch);
	}
	trace_buf_free(&maker.args);
	free(maker.labels);
	free(maker.path.items);
	return result;
}

int
trace_tree_pass(struct trace_tree *tree, struct trace_stage *stage)
{
	trace_tree_settle(tree);
	if ((stage->next->needs & TRACE_NEED_TREE) == 0)
		return pass_nodes(tree, stage);

	struct trace_tree *collected = ((struct trace_tree_collector *)stage->next)->tree;
	struct trace_tree empty = *collected;

	*collected = *tree;
	*tree = empty;
	return 0;
}

void
trace_tree_add_node(struct trace_tree *tree, const struct trace_event *node)
{
	if (tree->measure == NULL)
		tree->measure = trace_text_copy(tree->arena, node->label->cat);
	tree->is_inverted |= node->phase == TRACE_NODE_INVERTED;

	uint32_t index = trace_tree_descend_in_preorder(tree, node->stack);

	trace_tree_weigh(tree, index, node->self, node->self_count);
	if (node->args != NULL)
		trace_tree_lines_read(&tree->lines, tree->arena, index, trace_text_str(node->args));
}

static void
free_collector(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
trace_tree_collector_new(struct trace_tree *tree)
{
	struct trace_tree_collector *collector = TRACE_NEW(struct trace_tree_collector);

	*collector =
	    (struct trace_tree_collector){ { .free = free_collector, .needs = TRACE_NEED_TREE },
		    tree };
	return &collector->stage;
}
