#include "model/tree.h"

#include "model/samples.h"

struct trace_tree *
trace_tree_new(void)
{
	struct trace_tree *tree = TRACE_NEW(struct trace_tree);

	tree->arena = trace_arena_new(0);
	*TRACE_PUSH(tree->nodes) =
	    (struct trace_node){ .name = trace_tree_intern(tree, TRACE_STR("all")) };
	return tree;
}

void
trace_tree_free(struct trace_tree *tree)
{
	if (tree == NULL)
		return;
	free(tree->nodes.items);
	free(tree->names.items);
	free(tree->new_frames.items);
	free(tree->path.items);
	trace_tree_lines_free(&tree->lines);
	trace_map_free(&tree->name_indexes);
	trace_map_free(&tree->younger_children);
	trace_map_free(&tree->stack_ends);
	trace_arena_release(tree->arena);
	free(tree);
}

static uint32_t
intern_hashed(struct trace_tree *tree, struct trace_str name, uint64_t hash)
{
	struct trace_map_slot *slot = trace_map_put(&tree->name_indexes, hash);

	if (slot->number == 0) {
		*TRACE_PUSH(tree->names) = trace_text_hashed(tree->arena, name, hash);
		slot->number = tree->names.count;
	}
	return (uint32_t)slot->number - 1;
}

uint32_t
trace_tree_intern(struct trace_tree *tree, struct trace_str name)
{
	if (name.len == 0)
		name = TRACE_STR(TRACE_FRAME_UNNAMED);
	return intern_hashed(tree, name, trace_hash(name));
}

static uint32_t
intern_text(struct trace_tree *tree, const struct trace_text *name)
{
	return name != NULL && name->len > 0 ? intern_hashed(tree, trace_text_str(name), name->hash)
					     : trace_tree_intern(tree, TRACE_NO_STR);
}

static uint32_t
add_node(struct trace_tree *tree, uint32_t parent, uint32_t name)
{
	uint32_t depth = tree->nodes.items[parent].depth + 1;

	if (tree->nodes.count == UINT32_MAX)
		trace_out_of_memory();
	*TRACE_PUSH(tree->nodes) =
	    (struct trace_node){ .parent = parent, .name = name, .depth = depth };
	return (uint32_t)tree->nodes.count - 1;
}

/* Most nodes of a deep tree have one child, so keeping that out of the table keeps it small. */
uint32_t
trace_tree_child(struct trace_tree *tree, uint32_t parent, uint32_t name)
{
	uint32_t eldest = tree->nodes.items[parent].eldest;

	if (eldest == TRACE_TREE_TOP) {
		eldest = add_node(tree, parent, name);
		return tree->nodes.items[parent].eldest = eldest;
	}
	if (tree->nodes.items[eldest].name == name)
		return eldest;

	struct trace_map_slot *slot = trace_map_put(
	    &tree->younger_children, trace_hash_mix(parent, tree->names.items[name]->hash));

	if (slot->number == 0)
		slot->number = add_node(tree, parent, name);
	return (uint32_t)slot->number;
}

static uint64_t
key_of_end(uint32_t from, const struct trace_stack *stack)
{
	return trace_hash_mix(from, stack != NULL ? stack->hash : 0);
}

static inline const struct trace_map_slot *
find_end(const struct trace_tree *tree, uint32_t from, const struct trace_stack *stack)
{
	return stack != NULL ? trace_map_find(&tree->stack_ends, key_of_end(from, stack)) : NULL;
}

/* Goes up the stack to a frame whose node is known, and from there down the tree. */
static __attribute__((noinline)) uint32_t
add_frames(struct trace_tree *tree, uint32_t from, const struct trace_stack *stack)
{
	const struct trace_map_slot *known = NULL;
	size_t former_nodes = tree->nodes.count;

	while (stack != NULL && known == NULL) {
		*TRACE_PUSH(tree->new_frames) = stack;
		stack = stack->parent;
		known = find_end(tree, from, stack);
	}

	uint32_t node = known != NULL ? (uint32_t)known->number : from;

	while (tree->new_frames.count > 0) {
		stack = tree->new_frames.items[--tree->new_frames.count];
		node = trace_tree_child(tree, node, intern_text(tree, stack->label->name));
		if (node < former_nodes)
			trace_map_put(&tree->stack_ends, key_of_end(from, stack))->number = node;
	}
	return node;
}

/* A stack that was seen twice costs one look-up, however deep it is. Many are seen only once. */
uint32_t
trace_tree_descend(struct trace_tree *tree, uint32_t from, const struct trace_stack *stack)
{
	const struct trace_map_slot *known = find_end(tree, from, stack);

	return known != NULL ? (uint32_t)known->number : add_frames(tree, from, stack);
}

uint32_t
trace_tree_descend_in_preorder(struct trace_tree *tree, const struct trace_stack *stack)
{
	if (stack == NULL || stack->depth > tree->path.count ||
	    (stack->depth > 0 && tree->path.items[stack->depth - 1].key != stack->parent->hash))
		return trace_tree_descend(tree, TRACE_TREE_TOP, stack);

	uint64_t parent =
	    stack->depth > 0 ? tree->path.items[stack->depth - 1].number : TRACE_TREE_TOP;
	uint32_t node =
	    trace_tree_child(tree, (uint32_t)parent, intern_text(tree, stack->label->name));

	tree->path.count = stack->depth;
	*TRACE_PUSH(tree->path) = (struct trace_map_slot){ stack->hash, .number = node };
	return node;
}

void
trace_tree_prefetch(
    const struct trace_tree *tree, uint32_t from, const struct trace_batch *batch, size_t index)
{
	enum { SLOT_AHEAD = 2 * TRACE_TREE_AHEAD, STACK_AHEAD = 3 * TRACE_TREE_AHEAD };
	const struct trace_event *event = &batch->events[index];

	if (index + STACK_AHEAD >= batch->count)
		return;
	trace_prefetch_to_read(event);
	__builtin_prefetch(event[STACK_AHEAD].stack);
	__builtin_prefetch(&event[STACK_AHEAD].label->name);
	__builtin_prefetch(event[SLOT_AHEAD].label->name);
	trace_map_prefetch(&tree->stack_ends, key_of_end(from, event[SLOT_AHEAD].stack));
	event += TRACE_TREE_AHEAD;

	const struct trace_map_slot *end = find_end(tree, from, event->stack);

	if (end != NULL) {
		__builtin_prefetch(&tree->nodes.items[end->number]);
		return;
	}

	uint64_t name_hash = trace_text_hash(event->label->name);

	trace_map_prefetch(&tree->name_indexes, name_hash);
	trace_map_prefetch(&tree->younger_children, trace_hash_mix(from, name_hash));
}

uint32_t *
trace_tree_graft(
    struct trace_tree *tree, const struct trace_tree *other, trace_renamer *rename, void *context)
{
	uint32_t *names = trace_alloc_zeroed(other->names.count, sizeof(*names));
	uint32_t *nodes = trace_alloc_zeroed(other->nodes.count, sizeof(*nodes));
	struct trace_buf renamed = { 0 };

	for (size_t i = 0; i < other->names.count; i++) {
		struct trace_str name = trace_text_str(other->names.items[i]);

		if (rename != NULL) {
			renamed.len = 0;
			rename(context, name, &renamed);
			name = trace_buf_str(&renamed);
		}
		names[i] = trace_tree_intern(tree, name);
	}
	for (size_t i = 1; i < other->nodes.count; i++) {
		const struct trace_node *node = &other->nodes.items[i];

		nodes[i] = trace_tree_child(tree, nodes[node->parent], names[node->name]);
	}
	if (tree->measure == NULL)
		tree->measure = trace_text_copy(tree->arena, other->measure);
	trace_buf_free(&renamed);
	free(names);
	return nodes;
}

void
trace_tree_merge(
    struct trace_tree *tree, const struct trace_tree *other, trace_renamer *rename, void *context)
{
	uint32_t *copies = trace_tree_graft(tree, other, rename, context);

	for (size_t i = 0; i < other->nodes.count; i++) {
		const int64_t *self = other->nodes.items[i].self;

		trace_tree_weigh(tree, copies[i], self[TRACE_COST], self[TRACE_COUNT]);
	}
	trace_tree_lines_copy(&tree->lines, tree->arena, &other->lines, copies);
	tree->is_inverted |= other->is_inverted;
	free(copies);
}

struct trace_tree *
trace_tree_renamed(const struct trace_tree *tree, trace_renamer *rename, void *context)
{
	struct trace_tree *copy = trace_tree_new();

	trace_tree_merge(copy, tree, rename, context);
	return copy;
}

bool
trace_tree_is_of_slices(const struct trace_tree *tree)
{
	return trace_str_is(trace_text_str(tree->measure), TRACE_TREE_OF_SLICES);
}

enum trace_unit
trace_tree_cost_unit(const struct trace_tree *tree)
{
	const int64_t *leaf = tree->nodes.items[tree->nodes.count - 1].self;

	if (trace_tree_is_of_slices(tree))
		return TRACE_UNIT_NANOSECONDS;
	return trace_sampled_unit(
	    trace_text_str(tree->measure), leaf[TRACE_COST], leaf[TRACE_COUNT]);
}
