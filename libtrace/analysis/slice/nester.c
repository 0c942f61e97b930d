#include "analysis/slice/nester.h"

#include "analysis/slice/stated.h"
#include "base/limits.h"
#include "model/notes.h"

/* What an open async slice costs besides its texts: its struct, lane, arena and table slots. */
enum { ASYNC_OVERHEAD_BYTES = 768 };

static void
keep_objects(struct nester *nester, struct open_slice *slice)
{
	if (TRACE_UNLIKELY(slice->arena != NULL) && slice->kept_by != nester->output.serial) {
		trace_arena_keep(nester->output.batch->arena, slice->arena);
		slice->kept_by = nester->output.serial;
	}
}

/* Gives the event its stack, ancestry and depth, and gives its id. */
static inline int64_t
place_under(struct nester *nester, struct lane *lane, struct trace_event *event, int64_t id,
    struct open_slice *parent)
{
	struct trace_arena *arena = nester->output.batch->arena;
	const struct trace_ancestry *above = parent != NULL ? parent->event.ancestry : NULL;

	if (parent != NULL)
		keep_objects(nester, parent);
	if ((event->flags & TRACE_FLAG_ASYNC) != 0 && parent != NULL &&
	    parent->event.ts == event->ts)
		event->flags |= TRACE_FLAG_SHARES_START;
	if (TRACE_UNLIKELY(event->stack != NULL))
		above = trace_ancestry_of_stated_frame(arena, event->stack->parent, lane, parent);
	else
		event->stack = trace_stack_new(
		    arena, parent != NULL ? parent->event.stack : NULL, event->label);
	/* A span whose parent is missing is a root, but keeps the id that it states. */
	if (TRACE_UNLIKELY(event->depth == 0 && event->ancestry != NULL))
		above = event->ancestry->parent;
	if (TRACE_UNLIKELY(lane->reserved_id != 0) && event->ancestry == NULL) {
		id = lane->reserved_id;
		lane->reserved_id = 0;
	}
	event->ancestry = trace_ancestry_new(arena, above, id);
	/* A stream may state any depth for the parent, up to the greatest that it can hold. */
	if (event->depth < 0)
		event->depth =
		    parent != NULL ? TRACE_MIN(parent->event.depth, INT32_MAX - 2) + 1 : 0;
	return id;
}

/* Writes a nested event, unless it only stands in for one that a filter removed. */
static inline void
write_nested(struct nester *nester, struct lane *lane, struct trace_event *event, int64_t self)
{
	if (TRACE_UNLIKELY((event->flags & TRACE_FLAG_IMPLIED) != 0))
		return;
	if ((event->flags & TRACE_FLAG_FILTERED) == 0)
		event->self = self;
	event->flags &= (uint16_t)~TRACE_FLAG_STATED;
	lane->closed_id = event->ancestry->slice_id;
	lane->closed_ts = trace_event_end(event);
	lane->closed_dur = event->dur;
	trace_slicer_output_add(&nester->output, event);
}

/*
 * Marks the slices that started inside this one and are still open. Each is flagged as an overlap
 * unless it ends at this time too:
 *
 *     [------ slice ------]
 *              [------ later ------]
 */
static void
cross_later_slices(struct open_slice *slice, int64_t end)
{
	struct trace_list *head = &slice->lane->uncrossed;

	for (struct trace_list *node = head->before; node != head;) {
		struct open_slice *later =
		    TRACE_LIST_ITEM(head, node, struct open_slice, uncrossed);

		if (later->serial <= slice->serial)
			break;
		node = node->before;
		if (later->event.ts < end) {
			later->crossed_at = end;
			trace_list_remove(&later->uncrossed);
		}
	}
}

/* A parent is covered from when its first open child starts until its last open child ends. */
static void
leave_parent(struct nester *nester, struct open_slice *slice, int64_t end)
{
	struct open_slice *parent = slice->parent;

	if (parent == NULL)
		return;
	if (parent->event.ts == slice->event.ts &&
	    (slice->event.flags & (TRACE_FLAG_UNFINISHED | TRACE_FLAG_ASYNC)) == 0)
		parent->has_ended_first_child = true;
	if (--parent->open_children == 0 && end > parent->covered_since)
		parent->covered_ns = trace_add_clamped(
		    parent->covered_ns, trace_subtract_clamped(end, parent->covered_since));
	slice->parent = NULL;
	trace_open_slice_release(&nester->slices, parent);
}

/* The slice's event has its duration by now. */
static void
close_slice(struct nester *nester, struct open_slice *slice)
{
	struct trace_event *event = &slice->event;
	struct lane *lane = slice->lane;
	int64_t end = trace_event_end(event);
	int64_t self = event->dur - TRACE_MIN(slice->covered_ns, event->dur);

	if (slice->open_children > 0 && end > slice->covered_since)
		self -= TRACE_MIN(trace_subtract_clamped(end, slice->covered_since), self);
	if (slice->crossed_at < end && (event->flags & TRACE_FLAG_STATED) == 0)
		event->flags |= TRACE_FLAG_OVERLAP;
	if ((event->flags & TRACE_FLAG_UNFINISHED) != 0 && slice->has_ended_first_child)
		event->flags |= TRACE_FLAG_SHARES_START;
	keep_objects(nester, slice);
	write_nested(nester, lane, event, self);
	if (TRACE_UNLIKELY(slice->stated_key != 0) &&
	    trace_map_get(&nester->stated, slice->stated_key) == slice)
		trace_map_remove(&nester->stated, slice->stated_key);
	if (lane->uncrossed.before != &slice->uncrossed)
		cross_later_slices(slice, end);
	trace_list_remove(&slice->candidate);
	trace_list_remove(&slice->uncrossed);
	leave_parent(nester, slice, end);
	slice->is_open = false;
	lane->open_count--;
	if ((event->flags & TRACE_FLAG_ASYNC) != 0) {
		nester->async_bytes -= slice->async_bytes;
		trace_lanes_note_idle(&nester->lanes, lane);
	}
	trace_open_slice_release(&nester->slices, slice);
}

void
trace_nest_close_next(struct nester *nester)
{
	struct open_slice *slice = trace_heap_pop(&nester->ends);

	if (slice->is_open)
		close_slice(nester, slice);
	trace_open_slice_release(&nester->slices, slice);
}

/* Closes, ahead of their turn, the lane's innermost complete events that end by then. */
static void
close_expired(struct nester *nester, struct lane *lane, int64_t time)
{
	for (struct open_slice *top; (top = trace_lane_candidate(lane, NULL)) != NULL &&
	     top->end <= time && top->event.type == TRACE_TYPE_SLICE;)
		close_slice(nester, top);
}

static __attribute__((noinline)) void
refuse_depth(struct nester *nester, const struct trace_event *event)
{
	nester->output.has_failed = true;
	trace_fail(nester->output.stage->diag,
	    "slices nest deeper than the limit of %d at \"%.*s\" on thread %.*s; are ends missing?",
	    TRACE_MAX_DEPTH,
	    TRACE_STR_PRINT(
		trace_str_of(event->label->name != NULL ? event->label->name->bytes : "")),
	    TRACE_STR_PRINT(trace_text_str(event->track->tid)));
}

static inline struct open_slice *
open_slice(struct nester *nester, struct lane *lane, const struct trace_event *event, int64_t id,
    struct open_slice *parent)
{
	if (TRACE_UNLIKELY(parent != NULL && parent->event.stack->depth + 1 >= TRACE_MAX_DEPTH)) {
		refuse_depth(nester, event);
		parent = NULL;
	}

	struct open_slice *slice = trace_open_slice_new(&nester->slices);

	slice->event = *event;
	place_under(nester, lane, &slice->event, id, parent);
	slice->end = event->type == TRACE_TYPE_SLICE ? trace_event_end(event) : INT64_MAX;
	slice->lane = lane;
	slice->parent = parent;
	trace_list_append(&lane->candidates, &slice->candidate);
	trace_list_append(&lane->uncrossed, &slice->uncrossed);
	lane->open_count++;
	if (parent != NULL) {
		parent->references++;
		if (parent->open_children++ == 0)
			parent->covered_since = event->ts;
	}
	if (TRACE_UNLIKELY(event->depth >= 0))
		trace_offer_as_stated_parent(&nester->stated, slice, event);
	if ((event->flags & TRACE_FLAG_ASYNC) != 0)
		nester->async_bytes += slice->async_bytes =
		    ASYNC_OVERHEAD_BYTES + trace_event_bytes(event);
	return slice;
}

/*
 * A slice stops being a candidate once a later one outlasts it. Whatever starts from then on and
 * fits into the first one fits into the second too, and the later start wins:
 *
 *     [------ first ------]
 *              [------ second ------]
 *                 [ x ]
 */
int64_t
trace_nest_complete(
    struct nester *nester, struct lane *lane, const struct trace_event *event, int64_t id)
{
	int64_t end = trace_event_end(event);
	struct open_slice *top;

	while ((top = trace_lane_candidate(lane, NULL)) != NULL &&
	    (event->depth >= 0 ? top->event.depth >= event->depth : top->end < end))
		trace_list_remove(&top->candidate);

	struct open_slice *slice = open_slice(nester, lane, event, id,
	    event->depth >= 0 ? trace_stated_parent(&nester->stated, lane, event) : top);

	slice->references++;
	trace_heap_push(&nester->ends, (struct trace_heap_item){ end, ~slice->serial, slice });
	return slice->event.ancestry->slice_id;
}

/* For a begin or an instant, neither of which has a known end to go by. */
static inline struct open_slice *
parent_at_start(struct nester *nester, struct lane *lane, const struct trace_event *event)
{
	if (TRACE_UNLIKELY(event->depth >= 0))
		return trace_stated_parent(&nester->stated, lane, event);
	close_expired(nester, lane, event->ts);
	return trace_lane_candidate(lane, NULL);
}

int64_t
trace_nest_begin(
    struct nester *nester, struct lane *lane, const struct trace_event *event, int64_t id)
{
	if (TRACE_UNLIKELY((event->track->traits & TRACE_TRACK_UNNESTABLE) != 0) &&
	    trace_lane_top_begin(lane) != NULL)
		return trace_lane_top_begin(lane)->event.ancestry->slice_id;

	struct open_slice *slice =
	    open_slice(nester, lane, event, id, parent_at_start(nester, lane, event));

	trace_list_append(&lane->begins, &slice->begun);
	return slice->event.ancestry->slice_id;
}

int64_t
trace_nest_leaf(struct nester *nester, struct lane *lane, const struct trace_event *event,
    int64_t id, struct open_slice *around)
{
	struct trace_event leaf = *event;

	id = place_under(nester, lane, &leaf, id,
	    event->stack == NULL ? around : trace_stated_parent(&nester->stated, lane, event));
	write_nested(nester, lane, &leaf, leaf.dur);
	return id;
}

int64_t
trace_nest_instant(
    struct nester *nester, struct lane *lane, const struct trace_event *event, int64_t id)
{
	return trace_nest_leaf(nester, lane, event, id, parent_at_start(nester, lane, event));
}

struct open_slice *
trace_nest_around(const struct lane *lane, const struct trace_event *event)
{
	struct open_slice *parent = trace_lane_candidate(lane, NULL);

	while (parent != NULL &&
	    (parent->event.ts >= event->ts || parent->end < trace_event_end(event)))
		parent = trace_lane_candidate(lane, parent);
	return parent;
}

static void
forget_self(struct trace_event *slice)
{
	slice->flags |= TRACE_FLAG_FILTERED;
	slice->self = TRACE_NONE;
}

/*
 * If nothing has happened on its lane since it started, it nests as if it had come in time.
 * Otherwise its children may have gone to the slice around it, so the self time of neither can be
 * known.
 */
void
trace_nest_late(
    struct nester *nester, struct lane *lane, const struct trace_event *event, int64_t id)
{
	struct open_slice *top = trace_lane_candidate(lane, NULL),
			  *around = trace_nest_around(lane, event);
	struct trace_event leaf = *event;

	if (lane->closed_ts <= event->ts &&
	    (top == NULL || (top->event.ts <= event->ts && top->end >= trace_event_end(event)))) {
		trace_nest_complete(nester, lane, event, id);
		return;
	}
	if ((event->flags & TRACE_FLAG_FILTERED) == 0) {
		forget_self(&leaf);
		if (around != NULL)
			forget_self(&around->event);
	}
	trace_nest_leaf(nester, lane, &leaf, id, around);
}

static void
unlist_begin(struct nester *nester, struct open_slice *begin)
{
	trace_list_remove(&begin->begun);
	if (TRACE_UNLIKELY(begin->is_indexed))
		trace_lanes_unindex_begin(&nester->lanes, begin);
}

static void
cut_begin(struct nester *nester, struct open_slice *slice, int64_t time)
{
	unlist_begin(nester, slice);
	close_expired(nester, slice->lane, time);
	slice->event.type = TRACE_TYPE_SLICE;
	trace_event_end_at(&slice->event, time);
	slice->event.flags |= TRACE_FLAG_UNFINISHED;
	if (!nester->output.has_failed)
		trace_diagnostics_count(
		    nester->output.stage->diag, TRACE_COUNT_UNFINISHED_SLICES, 1);
	close_slice(nester, slice);
}

static void
note_ending_thread(
    struct nester *nester, struct trace_event *slice, const struct trace_track *track)
{
	struct trace_notes notes = trace_no_notes();

	if (track->process_key == slice->track->process_key &&
	    trace_parse_integer(trace_text_str(track->tid), &notes.values[TRACE_NOTE_END_TID]))
		trace_event_add_notes(slice, &notes, nester->output.batch->arena, &nester->scratch);
}

static inline void
close_begin(struct nester *nester, struct open_slice *begin, const struct trace_event *end)
{
	close_expired(nester, begin->lane, end->ts);
	trace_event_join(nester->output.batch->arena, &nester->scratch, &begin->event, end);
	if (TRACE_UNLIKELY(end->track->key != begin->event.track->key))
		note_ending_thread(nester, &begin->event, end->track);
	close_slice(nester, begin);
}

/* Perfetto's SDK and atrace may both write to one thread, and neither knows of the other. */
static inline bool
has_same_writer(const struct open_slice *begin, const struct trace_event *end)
{
	return ((begin->event.track->traits ^ end->track->traits) & TRACE_TRACK_PERFETTO) == 0;
}

static __attribute__((noinline)) struct open_slice *
top_begin_of_writer(const struct lane *lane, const struct trace_event *end)
{
	struct open_slice *begin = trace_lane_top_begin(lane);

	while (begin != NULL && !has_same_writer(begin, end))
		begin =
		    TRACE_LIST_ITEM(&lane->begins, begin->begun.before, struct open_slice, begun);
	return begin;
}

int64_t
trace_nest_end(struct nester *nester, struct lane *lane, const struct trace_event *end)
{
	struct open_slice *begin = trace_lanes_find_begin(&nester->lanes, lane, end);
	struct open_slice *top = trace_lane_top_begin(lane);

	if (TRACE_UNLIKELY(begin != NULL && !has_same_writer(begin, end)))
		begin = top = top_begin_of_writer(lane, end);
	if (TRACE_UNLIKELY(begin == NULL)) {
		trace_diagnostics_count(nester->output.stage->diag, TRACE_COUNT_UNMATCHED_ENDS, 1);
		return 0;
	}

	int64_t id = begin->event.ancestry->slice_id;
	bool is_early = begin != top && (end->flags & TRACE_FLAG_ASYNC) == 0;

	unlist_begin(nester, begin);
	if (TRACE_UNLIKELY(is_early))
		*TRACE_PUSH(nester->early_ends) = (struct early_end){ begin, end };
	else
		close_begin(nester, begin, end);
	return id;
}

__attribute__((flatten)) size_t
trace_nest_lone_pairs(struct nester *nester, struct numbering *numbering,
    const struct trace_event *events, size_t count, int64_t *now)
{
	int64_t time = *now;
	size_t at = 0;

	for (; at + 1 < count && nester->ends.count == 0 && !nester->output.has_failed; at++) {
		const struct trace_event *event = &events[at], *next = event + 1;

		if (!trace_type_is_half(event->type) || !trace_type_is_half(next->type) ||
		    ((event->flags | next->flags) & (TRACE_FLAG_ASYNC | TRACE_FLAG_SUMMARY)) != 0 ||
		    event->depth >= 0 || event->ancestry != NULL || event->stack != NULL ||
		    event->ts <= time || next->ts <= event->ts)
			break;
		time = event->ts;
		trace_event_prefetch(events, at, count);

		struct lane *lane = trace_lane_of(&nester->lanes, event, true);

		if (event->type == TRACE_TYPE_BEGIN) {
			trace_nest_begin(
			    nester, lane, event, trace_new_id(numbering, event->track->input));
		} else {
			trace_nest_end(nester, lane, event);
			trace_nest_close_early_ends(nester);
		}
	}
	*now = time;
	return at;
}

static int
compare_innermost_first(const void *left, const void *right)
{
	const struct early_end *a = left, *b = right;

	return a->begin->serial > b->begin->serial ? -1 : 1;
}

__attribute__((noinline)) void
trace_nest_cut_for_early_ends(struct nester *nester)
{
	qsort(nester->early_ends.items, nester->early_ends.count, sizeof(struct early_end),
	    compare_innermost_first);
	for (size_t i = 0; i < nester->early_ends.count; i++) {
		struct early_end early = nester->early_ends.items[i];

		for (struct open_slice *top;
		     (top = trace_lane_top_begin(early.begin->lane)) != NULL &&
		     top->serial > early.begin->serial;)
			cut_begin(nester, top, early.end->ts);
		close_begin(nester, early.begin, early.end);
	}
	nester->early_ends.count = 0;
}

void
trace_nest_cut(struct nester *nester, const struct trace_track *track, int64_t time)
{
	struct lane_list lanes = { 0 };

	trace_lanes_list_open(&nester->lanes, track, &lanes);
	for (size_t i = 0; i < lanes.count; i++) {
		while (trace_lane_top_begin(lanes.items[i]) != NULL)
			cut_begin(nester, trace_lane_top_begin(lanes.items[i]), time);
	}
	free(lanes.items);
}

int
trace_nester_pass(struct nester *nester, size_t input_count)
{
	trace_open_slices_detach(&nester->slices);
	trace_lanes_free_idle(&nester->lanes);
	return trace_slicer_output_pass(&nester->output, input_count);
}

/* After a failure slices are still open, and closing them is the way to reach them all. */
void
trace_nester_free(struct nester *nester)
{
	trace_slicer_output_start(&nester->output, NULL, 0);
	trace_nest_cut(nester, NULL, INT64_MAX);
	trace_nest_close_until(nester, INT64_MAX);
	trace_batch_free(nester->output.batch);
	trace_open_slices_free(&nester->slices);
	trace_lanes_free(&nester->lanes);
	trace_map_free(&nester->stated);
	free(nester->ends.items);
	free(nester->early_ends.items);
	trace_buf_free(&nester->scratch);
	nester->output.batch = NULL;
	*nester = (struct nester){ .output = nester->output };
}
