/* The order of a call tree's nodes: the heaviest child first. */
#include "base/limits.h"
#include "base/radix.h"
#include "model/tree.h"

/* All the nodes that have any weight, but the top: by their parents' indexes, then as shown. */
struct children {
	struct trace_ranked *items;
	size_t count;
};

static void
sum_totals(struct trace_tree *tree)
{
	struct trace_node *nodes = tree->nodes.items;

	for (size_t i = 0; i < tree->nodes.count; i++)
		memcpy(nodes[i].total, nodes[i].self, sizeof(nodes[i].total));
	for (size_t i = tree->nodes.count - 1; i > 0; i--) {
		int64_t *above = nodes[nodes[i].parent].total;

		for (int weight = 0; weight < TRACE_WEIGHTS; weight++)
			above[weight] = trace_add_clamped(above[weight], nodes[i].total[weight]);
	}
}

static bool
has_weight(const struct trace_node *node)
{
	return (node->total[TRACE_COST] | node->total[TRACE_COUNT]) != 0;
}

static struct trace_str
name_of(const void *tree, const struct trace_ranked *node)
{
	return trace_tree_name(tree, (uint32_t)node->index);
}

static void
sort_siblings(const struct trace_tree *tree, struct trace_ranked *nodes, size_t count,
    enum trace_weight weight)
{
	for (size_t i = 0; i < count; i++)
		nodes[i].rank = trace_rank_falling(tree->nodes.items[nodes[i].index].total[weight]);
	trace_radix_sort(nodes, count);
	for (size_t at = 0, ties; at < count; at += ties) {
		ties = trace_count_ties(nodes + at, count - at);
		trace_radix_sort_texts(nodes + at, ties, name_of, tree);
	}
}

/* The caller frees the items. */
static struct children
arrange(struct trace_tree *tree, enum trace_weight weight)
{
	struct trace_node *nodes = tree->nodes.items;
	struct trace_ranked *items = trace_realloc(NULL, tree->nodes.count, sizeof(*items));
	size_t count = 0;

	sum_totals(tree);
	for (size_t i = 0; i < tree->nodes.count; i++) {
		nodes[i].first_child = TRACE_TREE_TOP;
		if (i != TRACE_TREE_TOP && has_weight(&nodes[i]))
			items[count++] = (struct trace_ranked){ nodes[i].parent, .index = i };
	}
	trace_radix_sort(items, count);
	for (size_t at = 0, siblings; at < count; at += siblings) {
		siblings = trace_count_ties(items + at, count - at);
		if (siblings > 1)
			sort_siblings(tree, items + at, siblings, weight);
	}
	for (size_t i = count; i-- > 0;) {
		struct trace_node *child = &nodes[items[i].index];

		child->next_sibling = nodes[child->parent].first_child;
		nodes[child->parent].first_child = (uint32_t)items[i].index;
	}
	return (struct children){ items, count };
}

void
trace_tree_arrange(struct trace_tree *tree, enum trace_weight weight)
{
	free(arrange(tree, weight).items);
}

/* Root frames can make a path deeper than a stream allows. Its last frame takes what lies below. */
static void
cut_deep_paths(struct trace_tree *tree)
{
	for (size_t i = tree->nodes.count; i-- > 0;) {
		struct trace_node *node = &tree->nodes.items[i];

		if (node->depth > TRACE_MAX_DEPTH)
			trace_tree_weigh(
			    tree, node->parent, node->self[TRACE_COST], node->self[TRACE_COUNT]);
		if (node->depth > TRACE_MAX_DEPTH || i == TRACE_TREE_TOP)
			memset(node->self, 0, sizeof(node->self));
	}
}

/* Gives each node's place in preorder. Following the links would wait for memory at every step. */
static uint32_t *
find_places(const struct trace_tree *tree, struct children children)
{
	const struct trace_node *nodes = tree->nodes.items;
	uint32_t *below = trace_alloc_zeroed(tree->nodes.count, sizeof(*below));
	uint32_t *places = trace_alloc_zeroed(tree->nodes.count, sizeof(*places));

	for (size_t i = tree->nodes.count - 1; i > 0; i--) {
		if (has_weight(&nodes[i]))
			below[nodes[i].parent] += below[i] + 1;
	}
	for (uint32_t i = 0, parent = TRACE_TREE_TOP, last = 0; i < children.count; i++) {
		size_t child = children.items[i].index;

		if (nodes[child].parent != parent) {
			parent = nodes[child].parent;
			last = places[parent];
		}
		places[child] = last + 1;
		last += below[child] + 1;
	}
	free(below);
	return places;
}

static void
renumber_nodes(struct trace_tree *tree, const uint32_t *places, size_t count)
{
	struct trace_node *nodes = trace_realloc(NULL, count, sizeof(*nodes));

	for (size_t i = 0; i < tree->nodes.count; i++) {
		struct trace_node *node = &nodes[places[i]];

		if (i != TRACE_TREE_TOP && places[i] == 0)
			continue;
		*node = tree->nodes.items[i];
		node->parent = places[node->parent];
		node->first_child = places[node->first_child];
		node->next_sibling = places[node->next_sibling];
	}
	free(tree->nodes.items);
	tree->nodes.items = nodes;
	tree->nodes.count = tree->nodes.capacity = count;
}

static void
renumber_names(struct trace_tree *tree)
{
	uint32_t *numbers = trace_alloc_zeroed(tree->names.count, sizeof(*numbers)); /* from 1 */
	const struct trace_text **former = tree->names.items;

	tree->names.items = trace_realloc(NULL, tree->names.count, sizeof(*former));
	tree->names.capacity = tree->names.count;
	tree->names.count = 0;
	for (size_t i = 0; i < tree->nodes.count; i++) {
		uint32_t *name = &tree->nodes.items[i].name;

		if (numbers[*name] == 0) {
			*TRACE_PUSH(tree->names) = former[*name];
			numbers[*name] = (uint32_t)tree->names.count;
		}
		*name = numbers[*name] - 1;
	}
	free((void *)former);
	free(numbers);
}

void
trace_tree_settle(struct trace_tree *tree)
{
	trace_map_free(&tree->name_indexes);
	trace_map_free(&tree->younger_children);
	trace_map_free(&tree->stack_ends);
	cut_deep_paths(tree);

	struct children children = arrange(tree, TRACE_COST);
	uint32_t *places = find_places(tree, children);

	free(children.items);
	renumber_nodes(tree, places, children.count + 1);
	trace_tree_lines_renumber(&tree->lines, places);
	free(places);
	renumber_names(tree);
	if (children.count == 0)
		tree->measure = NULL;
}

uint32_t
trace_tree_next(const struct trace_tree *tree, uint32_t node)
{
	const struct trace_node *nodes = tree->nodes.items;

	if (nodes[node].first_child != TRACE_TREE_TOP)
		return nodes[node].first_child;
	while (node != TRACE_TREE_TOP && nodes[node].next_sibling == TRACE_TREE_TOP)
		node = nodes[node].parent;
	return nodes[node].next_sibling;
}
