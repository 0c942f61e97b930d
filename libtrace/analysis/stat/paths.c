#include "analysis/stat/paths.h"

#include "analysis/stat/visitor.h"
#include "base/heap.h"
#include "model/ancestry.h"

struct call {
	int64_t id, start, end;
	const struct trace_label *label;
	bool is_important, is_instant;
};

/* The links are indexes. The root has index 0, which otherwise means none. */
struct node {
	struct call call;
	uint32_t parent, first_child, last_child, next_sibling, level;
};

struct tree {
	TRACE_ARRAY(struct node) nodes;
	uint32_t number; /* in the finder's list */
	bool is_unfinished, is_oversized;
};

struct trace_path_finder {
	struct trace_naming *naming;
	struct trace_arena *arena;
	struct trace_map labels, paths_by_shape;

	TRACE_ARRAY(struct tree *) trees, spare_trees;
	struct trace_heap open_trees; /* by the ends of their roots */
	struct trace_map places;      /* a slice of those to its tree's number, above its node's */
	TRACE_ARRAY(const struct node *) preorder;
};

struct trace_paths *
trace_paths_new(const struct trace_naming_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_naming *naming = trace_naming_new(opts, diag);

	if (naming == NULL)
		return NULL;

	struct trace_paths *paths = TRACE_NEW(struct trace_paths);

	paths->finder = TRACE_NEW(struct trace_path_finder);
	paths->finder->naming = naming;
	paths->finder->arena = trace_arena_new(0);
	return paths;
}

static void
free_finder(struct trace_path_finder *finder)
{
	for (size_t i = 0; i < finder->trees.count; i++) {
		free(finder->trees.items[i]->nodes.items);
		free(finder->trees.items[i]);
	}
	free((void *)finder->trees.items);
	free((void *)finder->spare_trees.items);
	trace_naming_free(finder->naming);
	trace_arena_release(finder->arena);
	trace_map_free(&finder->labels);
	trace_map_free(&finder->paths_by_shape);
	trace_map_free(&finder->places);
	free(finder->open_trees.items);
	free((void *)finder->preorder.items);
	free(finder);
}

void
trace_paths_free(struct trace_paths *paths)
{
	if (paths == NULL)
		return;
	for (size_t i = 0; i < paths->list.count; i++) {
		struct trace_path *path = paths->list.items[i];

		for (size_t step = 0; step < path->step_count; step++) {
			for (enum trace_lap lap = 0; lap < TRACE_LAPS; lap++)
				trace_distribution_free(&path->steps[step].laps[lap]);
		}
		free(path);
	}
	free((void *)paths->list.items);
	free_finder(paths->finder);
	free(paths);
}

/* Lists the nodes in the order of their starts, and gives the hash of the tree's shape. */
static uint64_t
list_in_preorder(struct trace_path_finder *finder, const struct node *nodes)
{
	uint64_t shape = 0;
	uint32_t at = 0;

	finder->preorder.count = 0;
	do {
		const struct node *node = *TRACE_PUSH(finder->preorder) = &nodes[at];

		shape = trace_hash_mix(shape, trace_text_hash(node->call.label->name));
		shape = trace_hash_mix(shape, 2ULL * node->level + node->call.is_instant);
		while (node->first_child == 0 && at != 0 && nodes[at].next_sibling == 0)
			at = nodes[at].parent;
		at = node->first_child != 0 ? node->first_child : nodes[at].next_sibling;
	} while (at != 0);
	return shape;
}

static struct trace_path *
path_of(struct trace_paths *paths, uint64_t shape, size_t step_count)
{
	struct trace_map_slot *slot = trace_map_put(&paths->finder->paths_by_shape, shape);
	struct trace_path *path = slot->pointer;

	if (path == NULL) {
		path = trace_alloc_zeroed(1, sizeof(*path) + step_count * sizeof(*path->steps));
		*path = (struct trace_path){
			.first_start = INT64_MAX, .shape = shape, .step_count = step_count
		};
		slot->pointer = *TRACE_PUSH(paths->list) = path;
	}
	return path;
}

static void
add_lap(struct trace_step *step, enum trace_lap lap, int64_t from, int64_t to)
{
	trace_distribution_add(&step->laps[lap], trace_subtract_clamped(to, from), 1);
}

static void
time_steps(struct trace_path *path, const struct node *nodes, const struct node *const *preorder)
{
	const struct call *root = &nodes[0].call;
	int64_t important = root->start;

	for (size_t i = 0; i < path->step_count; i++) {
		const struct call *call = &preorder[i]->call,
				  *parent = &nodes[preorder[i]->parent].call;
		struct trace_step *step = &path->steps[i];

		step->label = call->label;
		step->level = preorder[i]->level;
		add_lap(step, TRACE_LAP_FROM_IMPORTANT, important, call->start);
		add_lap(step, TRACE_LAP_FROM_ROOT, root->start, call->start);
		add_lap(step, TRACE_LAP_TO_ROOT, call->end, root->end);
		if (!call->is_instant)
			add_lap(step, TRACE_LAP_DURATION, call->start, call->end);
		if (i > 0) {
			add_lap(step, TRACE_LAP_FROM_PARENT, parent->start, call->start);
			add_lap(step, TRACE_LAP_TO_PARENT, call->end, parent->end);
		}
		if (call->is_important) {
			step->is_important = true;
			important = call->end;
		}
	}
	important = root->end;
	for (size_t i = path->step_count; i-- > 0;) {
		const struct call *call = &preorder[i]->call;

		add_lap(&path->steps[i], TRACE_LAP_TO_IMPORTANT, call->end, important);
		if (call->is_important)
			important = call->start;
	}
}

static void
count_tree(struct trace_paths *paths, const struct tree *tree)
{
	struct trace_path_finder *finder = paths->finder;

	if (tree->is_unfinished || tree->is_oversized) {
		++*(tree->is_unfinished ? &paths->unfinished_trees : &paths->oversized_trees);
		return;
	}

	const struct node *nodes = tree->nodes.items;
	struct trace_path *path =
	    path_of(paths, list_in_preorder(finder, nodes), tree->nodes.count);

	time_steps(path, nodes, finder->preorder.items);
	path->first_start = TRACE_MIN(path->first_start, nodes[0].call.start);
	path->count++;
	paths->trees++;
}

/* Nothing more can join a tree whose root ended before now. */
static void
close_trees(struct trace_paths *paths, int64_t now)
{
	struct trace_path_finder *finder = paths->finder;

	while (finder->open_trees.count > 0 &&
	    (finder->open_trees.items[0].time < now || now == INT64_MAX)) {
		struct tree *tree = trace_heap_pop(&finder->open_trees);

		count_tree(paths, tree);
		for (size_t i = 0; i < tree->nodes.count; i++)
			trace_map_remove(
			    &finder->places, trace_key_of_slice(tree->nodes.items[i].call.id));
		tree->nodes.count = 0;
		tree->is_unfinished = tree->is_oversized = false;
		*TRACE_PUSH(finder->spare_trees) = tree;
	}
}

static struct tree *
open_tree(struct trace_path_finder *finder, int64_t end)
{
	if (finder->spare_trees.count == 0) {
		struct tree *tree = TRACE_NEW(struct tree);

		tree->number = (uint32_t)finder->trees.count;
		*TRACE_PUSH(finder->trees) = *TRACE_PUSH(finder->spare_trees) = tree;
	}

	struct tree *tree = finder->spare_trees.items[--finder->spare_trees.count];

	trace_heap_push(&finder->open_trees, (struct trace_heap_item){ end, 0, tree });
	return tree;
}

static void
add_node(
    struct trace_path_finder *finder, struct tree *tree, uint32_t parent, const struct call *call)
{
	uint32_t index = (uint32_t)tree->nodes.count;

	tree->is_oversized |= index == TRACE_MAX_PATH_STEPS;
	if (tree->is_oversized)
		return;
	*TRACE_PUSH(tree->nodes) = (struct node){ .call = *call, .parent = parent };
	trace_map_put(&finder->places, trace_key_of_slice(call->id))->number =
	    (uint64_t)tree->number << 32 | index;
	if (index == 0)
		return;

	struct node *nodes = tree->nodes.items, *above = &nodes[parent];

	nodes[index].level = above->level + 1;
	*(above->first_child == 0 ? &above->first_child : &nodes[above->last_child].next_sibling) =
	    index;
	above->last_child = index;
}

/* A step hangs under its nearest ancestor that no filter removed. With none, a slice is a root. */
static void
place_call(
    struct trace_path_finder *finder, const struct trace_event *event, const struct call *call)
{
	const struct trace_map_slot *place = NULL;

	for (const struct trace_ancestry *above = event->ancestry->parent;
	     above != NULL && place == NULL; above = above->parent)
		place = trace_map_find(&finder->places, trace_key_of_slice(above->slice_id));
	if (place == NULL && call->is_instant)
		return;

	struct tree *tree =
	    place != NULL ? finder->trees.items[place->number >> 32] : open_tree(finder, call->end);

	tree->is_unfinished |= (event->flags & TRACE_FLAG_UNFINISHED) != 0;
	add_node(finder, tree, place != NULL ? (uint32_t)place->number : 0, call);
}

static int
compare_paths(const void *a, const void *b)
{
	const struct trace_path *ours = *(struct trace_path *const *)a;
	const struct trace_path *theirs = *(struct trace_path *const *)b;

	if (ours->count != theirs->count)
		return ours->count > theirs->count ? -1 : 1;
	if (ours->first_start != theirs->first_start)
		return ours->first_start < theirs->first_start ? -1 : 1;
	return (ours->shape > theirs->shape) - (ours->shape < theirs->shape);
}

static int
finish(struct trace_paths *paths)
{
	close_trees(paths, INT64_MAX);
	if (paths->list.count > 0)
		qsort((void *)paths->list.items, paths->list.count, sizeof(*paths->list.items),
		    compare_paths);
	return 0;
}

static int
visit(void *context, const struct trace_event *event, struct trace_diagnostics *diag)
{
	struct trace_paths *paths = context;
	struct trace_path_finder *finder = paths->finder;

	(void)diag;
	if (event == NULL)
		return finish(paths);
	if (!trace_event_is_nested(event) || !trace_event_is_timed(event))
		return 0;

	const struct trace_label *label = trace_naming_label(finder->naming, event);
	struct trace_map_slot *kept = trace_map_put(&finder->labels, label->hash);

	if (kept->object == NULL)
		kept->object = trace_label_copy(finder->arena, label);
	close_trees(paths, TRACE_MIN(event->ts, INT64_MAX - 1));
	place_call(finder, event,
	    &(struct call){ trace_slice_id(event), event->ts, trace_event_end(event), kept->object,
		(event->flags & TRACE_FLAG_IMPORTANT) != 0, event->type == TRACE_TYPE_INSTANT });
	return 0;
}

struct trace_stage *
trace_paths_sink(struct trace_paths *paths)
{
	return trace_visitor_new(
	    visit, paths, TRACE_NEED_PARENTS_FIRST | trace_naming_needs(paths->finder->naming));
}
