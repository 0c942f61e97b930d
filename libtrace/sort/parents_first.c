#include "sort/parents_first.h"

#include "base/radix.h"

struct ties {
	struct trace_stage stage;
	struct trace_batch *held; /* the events of the latest time, which more may join */
	TRACE_ARRAY(struct trace_ranked) ranks;
	TRACE_ARRAY(struct trace_event) ordered;
};

/* The depth -1 becomes the greatest. */
static uint32_t
level_of(const struct trace_event *event)
{
	return event->type < TRACE_TYPE_META ? (uint32_t)event->depth : 0;
}

static void
order_tie(struct ties *ties, struct trace_event *events, size_t count)
{
	ties->ranks.count = ties->ordered.count = 0;
	for (size_t i = 0; i < count; i++)
		*TRACE_PUSH(ties->ranks) =
		    (struct trace_ranked){ level_of(&events[i]), .index = i };
	trace_radix_sort(ties->ranks.items, count);
	for (size_t i = 0; i < count; i++)
		*TRACE_PUSH(ties->ordered) = events[ties->ranks.items[i].index];
	memcpy(events, ties->ordered.items, count * sizeof(*events));
}

static int
order_and_pass(struct ties *ties, struct trace_batch *batch)
{
	struct trace_event *events = batch->events;

	for (size_t start = 0, end = 1; start < batch->count; start = end++) {
		bool is_ordered = true;

		for (; end < batch->count && events[end].ts == events[start].ts; end++)
			is_ordered &= level_of(&events[end - 1]) <= level_of(&events[end]);
		if (!is_ordered)
			order_tie(ties, events + start, end - start);
	}
	batch->watermark = TRACE_NONE;
	return trace_stage_pass(&ties->stage, batch);
}

static int
finish(struct trace_stage *stage)
{
	struct ties *ties = (struct ties *)stage;
	struct trace_batch *held = ties->held;

	ties->held = NULL;
	return held != NULL ? order_and_pass(ties, held) : 0;
}

/* Moves the events at the front of batch that go on with the held tie. */
static void
extend_held(struct trace_batch *held, struct trace_batch *batch)
{
	size_t count = 0;

	while (count < batch->count && batch->events[count].ts == held->events[0].ts)
		count++;
	trace_batch_move_front(held, batch, count);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct ties *ties = (struct ties *)stage;

	if (ties->held != NULL)
		extend_held(ties->held, batch);
	if (batch->count == 0) {
		trace_batch_free(batch);
		return 0;
	}
	if (finish(stage) < 0) {
		trace_batch_free(batch);
		return -1;
	}

	size_t last_tie = batch->count - 1;

	while (last_tie > 0 && batch->events[last_tie - 1].ts == batch->events[last_tie].ts)
		last_tie--;
	ties->held = trace_batch_copy(batch, last_tie, batch->count - last_tie);
	batch->count = last_tie;
	return order_and_pass(ties, batch);
}

static void
free_ties(struct trace_stage *stage)
{
	struct ties *ties = (struct ties *)stage;

	trace_batch_free(ties->held);
	free(ties->ranks.items);
	free(ties->ordered.items);
	free(ties);
}

struct trace_stage *
trace_parents_first_new(void)
{
	struct ties *ties = TRACE_NEW(struct ties);

	ties->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_ties,
		.needs = TRACE_NEED_SLICED | TRACE_NEED_SORTED };
	return &ties->stage;
}
