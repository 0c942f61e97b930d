#include "stream/spill/order.h"

#include "base/radix.h"
#include "model/order.h"

struct trace_sort_key *
trace_batch_keys(const struct trace_batch *batch, trace_sort_order *order)
{
	struct trace_sort_key *keys = trace_realloc(NULL, batch->count, sizeof(*keys));

	order(batch->events, batch->count, keys);
	return keys;
}

static bool
is_sorted(const struct trace_sort_key *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (keys[i].key <= keys[i - 1].key &&
		    (keys[i].key < keys[i - 1].key || keys[i].tie < keys[i - 1].tie))
			return false;
	}
	return true;
}

/* Gives the indices of the keys in their order. */
static struct trace_ranked *
rank_keys(const struct trace_sort_key *keys, size_t count)
{
	struct trace_ranked *ranks = trace_realloc(NULL, count, sizeof(*ranks));
	int64_t least = INT64_MAX;
	bool has_ties = false;

	for (size_t i = 0; i < count; i++) {
		if (keys[i].key != TRACE_NONE)
			least = TRACE_MIN(least, keys[i].key);
		has_ties |= keys[i].tie != 0;
	}
	/* Ranks count from just below the least time, so that few digits differ. */
	for (size_t i = 0; i < count; i++) {
		uint64_t rank = (uint64_t)keys[i].key - (uint64_t)least + 1;

		ranks[i] =
		    (struct trace_ranked){ keys[i].key != TRACE_NONE ? rank : 0, .index = i };
	}
	trace_radix_sort(ranks, count);
	for (size_t at = 0, equal; has_ties && at < count; at += equal) {
		equal = trace_count_ties(ranks + at, count - at);
		for (size_t i = at; i < at + equal; i++)
			ranks[i].rank = keys[ranks[i].index].tie;
		trace_radix_sort(ranks + at, equal);
	}
	return ranks;
}

struct trace_sort_key *
trace_batch_sort(struct trace_batch *batch, trace_sort_order *order)
{
	struct trace_sort_key *keys = trace_batch_keys(batch, order);

	if (is_sorted(keys, batch->count))
		return keys;

	struct trace_ranked *ranks = rank_keys(keys, batch->count);
	struct trace_event *events = trace_realloc(NULL, batch->count, sizeof(*events));

	for (size_t i = 0; i < batch->count; i++)
		events[i] = batch->events[ranks[i].index];
	free(ranks);
	free(batch->events);
	batch->events = events;
	batch->capacity = batch->count;
	order(events, batch->count, keys);
	return keys;
}

/* TRACE_NONE precedes every time. It is the key of what must be known before any event. */
static inline struct trace_sort_key
start_key(const struct trace_event *event)
{
	bool comes_first = event->type == TRACE_TYPE_META ||
	    trace_event_is_control(event, TRACE_CONTROL_CHILDREN_FIRST) ||
	    trace_event_is_control(event, TRACE_CONTROL_WINDOW);

	return (
	    struct trace_sort_key){ comes_first ? TRACE_NONE : event->ts, trace_start_tie(event) };
}

static inline struct trace_sort_key
end_key(const struct trace_event *event)
{
	return (struct trace_sort_key){ trace_event_is_sliced(event) ? trace_event_end(event)
								     : start_key(event).key,
		trace_end_tie(event) };
}

void
trace_order_by_start(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	for (size_t i = 0; i < count; i++)
		keys[i] = start_key(&events[i]);
}

void
trace_order_by_end(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	for (size_t i = 0; i < count; i++)
		keys[i] = end_key(&events[i]);
}
