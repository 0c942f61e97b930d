/*
 * The identity of slices. The slicer decides each slice's parent once, and the slice then carries
 * the ids of all its ancestors. So a filter can remove any of them, and the rest still know how
 * they are related. No other code works out a parent.
 */
#ifndef TRACE_MODEL_ANCESTRY_H
#define TRACE_MODEL_ANCESTRY_H

#include "base/map.h"
#include "model/event.h"

/*
 * An id is its input's number above a count of the input's slices, so it does not depend on what
 * else is read, or when. A hashed id replaces a stated one that does not fit that form. A global
 * id means the same slice in every input, as a span's does, and is never renumbered.
 */
enum { TRACE_ID_COUNT_BITS = 36 };
#define TRACE_ID_HASHED (INT64_C(1) << 61)
#define TRACE_ID_GLOBAL (INT64_C(1) << 62)

/* It leaves room to be renumbered. */
static inline int64_t
trace_id_of_hash(uint64_t hash)
{
	return TRACE_ID_HASHED | (int64_t)(hash >> 4);
}

/* The id that a slice gets when its trace is read after `inputs` others. 0 stays 0. */
static inline int64_t
trace_id_renumbered(int64_t id, uint32_t inputs)
{
	return id == 0 || id >= TRACE_ID_GLOBAL ? id
						: id + ((int64_t)inputs << TRACE_ID_COUNT_BITS);
}

/* The key of a slice in a map. Ids come in runs, and within a run these keys never collide. */
static inline uint64_t
trace_key_of_slice(int64_t id)
{
	return trace_hash_mix(0, (uint64_t)id >> 10) + (uint64_t)id * 0x9e3779b97f4a7c15;
}

/*
 * Puts a slice under parent, which may be NULL. Where the parent's jump and the next are equally
 * long, this one spans both. Jumps are then 1, 3, 7, 15... steps long, and a search reaches any
 * ancestor in a logarithmic number of moves.
 */
static inline void
trace_ancestry_place(struct trace_ancestry *ancestry, const struct trace_ancestry *parent)
{
	const struct trace_ancestry *jump = parent != NULL ? parent->jump : NULL;

	ancestry->parent = parent;
	ancestry->depth = parent != NULL ? parent->depth + 1 : 0;
	ancestry->jump = jump != NULL && jump->jump != NULL &&
		parent->depth - jump->depth == jump->depth - jump->jump->depth
	    ? jump->jump
	    : parent;
}

static inline struct trace_ancestry *
trace_ancestry_new(struct trace_arena *arena, const struct trace_ancestry *parent, int64_t id)
{
	struct trace_ancestry *ancestry = trace_arena_alloc(arena, sizeof(*ancestry));

	ancestry->slice_id = id;
	trace_ancestry_place(ancestry, parent);
	return ancestry;
}

/* Its ancestor that has this many ancestors, or itself if it has no more than that. */
static inline const struct trace_ancestry *
trace_ancestor_at(const struct trace_ancestry *ancestry, uint32_t depth)
{
	while (ancestry->depth > depth && ancestry->parent != NULL)
		ancestry = ancestry->jump->depth >= depth ? ancestry->jump : ancestry->parent;
	return ancestry;
}

/* The one test of whether a slice lies under another. It reads only the other's id and depth. */
static inline bool
trace_is_ancestor(const struct trace_ancestry *other, const struct trace_ancestry *slice)
{
	return other->depth < slice->depth &&
	    trace_ancestor_at(slice, other->depth)->slice_id == other->slice_id;
}

/* trace_event_prefetch(), for a loop that also reads each event's ancestry. */
static inline void
trace_slice_prefetch(const struct trace_event *events, size_t index, size_t count)
{
	trace_event_prefetch(events, index, count);
	if (index + 8 < count)
		__builtin_prefetch(events[index + 8].ancestry);
}

/* These two give 0 for an event that has none. */
static inline int64_t
trace_slice_id(const struct trace_event *event)
{
	return trace_event_is_nested(event) ? event->ancestry->slice_id : 0;
}

static inline int64_t
trace_parent_id(const struct trace_event *event)
{
	return trace_event_is_nested(event) && event->ancestry->parent != NULL
	    ? event->ancestry->parent->slice_id
	    : 0;
}

/*
 * A copy in arena, renumbered for `inputs` others. Accepts NULL. `copies` may be NULL too; else it
 * remembers by id what was copied, so that slices go on sharing their ancestors.
 */
const struct trace_ancestry *trace_ancestry_copy(
    struct trace_arena *, const struct trace_ancestry *, uint32_t inputs, struct trace_map *copies);

/* As trace_event_move(), with the stack and the ancestry too. An event of any type may have a
 * stack. */
void trace_event_move_whole(struct trace_arena *, struct trace_event *event);

#endif
