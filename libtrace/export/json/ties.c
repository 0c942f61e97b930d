#include "export/json/ties.h"

#include "model/ancestry.h"

/* A longer run is ordered in parts, which bounds the memory that it holds. */
enum { MAX_RUN_BYTES = 8 << 20 };

struct ties {
	struct trace_stage stage;
	struct trace_batch *held; /* a run that the next batch may add to */
	size_t held_bytes;
	TRACE_ARRAY(struct trace_event) slices, others;
	struct trace_map instants; /* an id to 1 + its index among the slices */
};

/* How many of the events belong to the run that ends at this time. */
static size_t
run_size(const struct trace_event *events, size_t count, int64_t end)
{
	size_t size = 0;

	while (size < count && trace_event_end(&events[size]) == end)
		size++;
	return size;
}

/*
 * Slices that end together come shortest first, as children do. Of equal ones, the shallower comes
 * first; but those of no length keep the order in which they began, which their ids tell.
 */
static inline int
compare_slices(const void *left, const void *right)
{
	const struct trace_event *a = left, *b = right;

	if (a->ts != b->ts)
		return a->ts > b->ts ? -1 : 1;
	if (a->dur > 0 && a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	return (a->ancestry->slice_id > b->ancestry->slice_id) -
	    (a->ancestry->slice_id < b->ancestry->slice_id);
}

static bool
is_in_order(const struct trace_event *events, size_t count)
{
	const struct trace_event *last = NULL;

	for (const struct trace_event *event = events; event < events + count; event++) {
		if (event->type == TRACE_TYPE_FLOW)
			return false;
		if (!trace_event_is_nested(event))
			continue;
		if (last != NULL && compare_slices(last, event) > 0)
			return false;
		last = event;
	}
	return true;
}

static void
order_run(struct ties *ties, struct trace_event *events, size_t count)
{
	if (count < 2 || is_in_order(events, count))
		return;
	ties->slices.count = ties->others.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (trace_event_is_nested(&events[i]))
			*TRACE_PUSH(ties->slices) = events[i];
		else
			*TRACE_PUSH(ties->others) = events[i];
	}

	struct trace_event *slices = ties->slices.items;
	size_t slice_count = ties->slices.count, instant_count = 0;

	if (slice_count > 1)
		qsort(slices, slice_count, sizeof(*slices), compare_slices);
	while (ties->others.count > 0 && instant_count < slice_count &&
	    slices[instant_count].dur <= 0) {
		uint64_t key = trace_key_of_slice(trace_slice_id(&slices[instant_count]));

		trace_map_put(&ties->instants, key)->number = ++instant_count;
	}

	/* Flow points keep their order, since a cause must come before its effect. */
	for (size_t i = 0; i < ties->others.count; i++) {
		const struct trace_link *link = trace_event_link(&ties->others.items[i]);
		uint64_t key = trace_key_of_slice(link != NULL ? link->slice_id : 0);
		const struct trace_map_slot *bound = trace_map_find(&ties->instants, key);

		if (bound != NULL) {
			*events++ = slices[bound->number - 1];
			slices[bound->number - 1].ancestry = NULL;
			trace_map_remove(&ties->instants, key);
		}
		*events++ = ties->others.items[i];
	}
	for (size_t i = 0; i < slice_count; i++) {
		if (slices[i].ancestry == NULL)
			continue;
		if (i < instant_count)
			trace_map_remove(
			    &ties->instants, trace_key_of_slice(trace_slice_id(&slices[i])));
		*events++ = slices[i];
	}
}

static int
pass_held(struct ties *ties)
{
	struct trace_batch *held = ties->held;

	if (held == NULL)
		return 0;
	ties->held = NULL;
	ties->held_bytes = 0;
	order_run(ties, held->events, held->count);
	return trace_stage_pass(&ties->stage, held);
}

static void
extend_held(struct ties *ties, struct trace_batch *batch)
{
	size_t size = run_size(batch->events, batch->count, trace_event_end(ties->held->events));

	for (size_t i = 0; i < size; i++)
		ties->held_bytes +=
		    2 * sizeof(struct trace_event) + trace_event_weight(&batch->events[i]);
	trace_batch_move_front(ties->held, batch, size);
}

static int
ties_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct ties *ties = (struct ties *)stage;

	if (ties->held != NULL)
		extend_held(ties, batch);
	if ((batch->count > 0 || batch->flush || ties->held_bytes > MAX_RUN_BYTES) &&
	    pass_held(ties) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	for (size_t at = 0, size; batch->order == TRACE_SLICED && at < batch->count; at += size) {
		struct trace_event *first = &batch->events[at];
		bool starts_run = trace_event_is_nested(first) || first->type == TRACE_TYPE_FLOW;

		size = starts_run ? run_size(first, batch->count - at, trace_event_end(first)) : 1;
		if (at + size == batch->count && starts_run && !batch->flush) {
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
	free(ties->slices.items);
	free(ties->others.items);
	trace_map_free(&ties->instants);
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
