#include "analysis/callgraph/renest.h"

/* A node of a waiting subtree. The top one stands for an open slice, and has no name yet. */
struct call {
	struct call *children, *next;
	int64_t cost, count;
	uint32_t name;
	uint32_t fallback; /* of an open slice: its node under the old names */
};

/* A call on its way under another, or under a node of the tree. */
struct move {
	struct call *call, *parent;
	uint32_t node;
};

struct trace_renester {
	struct trace_map open;     /* by lane and stack */
	struct trace_map children; /* by parent and name */
	TRACE_ARRAY(struct move) moves;
	struct trace_arena *arena;
	struct call *spare;
};

struct trace_renester *
trace_renester_new(void)
{
	struct trace_renester *renester = TRACE_NEW(struct trace_renester);

	renester->arena = trace_arena_new(0);
	return renester;
}

void
trace_renester_free(struct trace_renester *renester)
{
	if (renester == NULL)
		return;
	trace_map_free(&renester->open);
	trace_map_free(&renester->children);
	free(renester->moves.items);
	trace_arena_release(renester->arena);
	free(renester);
}

static struct call *
new_call(struct trace_renester *renester)
{
	struct call *call = renester->spare;

	if (call != NULL)
		renester->spare = call->next;
	else
		call = trace_arena_alloc(renester->arena, sizeof(*call));
	*call = (struct call){ 0 };
	return call;
}

static uint64_t
child_key(const struct call *parent, const struct call *child)
{
	return trace_hash_mix((uintptr_t)parent, child->name);
}

/* Gives up a call, and sends its children on to another or to a node. */
static void
dissolve(struct trace_renester *renester, struct call *call, struct call *parent, uint32_t node)
{
	for (struct call *child = call->children; child != NULL; child = child->next) {
		trace_map_remove(&renester->children, child_key(call, child));
		*TRACE_PUSH(renester->moves) = (struct move){ child, parent, node };
	}
	call->next = renester->spare;
	renester->spare = call;
}

static void
adopt(struct trace_renester *renester, struct call *parent, struct call *call)
{
	struct trace_map_slot *slot = trace_map_put(&renester->children, child_key(parent, call));
	struct call *twin = slot->pointer;

	if (twin == NULL) {
		call->next = parent->children;
		slot->pointer = parent->children = call;
		return;
	}
	twin->cost = trace_add_clamped(twin->cost, call->cost);
	twin->count += call->count;
	dissolve(renester, call, twin, TRACE_TREE_TOP);
}

static void
make_moves(struct trace_renester *renester, struct trace_tree *tree)
{
	while (renester->moves.count > 0) {
		struct move move = renester->moves.items[--renester->moves.count];

		if (move.parent != NULL) {
			adopt(renester, move.parent, move.call);
			continue;
		}

		uint32_t node = trace_tree_child(tree, move.node, move.call->name);

		trace_tree_weigh(tree, node, move.call->cost, move.call->count);
		dissolve(renester, move.call, NULL, node);
	}
}

void
trace_renester_add(struct trace_renester *renester, struct trace_tree *tree, uint32_t root,
    const struct trace_event *slice, struct trace_str name)
{
	const struct trace_stack *above = slice->stack->parent;
	uint64_t key = trace_hash_mix(slice->track->key, slice->stack->hash);
	struct call *call = trace_map_get(&renester->open, key), *parent = NULL;

	if (call != NULL)
		trace_map_remove(&renester->open, key);
	else
		call = new_call(renester);
	call->name = trace_tree_intern(tree, name);
	call->cost = TRACE_MAX(slice->self, 0);
	call->count = 1;
	if (above != NULL) {
		key = trace_hash_mix(slice->track->key, above->hash);
		parent = trace_map_get(&renester->open, key);
		if (parent == NULL) {
			parent = trace_map_put(&renester->open, key)->pointer = new_call(renester);
			parent->fallback = trace_tree_descend(tree, root, above);
		}
	}
	*TRACE_PUSH(renester->moves) = (struct move){ call, parent, root };
	make_moves(renester, tree);
}

void
trace_renester_finish(struct trace_renester *renester, struct trace_tree *tree)
{
	for (struct trace_map_slot *slot = NULL; (slot = trace_map_next(&renester->open, slot));) {
		struct call *open = slot->pointer;

		dissolve(renester, open, NULL, open->fallback);
		make_moves(renester, tree);
	}
	trace_map_clear(&renester->open);
}
