#include "analysis/link/joins.h"

#include "base/number.h"
#include "model/ancestry.h"

struct period {
	int64_t id, start, end;
	bool is_filtered;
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

static const struct period *
innermost_open(period_stack *stack, int64_t now)
{
	while (stack->count > 0 && stack->items[stack->count - 1].end <= now)
		stack->count--;
	return stack->count > 0 ? &stack->items[stack->count - 1] : NULL;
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

/* After a filter, the time may have been that of a slice that is gone. */
static int
share_out(
    struct link_joins *joins, const struct period *own, const struct period *joiner, int64_t ns)
{
	if (!own->is_filtered && !joiner->is_filtered)
		return joins->take_self(
		    joins->context, lies_inside(own, joiner) ? joiner->id : own->id, ns);
	if (joins->take_self(joins->context, own->id, TRACE_NONE) < 0)
		return -1;
	return joins->take_self(joins->context, joiner->id, TRACE_NONE);
}

/* While both stacks have a slice open, the self times of both tops hold that time. One loses it. */
static int
advance(struct link_joins *joins, struct thread *thread, int64_t time)
{
	for (;;) {
		const struct period *own = innermost_open(&thread->own, thread->now);
		const struct period *joiner = innermost_open(&thread->joiners, thread->now);
		int64_t from = thread->now;

		if (from >= time)
			return 0;
		thread->now = time;
		if (own == NULL || joiner == NULL)
			continue;
		thread->now = TRACE_MIN(time, TRACE_MIN(own->end, joiner->end));
		if (share_out(joins, own, joiner, trace_subtract_clamped(thread->now, from)) < 0)
			return -1;
	}
}

int
trace_joins_add(
    struct link_joins *joins, const struct trace_event *event, bool is_joiner, int64_t *parent_id)
{
	struct trace_map_slot *slot = trace_map_put(&joins->threads, event->track->key);
	struct period slice = { trace_slice_id(event), event->ts, trace_event_end(event),
		(event->flags & TRACE_FLAG_FILTERED) != 0 };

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

	if (slice.end > slice.start)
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
