/*
 * The slices that are open, and the rules by which they nest. Calls come in the order of time;
 * moment.h settles the order of those that share one.
 */
#ifndef TRACE_ANALYSIS_SLICE_NEST_H
#define TRACE_ANALYSIS_SLICE_NEST_H

#include "analysis/slice/totals.h"
#include "base/heap.h"
#include "base/map.h"
#include "stream/gather.h"

enum { NEST_MAX_OUT_EVENTS = 8 * TRACE_BATCH_EVENTS };

/* A place in a circular list. A list is a link of its own, so that no end is a special case. */
struct link {
	struct link *before, *after;
};

struct open_slice {
	struct trace_event event;
	int64_t end; /* INT64_MAX until a begin meets its end */
	uint64_t serial;
	struct lane *lane;
	struct open_slice *parent;

	struct link candidate; /* among those that may yet be a parent */
	struct link uncrossed; /* among those inside which no earlier slice has ended */
	struct link aging;     /* among the async begins */
	struct link begun;     /* among the lane's begins */
	struct link namesakes; /* a ring of the lane's begins of this name, if is_indexed */
	int64_t crossed_at;

	int64_t covered_ns, covered_since; /* by its children */
	uint32_t open_children;
	struct open_slice *waiting; /* instants, last first, that go if it proves too short */

	/* Its objects lie in the current batch, until it outlives that and gets an arena. */
	struct trace_arena *arena;
	uint64_t kept_by;
	uint32_t holds;     /* on this struct: while it is open, by the heap, and by each child */
	size_t async_bytes; /* what it adds to the nest's */
	bool is_open, is_dropped, is_fresh, is_indexed;
};

/* A thread, or an async id. */
struct lane {
	uint64_t key;
	struct link candidates, uncrossed, begins; /* in order of their starts */
	size_t open_count;
	struct link in_input;
	bool is_listed_idle;

	/* For moment.c. */
	bool knows_around;
	uint64_t moment;
	size_t ends_until, first_complete;
	struct open_slice *around;
};

struct closed_heir {
	uint64_t serial;
	size_t position; /* in all the output */
};

/* For fork.c: the slices that a nest starts with, which have the first serial numbers. */
struct inheritance {
	size_t count;
	TRACE_ARRAY(struct closed_heir) closed;
};

struct nest {
	struct trace_diagnostics *diag;
	int64_t min_dur_ns;
	size_t max_async_bytes;
	struct trace_totals *totals; /* may be NULL */

	struct trace_batch *out;
	uint64_t out_serial;
	size_t passed_count;       /* of events, before those in out */
	struct trace_stage *stage; /* passes on the output, through the gatherer; may be NULL */
	struct trace_gatherer gatherer;
	bool has_failed; /* the diagnostics has the error */

	struct trace_map lanes, inputs; /* inputs: each one's list of lanes */
	struct lane
	    *recent_lanes[64];  /* by their keys' low bits, as threads take turns unpredictably */
	struct trace_heap ends; /* complete events, the latest started first on a tie */
	struct trace_map named_begins; /* a lane and name to its innermost indexed begin */
	struct link async_begins;
	size_t async_bytes;
	uint64_t next_serial;
	size_t open_count, waiting_count;
	struct inheritance inheritance;
	/* An async end may follow a child's begin at one time. Read back, it finds its parent here.
	 */
	struct trace_map just_closed; /* a stack id to its stack */
	int64_t just_closed_at;

	struct open_slice *unused;
	TRACE_ARRAY(struct open_slice *) fresh, lineage;
	TRACE_ARRAY(struct lane *) idle, spare_lanes;
	struct trace_map sites; /* of the slices that are getting arenas */
	struct trace_arena *slices_arena;
	struct trace_buf scratch;
};

void trace_nest_init(struct nest *nest);
void trace_nest_free(struct nest *nest);

/* Starts the output for events that the arena keeps alive. */
void trace_nest_start_batch(struct nest *nest, struct trace_arena *input, size_t capacity);

/* Gives the output, after copying out of it what the open slices need. */
struct trace_batch *trace_nest_take_batch(struct nest *nest);

void trace_nest_make_room(struct nest *nest);

/* Adds to the output. The copy may be changed until the next call. */
static inline struct trace_event *
trace_nest_emit(struct nest *nest, const struct trace_event *event)
{
	if (TRACE_UNLIKELY(nest->out->count == nest->out->capacity))
		trace_nest_make_room(nest);
	return trace_batch_add(nest->out, event);
}

struct lane *trace_nest_find_lane(struct nest *nest, const struct trace_event *event);

static inline struct lane *
trace_nest_lane(struct nest *nest, const struct trace_event *event)
{
	struct lane *lane =
	    nest->recent_lanes[event->track->key % TRACE_COUNT_OF(nest->recent_lanes)];

	if (lane != NULL && lane->key == event->track->key &&
	    (event->flags & TRACE_FLAG_ASYNC) == 0)
		return lane;
	return trace_nest_find_lane(nest, event);
}

/* Whether an end has a name, and it is not that of the begin. */
static inline bool
trace_end_names_another(const struct trace_event *end, const struct trace_event *begin)
{
	const struct trace_text *name = end->label->name;

	return name != NULL && name->len > 0 && trace_text_hash(begin->label->name) != name->hash;
}

/* What an async begin takes while it is open. */
size_t trace_nest_async_bytes(const struct trace_event *begin);

void trace_nest_begin(struct nest *, struct lane *, const struct trace_event *begin);
void trace_nest_end(struct nest *, struct lane *, const struct trace_event *end);

/*
 * Takes the begins and ends at the front that each have a time of their own, later than *now, and
 * gives how many. That is most of many traces, so it has a loop of its own.
 */
size_t trace_nest_lone_pairs(struct nest *, const struct trace_event *, size_t count, int64_t *now);

void trace_nest_complete(struct nest *, struct lane *, const struct trace_event *slice);

/* An instant, or a complete event that is of length zero or late: neither is ever a parent. */
void trace_nest_leaf(struct nest *, struct lane *, const struct trace_event *event);

/* The same in two steps, for complete events that share the slice strictly around them, or NULL. */
struct open_slice *trace_nest_around(const struct lane *, const struct trace_event *slice);
void trace_nest_leaf_in(struct nest *, struct open_slice *around, const struct trace_event *slice);

/*
 * An event of no length that states its depth, as our own JSON does. Until the moment's slices
 * are all open, it is refused (false) unless its stated parent is there.
 */
bool trace_nest_stated_point(
    struct nest *, struct lane *, const struct trace_event *, bool is_final);

void trace_nest_close_next(struct nest *nest);

/* Closes the complete events that end by then. */
static inline void
trace_nest_close_until(struct nest *nest, int64_t time)
{
	while (nest->ends.count > 0 && nest->ends.items[0].time <= time)
		trace_nest_close_next(nest);
}

/* Closes as unfinished the begins of the track's input, or of every input if track is NULL. */
void trace_nest_cut(struct nest *nest, const struct trace_track *track, int64_t time);

/* Bookkeeping that the files of this folder share. */
void trace_nest_note_idle(struct nest *nest, struct lane *lane);

/* Lists an open begin, or an open complete event, where what closes it will look. */
void trace_nest_await_end(struct nest *nest, struct open_slice *begin);
void trace_nest_await_time(struct nest *nest, struct open_slice *slice);

static inline struct open_slice *
trace_nest_new_slice(struct nest *nest)
{
	struct open_slice *slice = nest->unused;

	if (TRACE_UNLIKELY(slice == NULL)) {
		slice = trace_arena_alloc(nest->slices_arena, sizeof(*slice));
		*slice = (struct open_slice){ 0 };
	}
	nest->unused = slice->parent;
	slice->serial = nest->next_serial++;
	slice->crossed_at = INT64_MAX;
	slice->covered_ns = 0;
	slice->open_children = 0;
	slice->waiting = NULL;
	slice->holds = 1;
	slice->is_open = true;
	if (TRACE_UNLIKELY(!slice->is_fresh)) {
		slice->is_fresh = true;
		*TRACE_PUSH(nest->fresh) = slice;
	}
	return slice;
}

static inline void
trace_nest_let_go(struct nest *nest, struct open_slice *slice)
{
	if (--slice->holds > 0)
		return;
	if (TRACE_UNLIKELY(slice->arena != NULL)) {
		trace_arena_release(slice->arena);
		slice->arena = NULL;
	}
	slice->parent = nest->unused;
	nest->unused = slice;
}

/* The lane's innermost begin of this name, or NULL. It takes no longer for a deep lane. */
struct open_slice *trace_nest_find_begin(struct nest *, struct lane *, uint64_t name_hash);
void trace_nest_unindex_begin(struct nest *nest, struct open_slice *begin);

#define NEST_OWNER(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline void
link_init(struct link *link)
{
	link->before = link->after = link;
}

static inline void
link_append(struct link *list, struct link *link)
{
	link->before = list->before;
	link->after = list;
	link->before->after = link;
	list->before = link;
}

/* Removing twice does no harm. */
static inline void
link_remove(struct link *link)
{
	link->before->after = link->after;
	link->after->before = link->before;
	link_init(link);
}

/* The begin outside a link of the lane's list, or NULL. */
static inline struct open_slice *
outer_begin(const struct lane *lane, const struct link *link)
{
	return link->before != &lane->begins ? NEST_OWNER(link->before, struct open_slice, begun)
					     : NULL;
}

static inline struct open_slice *
top_begin(const struct lane *lane)
{
	return outer_begin(lane, &lane->begins);
}

#endif
