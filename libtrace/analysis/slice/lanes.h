/* A lane is what slices nest on: a thread, or an async id. */
#ifndef TRACE_ANALYSIS_SLICE_LANES_H
#define TRACE_ANALYSIS_SLICE_LANES_H

#include "analysis/slice/open_slices.h"

struct lane {
	uint64_t key;
	/* Of open slices, each in the order of their starts. */
	struct trace_list candidates; /* that may yet be a parent */
	struct trace_list uncrossed;  /* inside which no earlier slice has ended */
	struct trace_list begins;     /* that wait for an end */
	size_t open_count;

	/* For flow points. */
	int64_t reserved_id; /* the next slice's id, if a point is bound to it; else 0 */
	int64_t closed_id, closed_ts, closed_dur; /* of the last slice or instant to be written */

	/* Valid while `group` is the serial number of the tie group being nested. */
	uint64_t group;
	size_t last_end, next_complete;
	bool has_completes, knows_around;
	struct open_slice *around;

	uint64_t family_key;   /* async lanes share it if they differ only in their process */
	struct lane *next_kin; /* in that family */
	struct trace_list in_input;
	bool is_listed_idle;
};

/* All zeros is empty. */
struct lanes {
	struct trace_map families; /* to the first lane of each */
	struct trace_map inputs;   /* to each one's list of lanes */
	struct lane *recent[64];   /* threads, by their keys' low bits */
	struct trace_map named_begins;
	TRACE_ARRAY(struct lane *) idle, spare;
	struct trace_arena *arena;
};

struct lane_list {
	struct lane **items;
	size_t count, capacity;
};

/* NULL if no lane of the event's family is in memory, and a new family is not allowed. */
struct lane *trace_lanes_find(struct lanes *, const struct trace_event *, bool allows_new_family);

static inline struct lane *
trace_lane_of(struct lanes *lanes, const struct trace_event *event, bool allows_new_async)
{
	uint64_t key = event->track->key + event->track->uuid;
	struct lane *lane = lanes->recent[key % TRACE_COUNT_OF(lanes->recent)];
	bool is_async = (event->flags & TRACE_FLAG_ASYNC) != 0;

	if (lane != NULL && lane->key == key && !is_async)
		return lane;
	return trace_lanes_find(lanes, event, allows_new_async || !is_async);
}

/* Async ids come and go by the million, so their lanes are freed when they are found empty. */
void trace_lanes_note_idle(struct lanes *lanes, struct lane *lane);
void trace_lanes_free_idle(struct lanes *lanes);

/* Lists the lanes that have open begins: of the track's input, or of all if track is NULL. */
void trace_lanes_list_open(struct lanes *, const struct trace_track *track, struct lane_list *list);

void trace_lanes_free(struct lanes *lanes);

static inline struct open_slice *
trace_lane_top_begin(const struct lane *lane)
{
	return TRACE_LIST_ITEM(&lane->begins, lane->begins.before, struct open_slice, begun);
}

/* The candidate that started before this one, or the innermost if that is NULL. */
static inline struct open_slice *
trace_lane_candidate(const struct lane *lane, const struct open_slice *above)
{
	const struct trace_list *node = above != NULL ? &above->candidate : &lane->candidates;

	return TRACE_LIST_ITEM(&lane->candidates, node->before, struct open_slice, candidate);
}

struct open_slice *trace_lanes_search_begin(
    struct lanes *, struct lane *, const struct trace_event *end);

/* The begin that an end closes, or NULL. It takes no longer for a deep lane. */
static inline struct open_slice *
trace_lanes_find_begin(struct lanes *lanes, struct lane *lane, const struct trace_event *end)
{
	struct open_slice *top = trace_lane_top_begin(lane);
	const struct trace_text *name = end->label->name;

	if (top != NULL &&
	    (name == NULL || name->len == 0 ||
		trace_text_hash(top->event.label->name) == name->hash))
		return top;
	return trace_lanes_search_begin(lanes, lane, end);
}

/* For a begin with is_indexed that leaves its lane's list. */
void trace_lanes_unindex_begin(struct lanes *lanes, struct open_slice *begin);

#endif
