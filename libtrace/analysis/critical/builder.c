#include "analysis/critical/builder.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/ancestry.h"
#include "model/arrival.h"
#include "model/notes.h"
#include "model/spans.h"
#include "model/value.h"

/* Set above a thread's node in the map, once an event of the thread has come. */
#define HAS_COME (UINT64_C(1) << 32)

static void
add_to(struct graph_builder *builder, uint32_t parent, struct node node)
{
	trace_graph_append(builder->graph, parent, trace_graph_add(builder->graph, node));
}

/* A waker is named by its tid alone, and a tid may pass from one thread to another. */
static uint32_t
owners_of_tid(struct graph_builder *builder, const struct trace_track *track, uint64_t tid_hash)
{
	uint64_t host = (track->traits & TRACE_TRACK_SAME_HOST) != 0 ? UINT64_MAX : track->input;

	return trace_graph_track(builder->graph, &builder->tids, trace_hash_mix(host, tid_hash));
}

static uint32_t
thread_of(struct graph_builder *builder, const struct trace_event *event)
{
	const struct trace_track *track = event->track;
	const struct trace_map_slot *known = trace_map_find(&builder->threads, track->key);

	if (known != NULL && known->number >= HAS_COME)
		return (uint32_t)known->number;

	uint32_t thread = trace_graph_track(builder->graph, &builder->threads, track->key);

	trace_map_put(&builder->threads, track->key)->number |= HAS_COME;
	add_to(builder, owners_of_tid(builder, track, track->tid->hash),
	    (struct node){ .kind = NODE_TID_OWNER, .start = event->ts, .other = thread });
	return thread;
}

/* The innermost slice of a thread that is open now and lasts until then, or else the thread. */
static uint32_t
holder_on(struct graph_builder *builder, uint32_t thread, int64_t end)
{
	const struct trace_map_slot *last =
	    trace_map_find(&builder->last_on_track, trace_key_of_slice(thread));
	struct node node;

	for (uint32_t at = last != NULL ? (uint32_t)last->number : 0, steps = 0;
	     steps++ <= TRACE_MAX_DEPTH && at != 0 &&
	     (node = trace_graph_node(builder->graph, at)).kind == NODE_SLICE;
	     at = node.parent) {
		if (node.end >= end)
			return at;
	}
	return thread;
}

/* The node of the slice that it ran in, or 0. Slices that a filter removed are passed over. */
static uint32_t
find_parent(struct graph_builder *builder, const struct trace_event *slice, bool is_detached)
{
	uint32_t parent = 0;

	if (is_detached)
		return trace_former_parent_id(slice) != 0
		    ? trace_graph_node_of(builder->graph, (uint64_t)trace_former_parent_id(slice))
		    : 0;
	if ((slice->flags & TRACE_FLAG_LINKED) != 0 && slice->stack->parent != NULL)
		return trace_graph_node_of(builder->graph, (uint64_t)trace_parent_id(slice));
	for (const struct trace_ancestry *above = slice->ancestry->parent;
	     above != NULL && parent == 0; above = above->parent)
		parent = trace_graph_find(builder->graph, (uint64_t)above->slice_id);
	return parent;
}

/*
 * With --of, a match inside another match is no target. That is decided once every parent has come.
 */
static bool
may_be_target(const struct graph_builder *builder, const struct trace_event *slice, bool has_parent)
{
	if (slice->type != TRACE_TYPE_SLICE)
		return false;
	if (builder->glob != NULL)
		return trace_glob_match(builder->glob, trace_text_str(slice->label->name));
	return slice->stack->parent == NULL || !has_parent;
}

/* That thread is of the slice's own process, and may have yet to come. */
static uint32_t
ending_thread(struct graph_builder *builder, const struct trace_event *slice)
{
	int64_t tid = trace_event_note(slice, TRACE_NOTE_END_TID);
	char text[TRACE_NUMBER_MAX_BYTES];

	if (tid == TRACE_NONE)
		return thread_of(builder, slice);

	uint64_t hash = trace_hash(trace_str_between(text, trace_write_int(text, tid)));

	return trace_graph_track(
	    builder->graph, &builder->threads, trace_hash_mix(slice->track->process_key, hash));
}

/*
 * Gives the node that a root goes under: its thread, or, for work that the main thread waits for,
 * the slice that waits.
 */
static uint32_t
track_or_caller(
    struct graph_builder *builder, const struct trace_event *slice, const struct trace_waits *waits)
{
	uint32_t thread = thread_of(builder, slice);
	const struct trace_map_slot *main =
	    trace_map_find(&builder->main_threads, slice->track->process_key);

	if (!waits->runs_for_caller || main == NULL)
		return thread;

	uint32_t caller = holder_on(builder, (uint32_t)main->number, trace_event_end(slice));

	return caller != main->number ? caller : thread;
}

static void
note_thread(struct graph_builder *builder, const struct trace_event *slice,
    const struct trace_waits *waits, uint32_t node)
{
	const struct trace_track *track = slice->track;
	uint32_t thread = thread_of(builder, slice);

	trace_map_put(&builder->last_on_track, trace_key_of_slice(thread))->number = node;
	if (waits->is_step ||
	    (track->pid->hash == track->tid->hash &&
		trace_map_find(&builder->main_threads, track->process_key) == NULL))
		trace_map_put(&builder->main_threads, track->process_key)->number = thread;
}

/* A link that came before its slice started counts as arriving at that start. */
static void
bring_arrival_to_start(struct graph_builder *builder, const struct node *slice)
{
	if (slice->last_child == 0)
		return;

	struct node *last = trace_graph_change(builder->graph, slice->last_child);

	if (last->kind == NODE_ARRIVAL) {
		last->start = last->end = slice->start;
		last->latest_end = TRACE_MAX(last->latest_end, last->end);
	}
}

/* The nearest ancestor that has come, or 0; and how many levels up it is. */
static uint32_t
nearest_ancestor(struct graph *graph, const struct trace_event *slice, int64_t *levels)
{
	*levels = 1;
	for (const struct trace_ancestry *above = slice->ancestry->parent; above != NULL;
	     above = above->parent, ++*levels) {
		uint32_t node = trace_graph_find(graph, (uint64_t)above->slice_id);

		if (trace_graph_node(graph, node).kind == NODE_SLICE)
			return node;
	}
	return 0;
}

/* A slice in between may have been a task that was only posted, or a span that only follows. */
static bool
waited_for(const struct node *ancestor, const struct trace_event *slice, int64_t levels)
{
	int64_t detached_above = trace_event_note(slice, TRACE_NOTE_DETACHED_ABOVE);

	if (ancestor->thread_key == 0)
		return detached_above == TRACE_NONE || levels <= detached_above;
	return ancestor->thread_key == slice->track->key && ancestor->end >= trace_event_end(slice);
}

/*
 * A linked slice's parent may come late, since clocks differ, or never, since a filter removed it.
 * So the slice also keeps a place under its nearest ancestor that has come, if that waited for it,
 * or else on its own thread.
 */
static void
add_orphan(struct graph_builder *builder, const struct trace_event *slice, uint32_t number,
    bool is_detached)
{
	struct graph *graph = builder->graph;
	int64_t levels, end = trace_event_end(slice);
	uint32_t holder = is_detached ? 0 : nearest_ancestor(graph, slice, &levels);
	struct node ancestor = trace_graph_node(graph, holder);
	uint32_t orphan = trace_graph_add(graph,
	    (struct node){ .kind = NODE_ORPHAN,
		.start = slice->ts,
		.end = end,
		.other = number,
		.has_no_ancestor = !is_detached && holder == 0 });

	if (holder != 0 && !waited_for(&ancestor, slice, levels))
		holder = 0;
	if (holder == 0 && (slice->flags & TRACE_FLAG_ASYNC) == 0)
		holder = holder_on(builder, thread_of(builder, slice), end);
	if (holder != 0)
		trace_graph_append(graph, holder, orphan);
	builder->has_orphans = true;
}

static void
adopt_orphans(struct graph_builder *builder)
{
	struct graph *graph = builder->graph;

	for (uint32_t at = graph->count; builder->has_orphans && at > 0; at--) {
		struct node orphan = trace_graph_node(graph, at);

		if (orphan.kind != NODE_ORPHAN)
			continue;
		if (trace_graph_node(graph, trace_graph_node(graph, orphan.other).parent).kind !=
		    NODE_ABSENT) {
			/* The walk passes over what takes no time. */
			trace_graph_change(graph, at)->end = orphan.start;
			continue;
		}

		bool is_held = trace_graph_node(graph, orphan.parent).kind == NODE_SLICE;
		struct node *slice = trace_graph_change(graph, orphan.other);

		slice->parent = orphan.parent;
		slice->is_target |= orphan.has_no_ancestor && !is_held && builder->glob == NULL;
	}
}

static uint32_t
add_slice(
    struct graph_builder *builder, const struct trace_event *slice, const struct trace_waits *waits)
{
	bool is_detached = trace_event_note(slice, TRACE_NOTE_DETACHED) != TRACE_NONE;
	uint32_t parent = find_parent(builder, slice, is_detached);
	uint32_t number = trace_graph_claim(builder->graph, (uint64_t)trace_slice_id(slice));
	struct node node = trace_graph_node(builder->graph, number);
	bool is_async = (slice->flags & TRACE_FLAG_ASYNC) != 0;

	/* A slice that names itself as its parent gets a node that nothing else can name. */
	if (parent == number) {
		number = trace_graph_add(builder->graph, (struct node){ 0 });
		node = (struct node){ 0 };
	}
	node.kind = NODE_SLICE;
	node.start = node.floor = slice->ts;
	node.end = trace_event_end(slice);
	node.is_target = may_be_target(builder, slice, parent != 0 || is_detached);
	if (waits->device == TRACE_DEVICE_WORK) {
		node.kind = NODE_WORK;
		node.other = is_detached
		    ? trace_graph_node_of(builder->graph, (uint64_t)trace_parent_id(slice))
		    : 0;
		parent = 0;
	} else if (!is_async && parent == 0) {
		parent = track_or_caller(builder, slice, waits);
	} else if (node.is_target && !trace_slice_is_call(slice)) {
		node.other = ending_thread(builder, slice);
	}
	if (node.kind == NODE_SLICE && !waits->waits_for_effects && !trace_event_is_of_span(slice))
		node.thread_key = slice->track->key;
	*trace_graph_change(builder->graph, number) = node;
	bring_arrival_to_start(builder, &node);
	if (node.kind == NODE_WORK)
		trace_devices_add_work(builder->devices, slice, waits, number);
	if (parent != 0)
		trace_graph_append(builder->graph, parent, number);
	if (parent != 0 && slice->type == TRACE_TYPE_SLICE &&
	    trace_graph_node(builder->graph, parent).kind == NODE_ABSENT)
		add_orphan(builder, slice, number, is_detached);
	if (!is_async && node.kind == NODE_SLICE && slice->dur > 0)
		note_thread(builder, slice, waits, number);
	if (waits->device == TRACE_DEVICE_WAIT)
		trace_devices_add_wait(builder->devices, slice, waits, number);
	return number;
}

/* A link to an instant arrives at the slice around that. The launch of device work is no link. */
static void
add_arrival(struct graph_builder *builder, const struct trace_arrival *link)
{
	uint32_t cause = trace_graph_find(builder->graph, (uint64_t)link->cause_id);

	if (cause == 0 || trace_graph_node(builder->graph, cause).kind == NODE_ABSENT)
		return;

	uint32_t effect = trace_graph_node_of(builder->graph, (uint64_t)link->effect_id);
	struct node node = trace_graph_node(builder->graph, effect);

	if (node.kind == NODE_WORK)
		return;
	if (node.kind == NODE_SLICE && node.start == node.end && node.parent != 0)
		effect = node.parent;
	add_to(builder, effect,
	    (struct node){ .kind = NODE_ARRIVAL,
		.start = link->arrived,
		.end = link->arrived,
		.other = cause,
		.number = link->left });
}

static void
add_state(struct graph_builder *builder, const struct trace_event *state)
{
	struct trace_str name = trace_text_str(state->label->name);
	struct trace_str waker =
	    trace_value_text(trace_value_member(trace_text_str(state->args), TRACE_STR("waker")));
	struct node node = {
		.kind = NODE_RUNNABLE, .start = state->ts, .end = trace_event_end(state)
	};

	if (trace_str_is(name, "running"))
		return;
	if (!trace_str_is(name, "runnable")) {
		if (waker.len == 0 || trace_str_is(waker, "0"))
			return;
		node.kind = NODE_SLEEP;
		node.other = owners_of_tid(builder, state->track, trace_hash(waker));
	}
	node.parent = thread_of(builder, state);
	*TRACE_PUSH(builder->held_waits) = node;
}

static void
place_held_waits(struct graph_builder *builder)
{
	for (size_t i = 0; i < builder->held_waits.count; i++) {
		struct node wait = builder->held_waits.items[i];

		add_to(builder, holder_on(builder, wait.parent, trace_add_clamped(wait.start, 1)),
		    wait);
	}
	builder->held_waits.count = 0;
}

uint32_t
trace_graph_build(struct graph_builder *builder, const struct trace_event *event)
{
	struct trace_waits waits = { 0 };
	struct trace_arrival arrival;

	if (builder->held_waits.count > 0 && event->ts > builder->held_waits.items[0].start)
		place_held_waits(builder);
	builder->graph->input = event->track->input;
	builder->read_waits(event, &waits);
	if (waits.device == TRACE_DEVICE_WAIT_DETAIL)
		trace_devices_add_wait(builder->devices, event, &waits, 0);
	else if (waits.device == TRACE_DEVICE_EVENT_WAIT)
		trace_devices_add_event_wait(builder->devices, &waits);
	else if (trace_event_is_nested(event) && trace_event_is_timed(event))
		return add_slice(builder, event, &waits);
	else if (!waits.is_origin && trace_event_arrival(event, &arrival))
		add_arrival(builder, &arrival);
	else if (event->type == TRACE_TYPE_STATE && event->dur > 0)
		add_state(builder, event);
	return 0;
}

void
trace_graph_finish(struct graph_builder *builder)
{
	place_held_waits(builder);
	trace_graph_end_runs(builder->graph);
	adopt_orphans(builder);
}

void
trace_graph_builder_free(struct graph_builder *builder)
{
	free(builder->held_waits.items);
	trace_map_free(&builder->threads);
	trace_map_free(&builder->tids);
	trace_map_free(&builder->last_on_track);
	trace_map_free(&builder->main_threads);
}
