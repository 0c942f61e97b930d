/* What events are sorted by: a key, then a tie, and then the order in which they came. */
#ifndef TRACE_STREAM_SPILL_ORDER_H
#define TRACE_STREAM_SPILL_ORDER_H

#include "model/batch.h"

/* The least comes first. The key is signed, so that it can be a time. */
struct trace_sort_key {
	int64_t key;
	uint64_t tie;
};

#define TRACE_LAST_SORT_KEY ((struct trace_sort_key){ INT64_MAX, UINT64_MAX })

/*
 * Writes the keys of count events. It runs on any thread, and again whenever events are read back,
 * so it must give the same key for a copy of an event each time.
 */
typedef void trace_sort_order(const struct trace_event *, size_t count, struct trace_sort_key *);

/*
 * The two orders of time, in which meta events come first. In the second, what is already sliced
 * stands at its end, where the slicer would write it.
 */
trace_sort_order trace_order_by_start, trace_order_by_end;

/* A stable sort. Gives the keys in the new order; the caller frees them. */
struct trace_sort_key *trace_batch_sort(struct trace_batch *batch, trace_sort_order *order);

/* The keys of the events as they stand. The caller frees them. */
struct trace_sort_key *trace_batch_keys(const struct trace_batch *batch, trace_sort_order *order);

#endif
