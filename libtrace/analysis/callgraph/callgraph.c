#include "analysis/callgraph/callgraph.h"
#include "stream/tree_events.h"

#include "analysis/callgraph/invert.h"
#include "analysis/callgraph/renaming.h"
#include "analysis/callgraph/roots.h"
#include "model/ancestry.h"
#include "model/wall.h"
#include "stream/async_sink.h"
#include "stream/spill/event_log.h"

enum { LINKED_BYTES = 16 << 20, MAX_OTHERS_NAMED = 8, CACHED_NODES = 1 << 14 };

/* The tree of one sampled event, or of the slices. */
struct measure {
	struct trace_tree *tree;
	struct trace_map roots; /* by track */
	bool has_upright_stacks;
	bool is_left_out; /* it can never be chosen, so its tree stays empty */
};

struct place {
	uint64_t track_hash;
	struct trace_tree *tree;
	uint32_t root;
};

struct callgraph {
	struct trace_stage stage;
	struct trace_callgraph_opts opts;
	struct trace_kind chosen; /* by the options */
	struct trace_roots roots;
	struct trace_naming *namer;
	struct trace_renaming renaming; /* only with --name-by */

	TRACE_ARRAY(struct measure *) measures; /* in the order of their first events */
	struct trace_map measures_by_name;
	uint64_t slices_hash, samples_hash;
	struct place last; /* of a slice */
	struct place last_sample;

	/*
	 * A linked slice belongs under the thread of its root, which may come later. So the nodes
	 * that roots start from are kept by id, and a slice whose root has not come waits in the
	 * log.
	 */
	struct trace_spill_map *root_nodes;
	struct trace_event_log rootless;
	bool has_root_frames, is_finishing;

	struct trace_async_sink folding;
};

struct shortcut {
	struct trace_stage stage;
	struct callgraph *graph;
};

/* How well a tree suits the choice: 0 is not at all. By default, samples are better than slices. */
static int
suitability(const struct trace_tree *tree, struct trace_kind chosen)
{
	struct trace_str name = trace_text_str(tree->measure), prefix = trace_str_of(chosen.prefix);

	if (trace_tree_is_of_slices(tree))
		return chosen.type != TRACE_TYPE_SAMPLE;
	if (chosen.type == TRACE_TYPE_SLICE || !trace_str_starts_with(name, prefix))
		return 0;
	return name.len == prefix.len ? 3 : 2;
}

static struct measure *
best_measure(const struct callgraph *graph)
{
	struct measure *chosen = NULL;
	int best = 0;

	for (size_t i = 0; i < graph->measures.count; i++) {
		int score = suitability(graph->measures.items[i]->tree, graph->chosen);

		if (score > best) {
			best = score;
			chosen = graph->measures.items[i];
		}
	}
	return chosen;
}

static struct measure *
measure_of(struct callgraph *graph, const struct trace_event *event)
{
	bool is_slice = event->type == TRACE_TYPE_SLICE;
	const struct trace_text *name = is_slice ? NULL : event->label->cat;
	uint64_t usual_hash = is_slice ? graph->slices_hash : graph->samples_hash;
	struct trace_map_slot *slot =
	    trace_map_put(&graph->measures_by_name, name != NULL ? name->hash : usual_hash);

	if (TRACE_UNLIKELY(slot->pointer == NULL)) {
		struct trace_str usual =
		    is_slice ? TRACE_STR(TRACE_TREE_OF_SLICES) : TRACE_STR(TRACE_TREE_OF_SAMPLES);
		struct measure *measure = TRACE_NEW(struct measure);

		measure->tree = trace_tree_new();
		measure->tree->measure = trace_text_new(
		    measure->tree->arena, name != NULL ? trace_text_str(name) : usual);
		slot->pointer = *TRACE_PUSH(graph->measures) = measure;
		measure->is_left_out = best_measure(graph) != measure &&
		    trace_wall_part_of(trace_text_str(name)) == TRACE_WALL_PARTS;
	}
	return slot->pointer;
}

static uint32_t
root_of(struct callgraph *graph, struct measure *measure, const struct trace_event *event)
{
	measure->has_upright_stacks = true;
	if (!graph->roots.follow_track)
		return trace_roots_find(&graph->roots, measure->tree, event);

	/* One more than the node, since a new slot holds 0. */
	struct trace_map_slot *slot = trace_map_put(&measure->roots, event->track->hash);

	if (TRACE_UNLIKELY(slot->number == 0))
		slot->number = trace_roots_find(&graph->roots, measure->tree, event) + 1ULL;
	return (uint32_t)(slot->number - 1);
}

/*
 * Sets *node to the node under which the slice's root goes. Gives 1, 0 if the slice has to wait, or
 * -1 on failure.
 */
static int
follow_root(struct callgraph *graph, const struct trace_event *slice, uint32_t *node)
{
	const struct trace_ancestry *ancestry = slice->ancestry;
	uint64_t root = (uint64_t)trace_ancestor_at(
	    ancestry, ancestry->depth - TRACE_MIN(slice->stack->depth, ancestry->depth))
			    ->slice_id;

	if (graph->root_nodes == NULL)
		graph->root_nodes =
		    trace_spill_map_new(sizeof(*node), LINKED_BYTES, &graph->folding.diag);
	if (slice->stack->parent == NULL)
		return trace_spill_map_put(graph->root_nodes, root, node) < 0 ? -1 : 1;
	if ((slice->flags & TRACE_FLAG_LINKED) == 0)
		return 1;

	int found = trace_spill_map_get(graph->root_nodes, root, node);
	struct trace_event bare = *slice;

	if (found != 0 || graph->is_finishing)
		return found < 0 ? -1 : 1;
	if (graph->roots.follow_track)
		bare.id = bare.args = bare.extra = NULL;
	return trace_event_log_add(&graph->rootless, &bare, &graph->folding.diag);
}

static int
fold_slice(struct callgraph *graph, const struct trace_event *slice)
{
	/* Slices come in long runs on one track. */
	if (graph->last.tree == NULL || slice->track->hash != graph->last.track_hash ||
	    !graph->roots.follow_track) {
		struct measure *measure = measure_of(graph, slice);

		graph->last = (struct place){ slice->track->hash, measure->tree,
			root_of(graph, measure, slice) };
	}

	struct trace_tree *tree = graph->last.tree;
	uint32_t node = graph->last.root;

	if (TRACE_UNLIKELY(slice->self == TRACE_NONE)) {
		return trace_fail(&graph->folding.diag,
		    "the self time of \"%.*s\" is not known, since a filter came before it was cut or "
		    "linked, or a slice came late; run trace-link first, cut the window in the first filter, "
		    "or give a longer --window",
		    TRACE_STR_PRINT(
			trace_str_of(slice->label->name != NULL ? slice->label->name->bytes : "")));
	}
	if (TRACE_UNLIKELY((slice->flags & (TRACE_FLAG_LINKED | TRACE_FLAG_FILTERED)) != 0) &&
	    graph->has_root_frames) {
		int status = follow_root(graph, slice, &node);

		if (status <= 0)
			return status;
	}
	if (graph->opts.naming.name_by == NULL)
		node = trace_tree_descend(tree, node, slice->stack);
	else if (trace_renaming_descend(&graph->renaming, tree, slice,
		     trace_naming_plain_name(graph->namer, slice), &node, &graph->folding.diag) < 0)
		return -1;
	trace_tree_weigh(tree, node, slice->self, 1);
	return 0;
}

static void
fold_node(struct callgraph *graph, const struct trace_event *node)
{
	struct measure *measure = measure_of(graph, node);

	measure->has_upright_stacks |= node->phase != TRACE_NODE_INVERTED;
	trace_tree_add_node(measure->tree, node);
}

static void
fold_sample(struct callgraph *graph, const struct trace_event *sample)
{
	struct measure *measure = measure_of(graph, sample);

	if (measure->is_left_out)
		return;

	struct trace_tree *tree = measure->tree;
	uint32_t root = root_of(graph, measure, sample);
	uint32_t node = trace_tree_descend(tree, root, sample->stack);

	if (node == TRACE_TREE_TOP)
		node =
		    trace_tree_child(tree, node, trace_tree_intern(tree, TRACE_STR("[unknown]")));
	trace_tree_weigh(tree, node, trace_sample_cost(sample), trace_sample_count(sample));
	if (sample->label->file != NULL && sample->label->line != 0)
		trace_tree_lines_add(&tree->lines, tree->arena, trace_text_str(sample->label->file),
		    (struct trace_node_line){ node, sample->label->line, NULL,
			trace_sample_cost(sample), trace_sample_count(sample) });
	graph->last_sample = (struct place){ .tree = tree, .root = root };
}

/* Samples and nodes cannot fail. */
static int
fold(struct callgraph *graph, const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_SAMPLE)
		fold_sample(graph, event);
	else if (event->type == TRACE_TYPE_NODE)
		fold_node(graph, event);
	else if (event->type == TRACE_TYPE_SLICE && trace_event_is_nested(event) &&
	    trace_event_is_timed(event) && trace_slice_is_call(event))
		return fold_slice(graph, event);
	return 0;
}

/* Only a tree that has outgrown the cache repays this. */
static void
prefetch_slices(const struct measure *slices, const struct trace_batch *batch, size_t index)
{
	if (index + TRACE_TREE_AHEAD >= batch->count)
		return;

	const struct trace_map_slot *root =
	    trace_map_find(&slices->roots, batch->events[index + TRACE_TREE_AHEAD].track->hash);

	if (root != NULL)
		trace_tree_prefetch(slices->tree, (uint32_t)(root->number - 1), batch, index);
}

static int
fold_batch(void *context, const struct trace_batch *batch)
{
	struct callgraph *graph = context;
	const struct measure *slices = trace_map_get(&graph->measures_by_name, graph->slices_hash);
	bool is_large = slices != NULL && slices->tree->nodes.count > CACHED_NODES;

	for (size_t i = 0; i < batch->count; i++) {
		if (is_large)
			prefetch_slices(slices, batch, i);
		else
			trace_event_prefetch(batch->events, i, batch->count);
		if (fold(graph, &batch->events[i]) < 0)
			return -1;
	}
	return 0;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	return trace_async_sink_push(&((struct callgraph *)stage)->folding, batch, stage->diag);
}

static void
tell_others(const struct callgraph *graph, const struct trace_tree *chosen)
{
	struct trace_diagnostics *diag = graph->stage.diag;
	struct trace_buf others = { 0 };

	for (size_t i = 0; i < TRACE_MIN(graph->measures.count, MAX_OTHERS_NAMED); i++) {
		const struct trace_tree *tree = graph->measures.items[i]->tree;

		if (tree != chosen)
			trace_buf_printf(
			    &others, "%s%s", others.len > 0 ? ", " : "", tree->measure->bytes);
	}
	if (graph->measures.count > MAX_OTHERS_NAMED)
		trace_buf_printf(&others, " and more");
	if (graph->measures.count == 0) {
		trace_note(
		    diag, "the tree is empty: there are no samples, and no slices of a thread");
	} else if (chosen == NULL && graph->chosen.prefix == NULL) {
		trace_note(diag, "the tree is empty: there are no %s",
		    graph->chosen.type == TRACE_TYPE_SLICE ? "slices of a thread" : "samples");
	} else if (chosen == NULL) {
		trace_note(diag, "--event %s matched nothing; the input holds %s",
		    graph->chosen.prefix, others.bytes);
	} else if (others.len > 0) {
		trace_note(diag, "the tree is of %s and leaves out %s; --event picks another",
		    chosen->measure->bytes, others.bytes);
	}
	trace_buf_free(&others);
}

static void
free_measure(struct measure *measure)
{
	trace_tree_free(measure->tree);
	trace_map_free(&measure->roots);
	free(measure);
}

/* Merges the parts of "wall" into the first of them. Gives that, or NULL if there is none. */
static struct measure *
join_wall_parts(struct callgraph *graph, bool is_asked_for)
{
	bool has_part[TRACE_WALL_PARTS] = { false };
	struct measure *wall = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < graph->measures.count; i++) {
		struct measure *measure = graph->measures.items[i];
		enum trace_wall_part part =
		    trace_wall_part_of(trace_text_str(measure->tree->measure));

		graph->measures.items[kept++] = measure;
		if (part == TRACE_WALL_PARTS || has_part[part])
			continue;
		has_part[part] = true;
		if (wall == NULL) {
			wall = measure;
		} else {
			trace_tree_merge(wall->tree, measure->tree, NULL, NULL);
			wall->has_upright_stacks |= measure->has_upright_stacks;
			free_measure(graph->measures.items[--kept]);
		}
	}
	if (wall != NULL && (is_asked_for || kept < graph->measures.count))
		wall->tree->measure =
		    trace_text_new(wall->tree->arena, TRACE_STR(TRACE_EVENT_WALL));
	graph->measures.count = kept;
	return wall;
}

static struct measure *
choose(struct callgraph *graph)
{
	struct measure *chosen = best_measure(graph);
	struct trace_str name = trace_text_str(chosen != NULL ? chosen->tree->measure : NULL);
	const char *event = graph->chosen.prefix;
	bool wants_wall = event != NULL
	    ? chosen == NULL && strcmp(event, TRACE_EVENT_WALL) == 0
	    : trace_wall_part_of(name) != TRACE_WALL_PARTS || trace_event_counts_switches(name);
	struct measure *wall = wants_wall ? join_wall_parts(graph, event != NULL) : NULL;

	if (wall != NULL)
		chosen = wall;
	tell_others(graph, chosen != NULL ? chosen->tree : NULL);
	return chosen;
}

static void
rewrite_name(void *namer, struct trace_str name, struct trace_buf *out)
{
	trace_buf_put_str(out, trace_naming_text(namer, name));
}

static void
replace_tree(struct measure *measure, struct trace_tree *tree)
{
	trace_tree_free(measure->tree);
	measure->tree = tree;
}

/* A slice whose root was filtered out stays under its own thread. */
static int
fold_rootless(struct callgraph *graph)
{
	size_t block_count = trace_event_log_close(&graph->rootless);
	int status = 0;

	graph->is_finishing = true;
	for (size_t i = 0; i < block_count && status == 0; i++) {
		struct trace_batch *batch =
		    trace_event_log_read(&graph->rootless, i, &graph->folding.diag);

		status = batch != NULL ? fold_batch(graph, batch) : -1;
		trace_batch_free(batch);
	}
	return trace_diagnostics_deliver(graph->stage.diag, &graph->folding.diag);
}

static int
finish(struct trace_stage *stage)
{
	struct callgraph *graph = (struct callgraph *)stage;

	if (trace_async_sink_wait(&graph->folding, stage->diag) < 0 || fold_rootless(graph) < 0)
		return -1;

	struct measure *measure = choose(graph);

	if (measure == NULL)
		return 0;
	if (measure->tree->is_inverted && measure->has_upright_stacks) {
		return trace_fail(stage->diag,
		    "an inverted tree cannot be merged with stacks that are not; "
		    "trace-callgraph --invert restores its original order");
	}
	if (trace_naming_rewrites(&graph->opts.naming))
		replace_tree(
		    measure, trace_tree_renamed(measure->tree, rewrite_name, graph->namer));
	if (graph->opts.inverts)
		replace_tree(measure, trace_tree_inverted(measure->tree, stage->diag));
	return measure->tree != NULL ? trace_tree_pass(measure->tree, stage) : -1;
}

static void
free_callgraph(struct trace_stage *stage)
{
	struct callgraph *graph = (struct callgraph *)stage;

	trace_async_sink_free(&graph->folding);
	for (size_t i = 0; i < graph->measures.count; i++)
		free_measure(graph->measures.items[i]);
	free(graph->measures.items);
	trace_map_free(&graph->measures_by_name);
	trace_roots_free(&graph->roots);
	trace_naming_free(graph->namer);
	trace_spill_map_free(graph->root_nodes);
	trace_event_log_free(&graph->rootless);
	trace_renaming_free(&graph->renaming);
	free(graph);
}

static int
read_choice(
    const struct trace_choice *choice, struct trace_kind *kind, struct trace_diagnostics *diag)
{
	if (trace_choice_single(choice, kind, diag) < 0)
		return -1;
	if (kind->type == TRACE_TYPES || kind->type == TRACE_TYPE_SLICE ||
	    kind->type == TRACE_TYPE_SAMPLE)
		return 0;
	return trace_fail(diag, "--type %s: a call tree is made of slices or samples",
	    trace_type_names[kind->type]);
}

struct trace_stage *
trace_callgraph_new(const struct trace_callgraph_opts *opts, struct trace_diagnostics *diag)
{
	struct callgraph *graph = TRACE_NEW(struct callgraph);

	graph->stage = (struct trace_stage){
		.push = push, .finish = finish, .free = free_callgraph, .gives = TRACE_NEED_TREE
	};
	graph->opts = *opts;
	graph->folding.take = fold_batch;
	graph->folding.context = graph;
	graph->slices_hash = trace_hash(TRACE_STR(TRACE_TREE_OF_SLICES));
	graph->samples_hash = trace_hash(TRACE_STR(TRACE_TREE_OF_SAMPLES));
	graph->namer = trace_naming_new(&opts->naming, diag);
	if (graph->namer == NULL || trace_roots_init(&graph->roots, opts->root, diag) < 0 ||
	    read_choice(&opts->choice, &graph->chosen, diag) < 0) {
		free_callgraph(&graph->stage);
		return NULL;
	}
	/* With --name-by a slice goes below its parent's node, wherever that is. */
	graph->has_root_frames = opts->naming.name_by == NULL &&
	    (graph->roots.is_default || graph->roots.fields.count > 0);
	graph->rootless.max_bytes = LINKED_BYTES;
	graph->stage.needs = graph->roots.needs | trace_naming_needs(graph->namer) |
	    TRACE_NEED_LONE_SUMMARIES |
	    (opts->naming.name_by != NULL ? TRACE_NEED_PARENTS_FIRST : TRACE_NEED_SLICED);
	return &graph->stage;
}

static bool
takes_shortcut(const struct callgraph *graph, const struct trace_event *event)
{
	return event->type == TRACE_TYPE_NODE ||
	    (event->type == TRACE_TYPE_SAMPLE &&
		trace_roots_are_known(&graph->roots, event->track));
}

static int
shortcut_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct callgraph *graph = ((struct shortcut *)stage)->graph;
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		if (takes_shortcut(graph, &batch->events[i])) {
			if (kept == i)
				trace_async_sink_wait(&graph->folding, stage->diag);
			fold(graph, &batch->events[i]);
			if (graph->last_sample.tree != NULL)
				trace_tree_prefetch(
				    graph->last_sample.tree, graph->last_sample.root, batch, i);
		} else if (kept++ != i) {
			batch->events[kept - 1] = batch->events[i];
		}
	}
	if (kept < batch->count / 2) {
		/* What is held further on must not keep the room of what was taken. */
		batch->capacity = kept;
		batch->events = trace_realloc(batch->events, kept, sizeof(*batch->events));
	}
	batch->count = kept;
	return trace_stage_pass(stage, batch);
}

static void
free_shortcut(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
trace_callgraph_shortcut_new(struct trace_stage *callgraph)
{
	struct shortcut *shortcut = TRACE_NEW(struct shortcut);

	shortcut->stage = (struct trace_stage){ .push = shortcut_push, .free = free_shortcut };
	shortcut->graph = (struct callgraph *)callgraph;
	return &shortcut->stage;
}
