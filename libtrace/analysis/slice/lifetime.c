/* The memory of open slices and lanes. */
#include "analysis/slice/nest.h"

/* What the open slices of one track, label and parent share. It lies in its own arena. */
struct site {
	struct trace_arena *arena;
	const struct trace_track *track;
	const struct trace_stack *stack;
};

void
trace_nest_init(struct nest *nest)
{
	link_init(&nest->async_begins);
	nest->slices_arena = trace_arena_new(0);
}

static struct link *
lanes_of_input(struct nest *nest, const struct trace_track *track)
{
	/* A thread that all inputs share ends with none of them. */
	uint64_t input = (track->traits & TRACE_TRACK_SAME_HOST) != 0 ? UINT64_MAX : track->input;
	struct trace_map_slot *slot = trace_map_put(&nest->inputs, trace_hash_mix(0, input));

	if (slot->pointer == NULL) {
		slot->pointer = trace_arena_alloc(nest->slices_arena, sizeof(struct link));
		link_init(slot->pointer);
	}
	return slot->pointer;
}

struct lane *
trace_nest_find_lane(struct nest *nest, const struct trace_event *event)
{
	uint64_t key = trace_event_lane(event);
	struct trace_map_slot *slot = trace_map_put(&nest->lanes, key);
	struct lane *lane = slot->pointer;
	bool is_async = (event->flags & TRACE_FLAG_ASYNC) != 0;

	if (lane == NULL) {
		lane = slot->pointer = nest->spare_lanes.count > 0
		    ? nest->spare_lanes.items[--nest->spare_lanes.count]
		    : trace_arena_alloc(nest->slices_arena, sizeof(*lane));
		*lane = (struct lane){ .key = key };
		link_init(&lane->candidates);
		link_init(&lane->uncrossed);
		link_init(&lane->begins);
		link_append(lanes_of_input(nest, event->track), &lane->in_input);
		if (is_async)
			trace_nest_note_idle(nest, lane);
	}
	if (!is_async)
		nest->recent_lanes[key % TRACE_COUNT_OF(nest->recent_lanes)] = lane;
	return lane;
}

void
trace_nest_note_idle(struct nest *nest, struct lane *lane)
{
	if (!lane->is_listed_idle)
		*TRACE_PUSH(nest->idle) = lane;
	lane->is_listed_idle = true;
}

static void
free_idle_lanes(struct nest *nest)
{
	while (nest->idle.count > 0) {
		struct lane *lane = nest->idle.items[--nest->idle.count];

		lane->is_listed_idle = false;
		if (lane->open_count > 0)
			continue;
		link_remove(&lane->in_input);
		nest->recent_lanes[lane->key % TRACE_COUNT_OF(nest->recent_lanes)] = NULL;
		trace_map_remove(&nest->lanes, lane->key);
		*TRACE_PUSH(nest->spare_lanes) = lane;
	}
}

void
trace_nest_start_batch(struct nest *nest, struct trace_arena *input, size_t capacity)
{
	nest->out = trace_batch_new(TRACE_MIN(capacity, NEST_MAX_OUT_EVENTS));
	nest->out->order = TRACE_SLICED;
	nest->out_serial++;
	if (input != NULL)
		trace_arena_keep(nest->out->arena, input);
}

/* Any number of slices may end at once, and the stages that follow count on modest batches. */
void
trace_nest_make_room(struct nest *nest)
{
	struct trace_batch *out = nest->out;

	if (out->count < NEST_MAX_OUT_EVENTS)
		return;
	if (nest->stage != NULL && !nest->has_failed)
		nest->has_failed = trace_gather(&nest->gatherer, nest->stage,
				       trace_batch_copy(out, 0, out->count), 0) < 0;
	nest->passed_count += out->count;
	out->count = 0;
}

static struct site *
new_site(
    const struct trace_event *event, const struct trace_stack *above, struct trace_arena *its_arena)
{
	struct trace_event bare = { .track = event->track, .label = event->label };
	struct trace_arena *arena = trace_arena_new(sizeof(struct site) + trace_event_bytes(&bare) +
	    sizeof(struct trace_stack) + TRACE_ARENA_KEEP_BYTES);
	struct site *site = trace_arena_alloc(arena, sizeof(*site));

	trace_event_move(arena, &bare);
	if (its_arena != NULL)
		trace_arena_keep(arena, its_arena);
	else
		above = trace_stack_copy(arena, above);
	*site = (struct site){ arena, bare.track, trace_stack_new(arena, above, bare.label) };
	return site;
}

/* The caller gets a reference to the site's arena. */
static const struct site *
site_of(struct nest *nest, const struct open_slice *slice)
{
	const struct trace_event *event = &slice->event;
	struct trace_arena *parent_arena = slice->parent != NULL ? slice->parent->arena : NULL;
	const struct trace_stack *above =
	    parent_arena != NULL ? slice->parent->event.stack : event->stack->parent;
	struct trace_map_slot *slot = trace_map_put(&nest->sites,
	    trace_hash_mix(
		trace_hash_mix(event->track->hash, event->label->hash), (uintptr_t)above));

	if (slot->pointer == NULL)
		slot->pointer = new_site(event, above, parent_arena);
	else
		trace_arena_retain(((struct site *)slot->pointer)->arena);
	return slot->pointer;
}

/* A slice that stays open for long must keep nothing alive that it does not need. */
static void
give_arena(struct nest *nest, struct open_slice *slice)
{
	struct trace_event *event = &slice->event;
	const struct site *site = site_of(nest, slice);
	size_t own_bytes = trace_text_bytes(event->id) + trace_text_bytes(event->args) +
	    trace_text_bytes(event->extra);

	slice->kept_by = 0;
	slice->arena = site->arena;
	event->track = site->track;
	event->stack = site->stack;
	event->label = site->stack->label;
	if (own_bytes == 0)
		return;
	slice->arena = trace_arena_new(own_bytes + TRACE_ARENA_KEEP_BYTES);
	trace_arena_keep(slice->arena, site->arena);
	trace_arena_release(site->arena);
	event->id = trace_text_copy(slice->arena, event->id);
	event->args = trace_text_copy(slice->arena, event->args);
	event->extra = trace_text_copy(slice->arena, event->extra);
}

/* Parents go first, so that their children can point to the copies. */
static void
give_arenas(struct nest *nest, struct open_slice *slice)
{
	for (; slice != NULL && slice->is_fresh; slice = slice->parent) {
		slice->is_fresh = false;
		if (!slice->is_open)
			break;
		*TRACE_PUSH(nest->lineage) = slice;
	}
	while (nest->lineage.count > 0)
		give_arena(nest, nest->lineage.items[--nest->lineage.count]);
}

struct trace_batch *
trace_nest_take_batch(struct nest *nest)
{
	struct trace_batch *out = nest->out;

	for (size_t i = 0; i < nest->fresh.count; i++)
		give_arenas(nest, nest->fresh.items[i]);
	trace_map_clear(&nest->sites);
	nest->fresh.count = 0;
	free_idle_lanes(nest);
	trace_map_clear(&nest->just_closed);
	nest->passed_count += out->count;
	nest->out = NULL;
	return out;
}

/* After a failure slices are still open; closing them is the way to reach them all. */
void
trace_nest_free(struct nest *nest)
{
	struct trace_diagnostics unheard = { 0 };

	nest->diag = &unheard;
	nest->totals = NULL;
	nest->stage = NULL;
	trace_nest_start_batch(nest, NULL, 0);
	trace_nest_cut(nest, NULL, INT64_MAX);
	trace_nest_close_until(nest, INT64_MAX);
	trace_batch_free(trace_nest_take_batch(nest));
	nest->diag = NULL;
	trace_map_free(&nest->lanes);
	trace_map_free(&nest->just_closed);
	trace_map_free(&nest->inputs);
	trace_map_free(&nest->named_begins);
	trace_map_free(&nest->sites);
	trace_gatherer_free(&nest->gatherer);
	free(nest->ends.items);
	free(nest->fresh.items);
	free(nest->lineage.items);
	free(nest->idle.items);
	free(nest->spare_lanes.items);
	trace_arena_release(nest->slices_arena);
	trace_buf_free(&nest->scratch);
}
