#include "export/json/ties.h"

#include "base/map.h"

/* One of a run of slices and instants that all end at one time. */
struct tie {
	size_t index;
	size_t place; /* its own index, or that of the first child which spans the same */
	int32_t depth;
	size_t previous; /* 1 + the index of the last of its lane that has no parent yet, or 0 */
};

struct ties {
	struct trace_stage stage;
	struct trace_batch *held; /* a run that the next batch may add to */
	TRACE_ARRAY(struct tie) run;
	TRACE_ARRAY(struct trace_event) copy;
	struct trace_map orphans; /* a lane to 1 + the index of its last without a parent */
};

static bool
is_nested(const struct trace_event *event)
{
	return event->stack != NULL && event->type <= TRACE_TYPE_INSTANT;
}

/* How many of the events belong to the run that ends at this time. */
static size_t
run_size(const struct trace_event *events, size_t count, int64_t end)
{
	size_t size = 0;

	while (size < count && trace_event_end(&events[size]) == end)
		size++;
	return size;
}

static int
compare_ties(const void *left, const void *right)
{
	const struct tie *a = left, *b = right;

	if (a->place != b->place)
		return a->place < b->place ? -1 : 1;
	return (a->depth > b->depth) - (a->depth < b->depth);
}

/* Children come before their parent, so its own are the lane's deeper orphans. */
static bool
place_ties(struct ties *ties, const struct trace_event *events, size_t count)
{
	bool has_moved = false;

	ties->run.count = 0;
	trace_map_clear(&ties->orphans);
	for (size_t i = 0; i < count; i++) {
		struct tie *tie = TRACE_PUSH(ties->run);

		*tie = (struct tie){ i, i, events[i].depth, 0 };
		if (!is_nested(&events[i]))
			continue;

		struct trace_map_slot *last =
		    trace_map_put(&ties->orphans, trace_event_lane(&events[i]));

		for (tie->previous = last->number; tie->previous != 0;) {
			const struct tie *child = &ties->run.items[tie->previous - 1];

			if (child->depth <= tie->depth)
				break;
			if (events[child->index].ts == events[i].ts)
				tie->place = TRACE_MIN(tie->place, child->place);
			tie->previous = child->previous;
		}
		last->number = i + 1;
		has_moved |= tie->place != i;
	}
	return has_moved;
}

static void
order_run(struct ties *ties, struct trace_event *events, size_t count)
{
	if (count < 2 || (count == 2 && events[0].ts != events[1].ts) ||
	    !place_ties(ties, events, count))
		return;
	qsort(ties->run.items, count, sizeof(*ties->run.items), compare_ties);
	ties->copy.count = 0;
	for (size_t i = 0; i < count; i++)
		*TRACE_PUSH(ties->copy) = events[ties->run.items[i].index];
	memcpy(events, ties->copy.items, count * sizeof(*events));
}

static int
pass_held(struct ties *ties)
{
	struct trace_batch *held = ties->held;

	if (held == NULL)
		return 0;
	ties->held = NULL;
	order_run(ties, held->events, held->count);
	return trace_stage_pass(&ties->stage, held);
}

static int
ties_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct ties *ties = (struct ties *)stage;

	if (ties->held != NULL)
		trace_batch_move_front(ties->held, batch,
		    run_size(batch->events, batch->count, trace_event_end(ties->held->events)));
	if ((batch->count > 0 || batch->flush) && pass_held(ties) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	for (size_t at = 0, size; batch->order == TRACE_SLICED && at < batch->count; at += size) {
		struct trace_event *first = &batch->events[at];

		size = is_nested(first) ? run_size(first, batch->count - at, trace_event_end(first))
					: 1;
		if (at + size == batch->count && is_nested(first) && !batch->flush) {
			ties->held = trace_batch_copy(batch, at, size);
			batch->count = at;
		} else {
			order_run(ties, first, size);
		}
	}
	return trace_stage_pass(stage, batch);
}

static int
ties_finish(struct trace_stage *stage)
{
	return pass_held((struct ties *)stage);
}

static void
ties_free(struct trace_stage *stage)
{
	struct ties *ties = (struct ties *)stage;

	trace_batch_free(ties->held);
	free(ties->run.items);
	free(ties->copy.items);
	trace_map_free(&ties->orphans);
	free(ties);
}

struct trace_stage *
trace_ties_new(void)
{
	struct ties *ties = TRACE_NEW(struct ties);

	ties->stage =
	    (struct trace_stage){ .push = ties_push, .finish = ties_finish, .free = ties_free };
	return &ties->stage;
}
