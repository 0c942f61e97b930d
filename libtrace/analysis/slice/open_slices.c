#include "analysis/slice/open_slices.h"

/* The copies that the open slices of one track, label and parent stack share. */
struct site {
	struct trace_arena *arena; /* the site lies in it too */
	const struct trace_track *track;
	const struct trace_stack *stack;
};

struct open_slice *
trace_open_slices_grow(struct open_slices *slices)
{
	if (slices->arena == NULL)
		slices->arena = trace_arena_new(0);

	struct open_slice *slice = trace_arena_alloc(slices->arena, sizeof(*slice));

	*slice = (struct open_slice){ 0 };
	return slice;
}

/* With no parent to share them with, the site copies all the frames above it. */
static struct site *
new_site(const struct trace_event *event, const struct open_slice *parent)
{
	struct trace_event bare = { .track = event->track, .label = event->label };
	struct trace_arena *arena = trace_arena_new(sizeof(struct site) + trace_event_bytes(&bare) +
	    sizeof(struct trace_stack) + TRACE_ARENA_KEEP_BYTES);
	struct site *site = trace_arena_alloc(arena, sizeof(*site));
	const struct trace_stack *above =
	    parent != NULL ? parent->event.stack : trace_stack_copy(arena, event->stack->parent);

	trace_event_move(arena, &bare);
	if (parent != NULL)
		trace_arena_keep(arena, parent->arena);
	*site = (struct site){ arena, bare.track, trace_stack_new(arena, above, bare.label) };
	return site;
}

/* The caller gets a reference to the site's arena. */
static const struct site *
site_of(
    struct open_slices *slices, const struct trace_event *event, const struct open_slice *parent)
{
	uint64_t above = parent != NULL ? (uintptr_t)parent : event->stack->hash;
	struct trace_map_slot *slot = trace_map_put(&slices->sites,
	    trace_hash_mix(trace_hash_mix(event->track->hash, event->label->hash), above));

	if (slot->pointer == NULL)
		slot->pointer = new_site(event, parent);
	else
		trace_arena_retain(((struct site *)slot->pointer)->arena);
	return slot->pointer;
}

static void
copy_objects(struct open_slices *slices, struct open_slice *slice)
{
	struct trace_event *event = &slice->event;
	const struct open_slice *parent = slice->parent;

	/* A parent that closed within the batch has no copies, and a filter may have left a gap. */
	if (parent != NULL &&
	    (parent->arena == NULL || trace_slice_id(&parent->event) != trace_parent_id(event)))
		parent = NULL;

	const struct site *site = site_of(slices, event, parent);
	struct trace_arena *arena = trace_arena_new(trace_text_bytes(event->id) +
	    trace_text_bytes(event->args) + trace_text_bytes(event->extra) +
	    sizeof(struct trace_ancestry) + TRACE_ARENA_KEEP_BYTES);

	trace_arena_keep(arena, site->arena);
	trace_arena_release(site->arena);
	slice->arena = arena;
	slice->kept_by = 0;
	event->track = site->track;
	event->stack = site->stack;
	event->label = site->stack->label;
	event->id = trace_text_copy(arena, event->id);
	event->args = trace_text_copy(arena, event->args);
	event->extra = trace_text_copy(arena, event->extra);
	event->ancestry = parent != NULL
	    ? trace_ancestry_new(arena, parent->event.ancestry, event->ancestry->slice_id)
	    : trace_ancestry_copy(arena, event->ancestry, 0, NULL);
}

void
trace_open_slices_detach(struct open_slices *slices)
{
	for (size_t i = 0; i < slices->fresh.count; i++) {
		/* Parents go first, so that their children can point to the copies. */
		for (struct open_slice *slice = slices->fresh.items[i];
		     slice != NULL && slice->is_fresh; slice = slice->parent) {
			slice->is_fresh = false;
			if (!slice->is_open)
				break;
			*TRACE_PUSH(slices->to_copy) = slice;
		}
		while (slices->to_copy.count > 0)
			copy_objects(slices, slices->to_copy.items[--slices->to_copy.count]);
	}
	trace_map_clear(&slices->sites);
	slices->fresh.count = 0;
}

void
trace_open_slices_free(struct open_slices *slices)
{
	trace_map_free(&slices->sites);
	free(slices->fresh.items);
	free(slices->to_copy.items);
	trace_arena_release(slices->arena);
}
