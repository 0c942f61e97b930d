/*
 * The table is in the order of ends. Read backwards it has parents before their children, as a
 * sweep needs. So the sweep runs from the end of the trace to its start, and every time in this
 * file is mirrored: a period's start is its slice's end.
 */
#include "analysis/link/headers.h"

struct period {
	uint32_t slice;
	int64_t id, start, end;
	int64_t
	    unseen_ns; /* the time of the children that have not come, or that a filter removed */
	bool is_empty, has_lost_time;
};

typedef TRACE_ARRAY(struct period) period_list;

struct thread {
	period_list own, headers;
	int64_t now; /* the time before this has its owner */
};

/* A slice of no length lies inside what starts at its time, so it gets the nanosecond after it. */
static struct period
period_of(const struct link_slice *slice, uint32_t number)
{
	bool is_empty = slice->end <= slice->start;

	return (struct period){ .slice = number,
		.id = slice->id,
		.start = -trace_add_clamped(slice->end, is_empty),
		.end = -slice->start,
		.unseen_ns = slice->children_ns,
		.is_empty = is_empty };
}

static bool
lies_inside(const struct period *inner, const struct period *outer)
{
	return inner->start >= outer->start && inner->end <= outer->end;
}

static struct period *
top_of(period_list *stack)
{
	return stack->count > 0 ? &stack->items[stack->count - 1] : NULL;
}

/* The time that a slice lost may have been that of a removed child, so its self is unknown then. */
static void
close_ended(struct link_moves *moves, period_list *stack, int64_t now)
{
	for (const struct period *top; (top = top_of(stack)) != NULL && top->end <= now;
	     stack->count--) {
		if (top->has_lost_time && top->unseen_ns > 0)
			trace_link_take_self(moves, top->slice, TRACE_NONE);
	}
}

static const struct period *
innermost_around(const period_list *stack, const struct period *period)
{
	for (size_t i = stack->count; i-- > 0;) {
		if (lies_inside(period, &stack->items[i]))
			return &stack->items[i];
	}
	return NULL;
}

/* While both stacks have a slice open, the self times of both tops hold that time. One loses it. */
static void
advance(struct link_moves *moves, struct thread *thread, int64_t time)
{
	for (;;) {
		close_ended(moves, &thread->own, thread->now);
		close_ended(moves, &thread->headers, thread->now);

		struct period *own = top_of(&thread->own), *header = top_of(&thread->headers);
		int64_t from = thread->now;

		if (from >= time)
			return;
		thread->now = time;
		if (own == NULL || header == NULL)
			continue;
		thread->now = TRACE_MIN(time, TRACE_MIN(own->end, header->end));

		struct period *loser = lies_inside(own, header) ? header : own;

		loser->has_lost_time = true;
		trace_link_take_self(
		    moves, loser->slice, trace_subtract_clamped(thread->now, from));
	}
}

/* Its new parent on the other stack, or NULL if it keeps the one that it has. */
static const struct period *
new_parent(const struct thread *thread, const struct period *period, bool is_header)
{
	const struct period *own = innermost_around(&thread->own, period);
	const struct period *header = innermost_around(&thread->headers, period);
	bool is_own_inner = own != NULL && (header == NULL || lies_inside(own, header));

	if (is_header)
		return is_own_inner ? own : NULL;
	return is_own_inner ? NULL : header;
}

static void
add_period(struct link_moves *moves, struct thread *threads, struct period period)
{
	struct link_slice slice = *trace_link_slice(moves->table, period.slice);
	struct thread *thread = &threads[slice.thread];
	period_list *stack = slice.is_header ? &thread->headers : &thread->own;

	advance(moves, thread, period.start);

	const struct period *parent = new_parent(thread, &period, slice.is_header);

	if (parent != NULL) {
		struct link_move *move = trace_link_move_of(moves, period.slice);

		if (move->kind == MOVE_NONE) {
			move->kind = MOVE_BY_TIME;
			move->cause = parent->slice;
		}
	}
	if (period.is_empty)
		return;
	if (stack->count > 0 && stack->items[stack->count - 1].id == slice.parent_id) {
		int64_t *unseen_ns = &stack->items[stack->count - 1].unseen_ns;

		*unseen_ns = trace_subtract_clamped(
		    *unseen_ns, trace_subtract_clamped(period.end, period.start));
	}
	*TRACE_PUSH(*stack) = period;
}

/* By start, the longer first, and then as the table has parents before their children. */
static int
compare_periods(const void *left, const void *right)
{
	const struct period *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	return (a->slice < b->slice) - (a->slice > b->slice);
}

/* The table orders slices that end together by depth, which does not compare across the stacks. */
static void
add_tie(struct link_moves *moves, struct thread *threads, period_list *tie)
{
	if (tie->count > 1)
		qsort(tie->items, tie->count, sizeof(*tie->items), compare_periods);
	for (size_t i = 0; i < tie->count; i++)
		add_period(moves, threads, tie->items[i]);
	tie->count = 0;
}

void
trace_link_nest_headers(struct link_moves *moves)
{
	struct link_table *table = moves->table;
	struct thread *threads = trace_alloc_zeroed(table->threads.count, sizeof(*threads));
	period_list tie = { 0 };
	int64_t tie_end = TRACE_NONE;

	for (size_t i = 0; i < table->threads.count; i++)
		threads[i].now = -INT64_MAX;
	for (uint32_t number = table->count; number > 0; number--) {
		struct link_slice slice = *trace_link_slice(table, number);

		if (slice.start == TRACE_NONE || slice.is_fixed ||
		    (slice.is_async && !slice.is_header) ||
		    !table->threads.items[slice.thread].has_headers)
			continue;
		if (slice.end != tie_end)
			add_tie(moves, threads, &tie);
		tie_end = slice.end;
		*TRACE_PUSH(tie) = period_of(&slice, number);
	}
	add_tie(moves, threads, &tie);
	for (size_t i = 0; i < table->threads.count; i++) {
		advance(moves, &threads[i], INT64_MAX);
		free(threads[i].own.items);
		free(threads[i].headers.items);
	}
	free(threads);
	free(tie.items);
}
