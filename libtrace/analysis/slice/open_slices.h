/*
 * The slices that are open, and their memory. An open slice points into the batch that brought
 * it. If it outlives that batch it gets copies of its own, so that a slice which stays open for
 * long keeps nothing else alive.
 */
#ifndef TRACE_ANALYSIS_SLICE_OPEN_SLICES_H
#define TRACE_ANALYSIS_SLICE_OPEN_SLICES_H

#include "base/list.h"
#include "model/ancestry.h"

struct open_slice {
	struct trace_event event;
	int64_t end;     /* INT64_MAX until a begin meets its end */
	uint64_t serial; /* in the order of opening */
	struct lane *lane;
	struct open_slice *parent;
	uint64_t stated_key; /* by which children that state their parent find it; or 0 */

	/* Its places in the lists of its lane. */
	struct trace_list candidate, uncrossed, begun;
	struct trace_list namesakes; /* a ring of the lane's begins of this name, if is_indexed */
	int64_t crossed_at;          /* the end of an earlier slice that lies inside this one */

	int64_t covered_ns, covered_since; /* by its children */
	uint32_t open_children;

	uint32_t references;       /* one while it is open, one by the heap and one by each child */
	struct trace_arena *arena; /* of its copies; NULL while it points into the batch */
	uint64_t kept_by;          /* the serial number of the last output that keeps that alive */
	size_t async_bytes;        /* what it counts against the limit */
	bool is_open, is_fresh, is_indexed;
	bool has_ended_first_child; /* one that started together with it */
};

/* All zeros is empty. */
struct open_slices {
	struct trace_arena *arena; /* of the structs, which are used again */
	struct open_slice *unused;
	uint64_t next_serial;
	TRACE_ARRAY(struct open_slice *) fresh; /* opened in the current batch */
	TRACE_ARRAY(struct open_slice *) to_copy;
	struct trace_map sites;
};

struct open_slice *trace_open_slices_grow(struct open_slices *slices);

static inline struct open_slice *
trace_open_slice_new(struct open_slices *slices)
{
	struct open_slice *slice = TRACE_UNLIKELY(slices->unused == NULL)
	    ? trace_open_slices_grow(slices)
	    : slices->unused;

	slices->unused = slice->parent;
	slice->serial = slices->next_serial++;
	slice->stated_key = 0;
	slice->crossed_at = INT64_MAX;
	slice->covered_ns = 0;
	slice->open_children = 0;
	slice->references = 1;
	slice->has_ended_first_child = false;
	slice->is_open = true;
	if (TRACE_UNLIKELY(!slice->is_fresh)) {
		slice->is_fresh = true;
		*TRACE_PUSH(slices->fresh) = slice;
	}
	return slice;
}

static inline void
trace_open_slice_release(struct open_slices *slices, struct open_slice *slice)
{
	if (--slice->references > 0)
		return;
	if (TRACE_UNLIKELY(slice->arena != NULL)) {
		trace_arena_release(slice->arena);
		slice->arena = NULL;
	}
	slice->parent = slices->unused;
	slices->unused = slice;
}

/* Gives the slices that are still open their own copies, before the current batch is let go. */
void trace_open_slices_detach(struct open_slices *slices);

/* Every slice must have been released. */
void trace_open_slices_free(struct open_slices *slices);

#endif
