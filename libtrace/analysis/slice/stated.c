#include "analysis/slice/stated.h"

#include "analysis/slice/numbering.h"

const struct trace_ancestry *
trace_ancestry_of_stated_frame(struct trace_arena *arena, const struct trace_stack *frame,
    const struct lane *lane, const struct open_slice *nearest)
{
	const struct trace_ancestry *ancestry = nearest != NULL ? nearest->event.ancestry : NULL;
	uint64_t hash = ancestry != NULL ? (uint64_t)ancestry->slice_id : lane->key;
	size_t frames = frame != NULL ? frame->depth + 1 : 0;
	/* An event that states no depth is nested by time, which may be deeper than its stack. */
	size_t gap = frames - TRACE_MIN(frames, ancestry != NULL ? ancestry->depth + 1 : 0);
	struct trace_ancestry *missing = trace_arena_alloc(arena, gap * sizeof(*missing));

	for (size_t i = gap; i-- > 0; frame = frame->parent)
		missing[i].slice_id = trace_id_of_hash(trace_hash_mix(hash, frame->hash));
	for (size_t i = 0; i < gap; ancestry = &missing[i++])
		trace_ancestry_place(&missing[i], ancestry);
	return ancestry;
}

/* Our JSON names a parent by its id. Version 1 of the stream, and its JSON, give only a stack. */
static bool
names_parent_by_stack(const struct trace_event *event)
{
	return event->stack != NULL ||
	    (trace_event_states_parent_stack(event) && event->stated_parent_id != TRACE_NONE);
}

static uint64_t
key_of_stack(const struct lane *lane, int64_t stack_id)
{
	return trace_hash_mix(lane->key, (uint64_t)stack_id);
}

struct open_slice *
trace_stated_parent(
    const struct trace_map *by_key, const struct lane *lane, const struct trace_event *event)
{
	struct open_slice *parent = NULL;

	if (event->stack != NULL) {
		for (const struct trace_stack *frame = event->stack->parent;
		     frame != NULL && parent == NULL; frame = frame->parent)
			parent = trace_map_get(by_key, key_of_stack(lane, trace_stack_id(frame)));
		return parent != NULL && parent->event.ancestry->depth < event->stack->depth
		    ? parent
		    : NULL;
	}
	if (event->depth == 0)
		return NULL;
	if (names_parent_by_stack(event))
		parent = trace_map_get(by_key, key_of_stack(lane, event->stated_parent_id));
	else if (event->ancestry != NULL && event->ancestry->parent != NULL)
		parent =
		    trace_map_get(by_key, trace_key_of_slice(event->ancestry->parent->slice_id));
	if (parent != NULL && (parent->lane == lane || (event->flags & TRACE_FLAG_FILTERED) != 0))
		return parent;

	/* A slice that ends now can hold only an event of no length. */
	parent = trace_lane_candidate(lane, NULL);
	while (parent != NULL &&
	    (parent->event.depth >= event->depth || (parent->end <= event->ts && event->dur > 0)))
		parent = trace_lane_candidate(lane, parent);
	return parent;
}

/* Of two with one key, such as a slice and a stand-in for it, the one that lasts longer is kept. */
void
trace_offer_as_stated_parent(
    struct trace_map *by_key, struct open_slice *slice, const struct trace_event *stated)
{
	slice->stated_key = names_parent_by_stack(stated)
	    ? key_of_stack(slice->lane, trace_stack_id(slice->event.stack))
	    : trace_key_of_slice(slice->event.ancestry->slice_id);

	struct trace_map_slot *slot = trace_map_put(by_key, slice->stated_key);

	if (slot->pointer == NULL || ((struct open_slice *)slot->pointer)->end <= slice->end)
		slot->pointer = slice;
}
