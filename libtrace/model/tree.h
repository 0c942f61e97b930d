/*
 * A call tree in memory, and its form as node events. Frames are told apart by name alone. A
 * node event's stack is its path, and its category is what the tree measures.
 */
#ifndef TRACE_MODEL_TREE_H
#define TRACE_MODEL_TREE_H

#include "base/map.h"
#include "model/batch.h"
#include "model/tree_lines.h"
#include "model/unit.h"

/* What a tree of slices measures, and one of samples that name no event. */
#define TRACE_TREE_OF_SLICES "slices"
#define TRACE_TREE_OF_SAMPLES "samples"

enum trace_weight { TRACE_COST, TRACE_COUNT, TRACE_WEIGHTS };

/* Nodes are indexes, and a parent's is lower than its children's. As a link, the top means none. */
enum { TRACE_TREE_TOP = 0 };

struct trace_node {
	int64_t self[TRACE_WEIGHTS];
	uint32_t parent;
	uint32_t name;   /* an index into the tree's names */
	uint32_t depth;  /* 0 for the top, which is no frame and is called "all" */
	uint32_t eldest; /* the child that was added first; the tree's table has the others */

	/* Set by trace_tree_arrange(). */
	uint32_t first_child, next_sibling;
	int64_t total[TRACE_WEIGHTS];
};

struct trace_tree {
	TRACE_ARRAY(struct trace_node) nodes;
	TRACE_ARRAY(const struct trace_text *) names; /* each once */
	const struct trace_text *measure; /* the sampled event, or one of the above, or NULL */
	bool is_inverted;                 /* callees are above their callers */
	struct trace_tree_lines lines;

	struct trace_arena *arena;
	struct trace_map name_indexes, younger_children, stack_ends;
	TRACE_ARRAY(struct trace_map_slot)
	path; /* stack hashes and nodes, down to the last one read */
	TRACE_ARRAY(const struct trace_stack *) new_frames;
};

struct trace_tree *trace_tree_new(void);
void trace_tree_free(struct trace_tree *tree); /* accepts NULL */

static inline struct trace_str
trace_tree_name(const struct trace_tree *tree, uint32_t node)
{
	return trace_text_str(tree->names.items[tree->nodes.items[node].name]);
}

/* For a walk over a settled tree, which meets the names in their order: loads a later one. */
static inline void
trace_tree_prefetch_name(const struct trace_tree *tree, size_t name)
{
	enum { AHEAD = 16 };

	if (name + AHEAD < tree->names.count) {
		__builtin_prefetch(tree->names.items[name + AHEAD]);
		__builtin_prefetch(tree->names.items[name + AHEAD]->bytes + 32);
	}
}

static inline bool
trace_node_ends_stacks(const struct trace_node *node)
{
	return node->self[TRACE_COST] > 0 || node->self[TRACE_COUNT] > 0;
}

/* These three add what is missing, which moves the nodes. A name must be valid UTF-8. */
uint32_t trace_tree_intern(struct trace_tree *tree, struct trace_str name);
uint32_t trace_tree_child(struct trace_tree *tree, uint32_t parent, uint32_t name);
uint32_t trace_tree_descend(struct trace_tree *tree, uint32_t from, const struct trace_stack *);

/* Descends from the top. It is quicker than that call for stacks that come in preorder. */
uint32_t trace_tree_descend_in_preorder(struct trace_tree *tree, const struct trace_stack *stack);

enum { TRACE_TREE_AHEAD = 8 };

/*
 * For a loop that descends by the stack of each event: starts loading, in three steps, what later
 * ones will need. From is where the one that lies TRACE_TREE_AHEAD further on starts.
 */
void trace_tree_prefetch(
    const struct trace_tree *tree, uint32_t from, const struct trace_batch *batch, size_t index);

/* Adds to a node's own weights; what is negative or absent counts as 0. */
static inline void
trace_tree_weigh(struct trace_tree *tree, uint32_t node, int64_t cost, int64_t count)
{
	int64_t *self = tree->nodes.items[node].self;

	self[TRACE_COST] = trace_add_clamped(self[TRACE_COST], TRACE_MAX(cost, 0));
	self[TRACE_COUNT] = trace_add_clamped(self[TRACE_COUNT], TRACE_MAX(count, 0));
}

/* Writes a name's replacement to out, which is empty. */
typedef void trace_renamer(void *context, struct trace_str name, struct trace_buf *out);

/*
 * Gives tree a node for each node of other, under its new name if rename is not NULL, and adds
 * no weight. The result, which the caller frees, leads from the indexes of other to those of tree.
 */
uint32_t *trace_tree_graft(
    struct trace_tree *tree, const struct trace_tree *other, trace_renamer *rename, void *context);

/* The same, and adds the weights and the lines. */
void trace_tree_merge(struct trace_tree *, const struct trace_tree *other, trace_renamer *, void *);

/* A new tree in which siblings that get the same name are one. */
struct trace_tree *trace_tree_renamed(const struct trace_tree *, trace_renamer *, void *context);

/* Sums the totals, and links each node's children that have any: by weight, then by name. */
void trace_tree_arrange(struct trace_tree *tree, enum trace_weight weight);

/*
 * Arranges it by cost, drops what has no weight, and numbers the nodes and the names in preorder,
 * so that equal trees are equal in every index. Add nothing afterwards.
 */
void trace_tree_settle(struct trace_tree *tree);

/* What follows a node of an arranged tree in preorder. */
uint32_t trace_tree_next(const struct trace_tree *tree, uint32_t node);

bool trace_tree_is_of_slices(const struct trace_tree *tree);
enum trace_unit trace_tree_cost_unit(const struct trace_tree *tree);

#endif
