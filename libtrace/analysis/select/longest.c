/*
 * Slices are sorted by falling duration, and the first ones are kept. Few need to be sorted: a heap
 * holds the greatest durations so far, and a slice that is shorter than all of those is dropped.
 */
#include "analysis/select/longest.h"

#include "analysis/select/arrivals.h"
#include "base/heap.h"
#include "stream/compact.h"
#include "stream/spill/external_sort.h"

enum { SORT_BYTES = 4 << 20, MAX_HEAP_ITEMS = 1 << 20 };

struct longest {
	struct trace_stage stage;
	struct trace_stage sorting; /* takes the slices that may be among the longest */
	struct trace_stage cutting; /* takes them back in order */
	int64_t count;              /* while cutting, of those that are still to be kept */
	struct trace_heap durations;
	struct trace_arrivals arrivals;
	struct trace_compactor compactor;
	struct trace_external_sort *sort;
};

#define LONGEST_OF(stage, member) \
	((struct longest *)(void *)((char *)(stage)-offsetof(struct longest, member)))

/* The sort is stable, and equal durations come in the order of their ends. */
static void
order_by_falling_duration(
    const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	for (size_t i = 0; i < count; i++)
		keys[i] = (struct trace_sort_key){ -TRACE_MAX(events[i].dur, 0), 0 };
}

static bool
is_candidate(struct longest *longest, const struct trace_event *event)
{
	struct trace_heap *durations = &longest->durations;
	struct trace_heap_item item = { .time = event->dur };

	if (event->type != TRACE_TYPE_SLICE || !trace_event_is_timed(event) || longest->count == 0)
		return false;
	if (longest->count > MAX_HEAP_ITEMS)
		return true;
	if (durations->count < (size_t)longest->count)
		trace_heap_push(durations, item);
	else if (event->dur > durations->items[0].time)
		trace_heap_replace(durations, item);
	else
		return false;
	return true;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct longest *longest = LONGEST_OF(stage, stage);
	struct trace_batch *timeless = trace_batch_copy(batch, 0, 0);
	size_t kept = 0, count = batch->count;

	if (longest->sort == NULL)
		longest->sort =
		    trace_external_sort_new(order_by_falling_duration, SORT_BYTES, stage->diag);
	for (size_t i = 0; i < count; i++) {
		struct trace_event *event = &batch->events[i];

		if (!trace_type_has_time(event->type)) {
			trace_batch_add(timeless, event);
			continue;
		}

		bool is_kept = is_candidate(longest, event);

		trace_arrivals_observe(&longest->arrivals, event, is_kept);
		if (is_kept) {
			trace_event_mark_filtered(event);
			batch->events[kept++] = *event;
		}
	}
	batch->count = kept;
	trace_arrivals_insert(&longest->arrivals, timeless);
	timeless->order = TRACE_UNORDERED;
	if (trace_stage_pass(stage, timeless) == 0)
		return trace_compact(&longest->compactor,
		    &(struct trace_stage){ .next = &longest->sorting }, batch, count);
	trace_batch_free(batch);
	return -1;
}

static int
add_to_sort(struct trace_stage *stage, struct trace_batch *batch)
{
	return trace_external_sort_add(LONGEST_OF(stage, sorting)->sort, batch);
}

static int
cut(struct trace_stage *stage, struct trace_batch *batch)
{
	struct longest *longest = LONGEST_OF(stage, cutting);

	batch->count = TRACE_MIN(batch->count, (size_t)longest->count);
	longest->count -= (int64_t)batch->count;
	return trace_stage_pass(&longest->stage, batch);
}

static int
finish(struct trace_stage *stage)
{
	struct longest *longest = LONGEST_OF(stage, stage);

	if (longest->sort == NULL)
		return 0;
	if (trace_compactor_flush(
		&longest->compactor, &(struct trace_stage){ .next = &longest->sorting }) < 0)
		return -1;
	return trace_external_sort_replay(longest->sort, &longest->cutting, TRACE_UNORDERED);
}

static void
free_longest(struct trace_stage *stage)
{
	struct longest *longest = LONGEST_OF(stage, stage);

	free(longest->durations.items);
	trace_arrivals_free(&longest->arrivals);
	trace_compactor_free(&longest->compactor);
	trace_external_sort_free(longest->sort);
	free(longest);
}

struct trace_stage *
trace_longest_new(int64_t count)
{
	struct longest *longest = TRACE_NEW(struct longest);

	longest->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_longest,
		.needs = TRACE_NEED_SLICED | TRACE_NEED_LAST_TIME,
		.spoils = TRACE_NEED_SLICED | TRACE_NEED_SORTED };
	longest->sorting.push = add_to_sort;
	longest->cutting.push = cut;
	longest->count = count;
	return &longest->stage;
}
