#include "analysis/slice/nest.h"

#include "base/limits.h"

/* What an open async begin costs besides its texts: its struct, lane, store and table slots. */
enum { ASYNC_OVERHEAD_BYTES = 712 };

/* The candidate below a link of the lane's list, or NULL. */
static struct open_slice *
below(const struct lane *lane, const struct link *link)
{
	return link->before != &lane->candidates
	    ? NEST_OWNER(link->before, struct open_slice, candidate)
	    : NULL;
}

static struct open_slice *
top_of(const struct lane *lane)
{
	return below(lane, &lane->candidates);
}

static void
keep_objects(struct nest *nest, struct open_slice *slice)
{
	if (TRACE_UNLIKELY(slice->arena != NULL) && slice->kept_by != nest->out_serial) {
		trace_arena_keep(nest->out->arena, slice->arena);
		slice->kept_by = nest->out_serial;
	}
}

static void
place_under(struct nest *nest, struct trace_event *event, struct open_slice *parent)
{
	if (parent != NULL)
		keep_objects(nest, parent);
	event->stack = trace_stack_new(
	    nest->out->arena, parent != NULL ? parent->event.stack : NULL, event->label);
	/* A stream may state any depth for the parent, up to the greatest that it can hold. */
	if (event->depth < 0)
		event->depth =
		    parent != NULL ? TRACE_MIN(parent->event.depth, INT32_MAX - 2) + 1 : 0;
	event->self = TRACE_NONE;
}

static void
release_waiting(struct nest *nest, struct open_slice *slice, bool are_kept)
{
	struct open_slice *first = NULL;

	while (slice->waiting != NULL) {
		struct open_slice *instant = slice->waiting;

		slice->waiting = instant->waiting;
		instant->waiting = first;
		first = instant;
	}
	while (first != NULL) {
		struct open_slice *instant = first;

		first = instant->waiting;
		if (are_kept) {
			keep_objects(nest, instant);
			trace_nest_emit(nest, &instant->event);
		}
		instant->is_open = false;
		nest->waiting_count--;
		trace_nest_let_go(nest, slice);
		trace_nest_let_go(nest, instant);
	}
}

/* Marks the slices that started inside this one and are still open. */
static void
cross_later_slices(struct open_slice *slice, int64_t end)
{
	struct link *list = &slice->lane->uncrossed;

	for (struct link *link = list->before; link != list;) {
		struct open_slice *later = NEST_OWNER(link, struct open_slice, uncrossed);

		if (later->serial <= slice->serial)
			break;
		link = link->before;
		if (later->event.ts < end) {
			later->crossed_at = end;
			link_remove(&later->uncrossed);
		}
	}
}

static void
leave_parent(struct nest *nest, struct open_slice *slice, int64_t end, bool counts)
{
	struct open_slice *parent = slice->parent;

	if (parent == NULL)
		return;
	if (!slice->is_dropped && --parent->open_children == 0 && counts &&
	    end > parent->covered_since)
		parent->covered_ns = trace_add_clamped(
		    parent->covered_ns, trace_subtract_clamped(end, parent->covered_since));
	slice->parent = NULL;
	trace_nest_let_go(nest, parent);
}

static void
remember_closed(struct nest *nest, const struct trace_stack *stack, int64_t end)
{
	if (nest->just_closed_at != end)
		trace_map_clear(&nest->just_closed);
	nest->just_closed_at = end;
	trace_map_put(&nest->just_closed, (uint64_t)trace_stack_id(stack))->object = stack;
}

/* The slice's event has its duration by now. */
static void
close_slice(struct nest *nest, struct open_slice *slice)
{
	struct trace_event *event = &slice->event;
	struct lane *lane = slice->lane;
	int64_t end = trace_event_end(event),
		self = event->dur - TRACE_MIN(slice->covered_ns, event->dur);
	bool is_kept = event->dur >= nest->min_dur_ns;

	if (slice->open_children > 0 && end > slice->covered_since)
		self -= TRACE_MIN(trace_subtract_clamped(end, slice->covered_since), self);
	event->self = self;
	if (slice->crossed_at < end && (event->flags & TRACE_FLAG_STATED) == 0)
		event->flags |= TRACE_FLAG_OVERLAP;
	if ((~event->flags & (TRACE_FLAG_STATED | TRACE_FLAG_ASYNC)) == 0)
		remember_closed(nest, event->stack, end);
	event->flags &= (uint16_t)~TRACE_FLAG_STATED;
	keep_objects(nest, slice);
	if (TRACE_UNLIKELY(slice->waiting != NULL))
		release_waiting(nest, slice, is_kept);
	if (TRACE_UNLIKELY(slice->serial < nest->inheritance.count))
		*TRACE_PUSH(nest->inheritance.closed) =
		    (struct closed_heir){ slice->serial, nest->passed_count + nest->out->count };
	if (is_kept)
		trace_nest_emit(nest, event);
	if (nest->totals != NULL)
		trace_totals_add(nest->totals, event);
	if (lane->uncrossed.before != &slice->uncrossed)
		cross_later_slices(slice, end);
	link_remove(&slice->candidate);
	link_remove(&slice->uncrossed);
	leave_parent(nest, slice, end, is_kept);
	slice->is_open = false;
	nest->open_count--;
	if (--lane->open_count == 0 && (event->flags & TRACE_FLAG_ASYNC) != 0)
		trace_nest_note_idle(nest, lane);
	trace_nest_let_go(nest, slice);
}

void
trace_nest_close_next(struct nest *nest)
{
	struct open_slice *slice = trace_heap_pop(&nest->ends);

	if (slice->is_open)
		close_slice(nest, slice);
	trace_nest_let_go(nest, slice);
}

/* Closes ahead of their turn the lane's innermost slices that end by then, from a depth down. */
static void
close_expired(struct nest *nest, struct lane *lane, int64_t time, int32_t depth)
{
	for (struct open_slice *top; (top = top_of(lane)) != NULL && top->end <= time &&
	     top->event.type == TRACE_TYPE_SLICE && top->event.depth >= depth;)
		close_slice(nest, top);
}

static struct open_slice *
open_slice(struct nest *nest, struct lane *lane, const struct trace_event *event,
    struct open_slice *parent, int64_t end)
{
	if (TRACE_UNLIKELY(parent != NULL && parent->event.stack->depth + 1 >= TRACE_MAX_DEPTH)) {
		nest->has_failed = true;
		trace_fail(nest->diag,
		    "slices nest deeper than the limit of %d at \"%.*s\" on thread %.*s; are ends missing?",
		    TRACE_MAX_DEPTH,
		    TRACE_STR_PRINT(
			trace_str_of(event->label->name != NULL ? event->label->name->bytes : "")),
		    TRACE_STR_PRINT(trace_text_str(event->track->tid)));
		parent = NULL;
	}

	struct open_slice *slice = trace_nest_new_slice(nest);

	slice->event = *event;
	place_under(nest, &slice->event, parent);
	slice->end = end;
	slice->lane = lane;
	slice->parent = parent;
	slice->is_dropped = event->type == TRACE_TYPE_SLICE && event->dur < nest->min_dur_ns;
	link_append(&lane->candidates, &slice->candidate);
	link_append(&lane->uncrossed, &slice->uncrossed);
	lane->open_count++;
	nest->open_count++;
	if (parent != NULL) {
		parent->holds++;
		if (!slice->is_dropped && parent->open_children++ == 0)
			parent->covered_since = event->ts;
	}
	return slice;
}

/* The innermost candidate that is shallower than the depth which the event states. */
static struct open_slice *
stated_parent(const struct lane *lane, const struct trace_event *event)
{
	struct open_slice *parent = top_of(lane);

	while (parent != NULL && parent->event.depth >= event->depth)
		parent = below(lane, &parent->candidate);
	return parent;
}

static bool
is_stated_parent(const struct open_slice *parent, const struct trace_event *event)
{
	return trace_stack_id(parent != NULL ? parent->event.stack : NULL) ==
	    event->stated_parent_id;
}

void
trace_nest_await_time(struct nest *nest, struct open_slice *slice)
{
	slice->holds++;
	trace_heap_push(&nest->ends, (struct trace_heap_item){ slice->end, ~slice->serial, slice });
}

static void
open_complete(struct nest *nest, struct lane *lane, const struct trace_event *event,
    struct open_slice *parent)
{
	const struct trace_stack *closed = NULL;

	if (event->depth > 0 && nest->just_closed_at == event->ts &&
	    !is_stated_parent(parent, event))
		closed = trace_map_get(&nest->just_closed, (uint64_t)event->stated_parent_id);

	struct open_slice *slice =
	    open_slice(nest, lane, event, closed == NULL ? parent : NULL, trace_event_end(event));

	if (closed != NULL)
		slice->event.stack = trace_stack_new(nest->out->arena, closed, event->label);
	trace_nest_await_time(nest, slice);
}

void
trace_nest_complete(struct nest *nest, struct lane *lane, const struct trace_event *event)
{
	int64_t end = trace_event_end(event);
	struct open_slice *top;

	/* What this one outlasts is no later slice's parent: all that it could hold, this one does.
	 */
	while ((top = top_of(lane)) != NULL &&
	    (event->depth >= 0 ? top->event.depth >= event->depth : top->end < end))
		link_remove(&top->candidate);
	open_complete(nest, lane, event, top);
}

size_t
trace_nest_async_bytes(const struct trace_event *begin)
{
	return ASYNC_OVERHEAD_BYTES + trace_event_bytes(begin);
}

void
trace_nest_await_end(struct nest *nest, struct open_slice *begin)
{
	link_append(&begin->lane->begins, &begin->begun);
	if ((begin->event.flags & TRACE_FLAG_ASYNC) == 0)
		return;
	link_append(&nest->async_begins, &begin->aging);
	begin->async_bytes = trace_nest_async_bytes(&begin->event);
	nest->async_bytes += begin->async_bytes;
}

static void
unlink_begin(struct nest *nest, struct open_slice *slice)
{
	link_remove(&slice->begun);
	if (TRACE_UNLIKELY(slice->is_indexed))
		trace_nest_unindex_begin(nest, slice);
	if ((slice->event.flags & TRACE_FLAG_ASYNC) != 0) {
		link_remove(&slice->aging);
		nest->async_bytes -= slice->async_bytes;
	}
}

static void
cut_begin(struct nest *nest, struct open_slice *slice, int64_t time)
{
	unlink_begin(nest, slice);
	close_expired(nest, slice->lane, time, 0);
	slice->event.type = TRACE_TYPE_SLICE;
	trace_event_end_at(&slice->event, time);
	slice->event.flags |= TRACE_FLAG_UNFINISHED;
	trace_diagnostics_count(nest->diag, TRACE_COUNT_UNFINISHED_SLICES, 1);
	close_slice(nest, slice);
}

void
trace_nest_begin(struct nest *nest, struct lane *lane, const struct trace_event *event)
{
	close_expired(nest, lane, event->ts, 0);

	struct open_slice *slice = open_slice(nest, lane, event,
	    event->depth >= 0 ? stated_parent(lane, event) : top_of(lane), INT64_MAX);

	trace_nest_await_end(nest, slice);
	if ((event->flags & TRACE_FLAG_ASYNC) == 0)
		return;
	while (
	    nest->async_bytes > nest->max_async_bytes && nest->async_begins.after != &slice->aging)
		cut_begin(nest, NEST_OWNER(nest->async_begins.after, struct open_slice, aging),
		    event->ts);
}

void
trace_nest_end(struct nest *nest, struct lane *lane, const struct trace_event *end)
{
	struct open_slice *slice = top_begin(lane);

	if (TRACE_UNLIKELY(slice != NULL && trace_end_names_another(end, &slice->event)))
		slice = trace_nest_find_begin(nest, lane, end->label->name->hash);
	if (TRACE_UNLIKELY(slice == NULL)) {
		trace_diagnostics_count(nest->diag, TRACE_COUNT_UNMATCHED_ENDS, 1);
		return;
	}
	while ((end->flags & TRACE_FLAG_ASYNC) == 0 && top_begin(lane) != slice)
		cut_begin(nest, top_begin(lane), end->ts);
	unlink_begin(nest, slice);
	close_expired(nest, lane, end->ts, 0);
	trace_event_join(nest->out->arena, &nest->scratch, &slice->event, end);
	close_slice(nest, slice);
}

__attribute__((flatten)) size_t
trace_nest_lone_pairs(
    struct nest *nest, const struct trace_event *events, size_t count, int64_t *now)
{
	int64_t time = *now;
	size_t at = 0;

	for (; at + 1 < count && nest->ends.count == 0 && !nest->has_failed; at++) {
		const struct trace_event *event = &events[at], *next = event + 1;

		if (event->type > TRACE_TYPE_END || next->type > TRACE_TYPE_END ||
		    ((event->flags | next->flags) & (TRACE_FLAG_ASYNC | TRACE_FLAG_SUMMARY)) != 0 ||
		    event->stack != NULL || event->ts <= time || next->ts <= event->ts)
			break;
		time = event->ts;
		trace_event_prefetch(events, at, count);
		if (event->type == TRACE_TYPE_BEGIN)
			trace_nest_begin(nest, trace_nest_lane(nest, event), event);
		else
			trace_nest_end(nest, trace_nest_lane(nest, event), event);
	}
	*now = time;
	return at;
}

static void
add_instant(struct nest *nest, const struct trace_event *event, struct open_slice *parent)
{
	struct trace_event *instant;

	if (parent != NULL && parent->is_dropped)
		return;
	if (parent != NULL && parent->event.type == TRACE_TYPE_BEGIN &&
	    trace_subtract_clamped(event->ts, parent->event.ts) < nest->min_dur_ns) {
		struct open_slice *held = trace_nest_new_slice(nest);

		held->event = *event;
		held->parent = parent;
		held->waiting = parent->waiting;
		parent->waiting = held;
		nest->waiting_count++;
		parent->holds++;
		instant = &held->event;
	} else {
		if (parent != NULL && parent->waiting != NULL)
			release_waiting(nest, parent, true);
		instant = trace_nest_emit(nest, event);
	}
	instant->flags &= (uint16_t)~TRACE_FLAG_STATED;
	place_under(nest, instant, parent);
}

struct open_slice *
trace_nest_around(const struct lane *lane, const struct trace_event *event)
{
	struct open_slice *parent = top_of(lane);

	while (parent != NULL &&
	    (parent->event.ts >= event->ts || parent->end < trace_event_end(event)))
		parent = below(lane, &parent->candidate);
	return parent;
}

void
trace_nest_leaf_in(struct nest *nest, struct open_slice *parent, const struct trace_event *event)
{
	struct trace_event slice = *event;

	place_under(nest, &slice, parent);
	slice.self = slice.dur;
	slice.flags &= (uint16_t)~TRACE_FLAG_STATED;
	if (slice.dur >= nest->min_dur_ns)
		trace_nest_emit(nest, &slice);
	if (nest->totals != NULL)
		trace_totals_add(nest->totals, &slice);
}

void
trace_nest_leaf(struct nest *nest, struct lane *lane, const struct trace_event *event)
{
	close_expired(nest, lane, event->ts, 0);
	if (event->type == TRACE_TYPE_INSTANT)
		add_instant(nest, event, top_of(lane));
	else
		trace_nest_leaf_in(nest, trace_nest_around(lane, event), event);
}

bool
trace_nest_stated_point(
    struct nest *nest, struct lane *lane, const struct trace_event *event, bool is_final)
{
	close_expired(nest, lane, event->ts, event->depth);

	struct open_slice *parent = stated_parent(lane, event);

	if (!is_final && !is_stated_parent(parent, event))
		return false;
	if (event->type == TRACE_TYPE_INSTANT)
		add_instant(nest, event, parent);
	else
		open_complete(nest, lane, event, parent);
	return true;
}

static int
compare_latest_begin_first(const void *left, const void *right)
{
	uint64_t a = top_begin(*(struct lane *const *)left)->serial;
	uint64_t b = top_begin(*(struct lane *const *)right)->serial;

	return (a < b) - (a > b);
}

void
trace_nest_cut(struct nest *nest, const struct trace_track *track, int64_t time)
{
	TRACE_ARRAY(struct lane *) lanes = { 0 };
	struct trace_map_slot *input = track != NULL
	    ? trace_map_find(&nest->inputs, trace_hash_mix(0, track->input))
	    : trace_map_next(&nest->inputs, NULL);

	for (; input != NULL; input = track != NULL ? NULL : trace_map_next(&nest->inputs, input)) {
		struct link *list = input->pointer;

		for (struct link *link = list->after; link != list; link = link->after) {
			struct lane *lane = NEST_OWNER(link, struct lane, in_input);

			trace_nest_note_idle(nest, lane);
			if (top_begin(lane) != NULL)
				*TRACE_PUSH(lanes) = lane;
		}
	}
	if (lanes.count > 1)
		qsort(lanes.items, lanes.count, sizeof(*lanes.items), compare_latest_begin_first);
	for (size_t i = 0; i < lanes.count; i++) {
		while (top_begin(lanes.items[i]) != NULL)
			cut_begin(nest, top_begin(lanes.items[i]), time);
	}
	free(lanes.items);
}
