#include "sort/order.h"

#include "base/radix.h"

static bool
is_sorted(const struct trace_batch *batch, enum trace_sort_by by)
{
	int64_t last = TRACE_NONE;

	for (size_t i = 0; i < batch->count; i++) {
		int64_t key = trace_sort_key(&batch->events[i], by);

		if (key < last)
			return false;
		last = key;
	}
	return true;
}

void
trace_batch_sort(struct trace_batch *batch, enum trace_sort_by by)
{
	if (is_sorted(batch, by))
		return;

	struct trace_ranked *entries = trace_realloc(NULL, batch->count, sizeof(*entries));
	struct trace_event *events = trace_realloc(NULL, batch->count, sizeof(*events));
	int64_t least = INT64_MAX;

	for (size_t i = 0; i < batch->count; i++) {
		int64_t key = trace_sort_key(&batch->events[i], by);

		entries[i] = (struct trace_ranked){ (uint64_t)key, .index = i };
		if (key != TRACE_NONE)
			least = TRACE_MIN(least, key);
	}
	/* Ranks count from just below the least time, so that few digits differ. */
	for (size_t i = 0; i < batch->count; i++) {
		uint64_t key = entries[i].rank;

		entries[i].rank = (int64_t)key != TRACE_NONE ? key - ((uint64_t)least - 1) : 0;
	}
	trace_radix_sort(entries, batch->count);
	for (size_t i = 0; i < batch->count; i++)
		events[i] = batch->events[entries[i].index];
	free(entries);
	free(batch->events);
	batch->events = events;
	batch->capacity = batch->count;
}
