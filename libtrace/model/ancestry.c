#include "model/ancestry.h"

const struct trace_ancestry *
trace_ancestry_copy(struct trace_arena *arena, const struct trace_ancestry *ancestry,
    uint32_t inputs, struct trace_map *copies)
{
	const struct trace_ancestry *copy = NULL, *above = ancestry;
	size_t count = 0;

	for (; above != NULL; above = above->parent, count++) {
		if (copies != NULL &&
		    (copy = trace_map_get(copies, trace_key_of_slice(above->slice_id))) != NULL)
			break;
	}

	/* The ids can only be read upwards, and the copies only be placed downwards. */
	struct trace_ancestry *fresh = trace_arena_alloc(arena, count * sizeof(*fresh));

	for (size_t i = count; i-- > 0; ancestry = ancestry->parent) {
		fresh[i].slice_id = trace_id_renumbered(ancestry->slice_id, inputs);
		if (copies != NULL)
			trace_map_put(copies, trace_key_of_slice(ancestry->slice_id))->object =
			    &fresh[i];
	}
	for (size_t i = 0; i < count; copy = &fresh[i++])
		trace_ancestry_place(&fresh[i], copy);
	return copy;
}

void
trace_event_move_whole(struct trace_arena *arena, struct trace_event *event)
{
	trace_event_move(arena, event);
	event->stack = trace_stack_copy(arena, event->stack);
	if (trace_event_link(event) == NULL)
		event->ancestry = trace_ancestry_copy(arena, event->ancestry, 0, NULL);
}
