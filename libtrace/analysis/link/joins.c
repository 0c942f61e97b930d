#include "analysis/link/joins.h"

#include "base/number.h"
#include "model/ancestry.h"

struct period {
	int64_t id, start, end;
	int64_t
	    unseen_ns; /* the time of the children that have not come, or that a filter removed */
	bool has_lost_time;
};

typedef TRACE_ARRAY(struct period) period_stack;

struct thread {
	period_stack own, joiners;
	int64_t now; /* the time before this has its owner */
};

static bool
lies_inside(const struct period *inner, const struct period *outer)
{
	return inner->start >= outer->start && inner->end <= outer->end;
}

static struct period *
top_of(period_stack *stack)
{
	return stack->count > 0 ? &stack->items[stack->count - 1] : NULL;
}

/* The time that a slice lost may have been that of a removed child, so its self is unknown then. */
static int
close_ended(struct link_joins *joins, period_stack *stack, int64_t now)
{
	for (const struct period *top; (top = top_of(stack)) != NULL && top->end <= now;
	     stack->count--) {
		if (top->has_lost_time && top->unseen_ns > 0 &&
		    joins->take_self(joins->context, top->id, TRACE_NONE) < 0)
			return -1;
	}
	return 0;
}

static const struct period *
innermost_around(const period_stack *stack, const struct period *slice)
{
	for (size_t i = stack->count; i-- > 0;) {
		if (lies_inside(slice, &stack->items[i]))
			return &stack->items[i];
	}
	return NULL;
}

/* While both stacks have a slice open, the self times of both tops hold that time. One loses it. */
static int
advance(struct link_joins *joins, struct thread *thread, int64_t time)
{
	for (;;) {
		if (close_ended(joins, &thread->own, thread->now) < 0 ||
		    close_ended(joins, &thread->joiners, thread->now) < 0)
			return -1;

		struct period *own = top_of(&thread->own), *joiner = top_of(&thread->joiners);
		int64_t from = thread->now;

		if (from >= time)
			return 0;
		thread->now = time;
		if (own == NULL || joiner == NULL)
			continue;
		thread->now = TRACE_MIN(time, TRACE_MIN(own->end, joiner->end));

		struct period *loser = lies_inside(own, joiner) ? joiner : own;

		loser->has_lost_time = true;
		if (joins->take_self(
			joins->context, loser->id, trace_subtract_clamped(thread->now, from)) < 0)
			return -1;
	}
}

int
trace_joins_add(
    struct link_joins *joins, const struct trace_event *event, bool is_joiner, int64_t *parent_id)
{
	struct trace_map_slot *slot = trace_map_put(&joins->threads, event->track->key);
	struct period slice = {
		.id = trace_slice_id(event), .start = event->ts, .end = trace_event_end(event)
	};

	if (slot->pointer == NULL) {
		slot->pointer = TRACE_NEW(struct thread);
		((struct thread *)slot->pointer)->now = slice.start;
	}

	struct thread *thread = slot->pointer;

	if (advance(joins, thread, slice.start) < 0)
		return -1;

	const struct period *own = innermost_around(&thread->own, &slice);
	const struct period *joiner = innermost_around(&thread->joiners, &slice);
	bool is_own_inner = own != NULL && (joiner == NULL || lies_inside(own, joiner));

	if (is_joiner)
		*parent_id = is_own_inner ? own->id : 0;
	else
		*parent_id = joiner != NULL && !is_own_inner ? joiner->id : 0;

	period_stack *stack = is_joiner ? &thread->joiners : &thread->own;

	if (slice.end <= slice.start)
		return 0;
	if (stack->count > 0) {
		struct period *top = &stack->items[stack->count - 1];

		if (top->id == trace_parent_id(event))
			top->unseen_ns = trace_subtract_clamped(top->unseen_ns, event->dur);
	}
	if ((event->flags & TRACE_FLAG_FILTERED) != 0 && event->self != TRACE_NONE)
		slice.unseen_ns = trace_subtract_clamped(event->dur, event->self);
	*TRACE_PUSH(*stack) = slice;
	return 0;
}

int
trace_joins_finish(struct link_joins *joins)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&joins->threads, slot)) != NULL;) {
		if (advance(joins, slot->pointer, INT64_MAX) < 0)
			return -1;
	}
	return 0;
}

void
trace_joins_free(struct link_joins *joins)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&joins->threads, slot)) != NULL;) {
		struct thread *thread = slot->pointer;

		free(thread->own.items);
		free(thread->joiners.items);
		free(thread);
	}
	trace_map_free(&joins->threads);
}
