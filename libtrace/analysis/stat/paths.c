/*
 * Only at the end of a trace is it known which slices are roots. So the steps go to a backlog,
 * and the trees are rebuilt from it backwards: each root first, and each step before its children.
 */
#include "analysis/stat/paths.h"

#include "analysis/stat/backlog.h"
#include "analysis/stat/visitor.h"
#include "base/heap.h"
#include "base/map.h"

struct call {
	uint64_t lane;
	int64_t start, end;
	const struct trace_label *label;
	int32_t depth;
	uint16_t flags;
	uint16_t is_instant;
};

/* The links are indexes. The root has index 0, which otherwise means none. */
struct node {
	struct call call;
	uint32_t parent, first_child, next_sibling, level;
};

struct tree {
	TRACE_ARRAY(struct node) nodes;
	uint32_t last_slice;
	bool is_unfinished, is_oversized;
};

struct trace_path_finder {
	struct trace_naming *naming;
	struct trace_arena *arena;
	struct trace_map labels, paths_by_shape;
	struct trace_backlog backlog;

	struct trace_map trees_by_lane; /* the newest of each */
	struct trace_heap open_trees;   /* by their negated starts */
	TRACE_ARRAY(struct tree *) spare_trees;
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
	paths->finder->backlog.record_bytes = sizeof(struct call);
	return paths;
}

static void
free_tree(struct tree *tree)
{
	free(tree->nodes.items);
	free(tree);
}

static void
free_finder(struct trace_path_finder *finder)
{
	for (size_t i = 0; i < finder->open_trees.count; i++)
		free_tree(finder->open_trees.items[i].pointer);
	for (size_t i = 0; i < finder->spare_trees.count; i++)
		free_tree(finder->spare_trees.items[i]);
	free((void *)finder->spare_trees.items);
	trace_naming_free(finder->naming);
	trace_arena_release(finder->arena);
	trace_map_free(&finder->labels);
	trace_map_free(&finder->paths_by_shape);
	trace_backlog_free(&finder->backlog);
	trace_map_free(&finder->trees_by_lane);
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
		if ((call->flags & TRACE_FLAG_IMPORTANT) != 0) {
			step->is_important = true;
			important = call->end;
		}
	}
	important = root->end;
	for (size_t i = path->step_count; i-- > 0;) {
		const struct call *call = &preorder[i]->call;

		add_lap(&path->steps[i], TRACE_LAP_TO_IMPORTANT, call->end, important);
		if ((call->flags & TRACE_FLAG_IMPORTANT) != 0)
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

/* Nothing more can join a tree that starts after now. */
static void
close_trees(struct trace_paths *paths, int64_t now)
{
	struct trace_path_finder *finder = paths->finder;

	while (finder->open_trees.count > 0 && -finder->open_trees.items[0].time > now) {
		struct tree *tree = trace_heap_pop(&finder->open_trees);
		uint64_t lane = tree->nodes.items[0].call.lane;

		if (trace_map_get(&finder->trees_by_lane, lane) == tree)
			trace_map_remove(&finder->trees_by_lane, lane);
		count_tree(paths, tree);
		*tree = (struct tree){ .nodes = { tree->nodes.items, 0, tree->nodes.capacity } };
		*TRACE_PUSH(finder->spare_trees) = tree;
	}
}

static bool
holds(const struct call *outer, const struct call *inner)
{
	return outer->depth < inner->depth && outer->start <= inner->start &&
	    inner->end <= outer->end;
}

static void
add_node(struct tree *tree, const struct call *call)
{
	tree->is_unfinished |= (call->flags & TRACE_FLAG_UNFINISHED) != 0;
	if (tree->nodes.count == TRACE_MAX_PATH_STEPS) {
		tree->is_oversized = true;
		return;
	}

	uint32_t index = (uint32_t)tree->nodes.count, parent = tree->last_slice;
	struct node *node = TRACE_PUSH(tree->nodes), *nodes = tree->nodes.items;

	*node = (struct node){ .call = *call };
	if (index == 0)
		return;
	while (parent != 0 && !holds(&nodes[parent].call, call))
		parent = nodes[parent].parent;

	/* An instant at the very end of a slice may be written before that slice. */
	uint32_t *link = &nodes[parent].first_child;

	if (*link != 0 && nodes[*link].call.start < call->start)
		link = &nodes[*link].next_sibling;
	*node = (struct node){ *call, parent, 0, *link, nodes[parent].level + 1 };
	*link = index;
	if (!call->is_instant)
		tree->last_slice = index;
}

static void
place_call(void *context, const void *record)
{
	struct trace_paths *paths = context;
	struct trace_path_finder *finder = paths->finder;
	const struct call *call = record;

	close_trees(paths, call->end);

	struct tree *tree = trace_map_get(&finder->trees_by_lane, call->lane);

	if (tree == NULL || !holds(&tree->nodes.items[0].call, call)) {
		if (call->is_instant)
			return;
		tree = finder->spare_trees.count > 0
		    ? finder->spare_trees.items[--finder->spare_trees.count]
		    : TRACE_NEW(struct tree);
		trace_map_put(&finder->trees_by_lane, call->lane)->pointer = tree;
		trace_heap_push(
		    &finder->open_trees, (struct trace_heap_item){ -call->start, 0, tree });
	}
	add_node(tree, call);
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
finish(struct trace_paths *paths, struct trace_diagnostics *diag)
{
	if (trace_backlog_replay(&paths->finder->backlog, place_call, paths, diag) < 0)
		return -1;
	close_trees(paths, INT64_MIN);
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

	if (event == NULL)
		return finish(paths, diag);
	if ((event->type != TRACE_TYPE_SLICE && event->type != TRACE_TYPE_INSTANT) ||
	    event->stack == NULL || !trace_event_is_timed(event))
		return 0;

	const struct trace_label *label = trace_naming_label(finder->naming, event);
	struct trace_map_slot *kept = trace_map_put(&finder->labels, label->hash);

	if (kept->object == NULL)
		kept->object = trace_label_copy(finder->arena, label);

	struct call call = { trace_event_lane(event), event->ts, trace_event_end(event),
		kept->object, event->depth, event->flags, event->type == TRACE_TYPE_INSTANT };

	return trace_backlog_add(&finder->backlog, &call, 1, diag);
}

struct trace_stage *
trace_paths_sink(struct trace_paths *paths)
{
	return trace_visitor_new(
	    visit, paths, TRACE_NEED_SLICED | trace_naming_needs(paths->finder->naming));
}
