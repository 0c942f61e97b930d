/* A binary min-heap of pointers, ordered by time and then by rank. All zeros is empty. */
#ifndef TRACE_BASE_HEAP_H
#define TRACE_BASE_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct trace_heap_item {
	int64_t time;
	uint64_t rank;
	void *pointer;
};

/* items[0] is the least. Release it with free(heap.items). */
struct trace_heap {
	struct trace_heap_item *items;
	size_t count, capacity;
};

static inline bool
trace_heap_before(const struct trace_heap_item *a, const struct trace_heap_item *b)
{
	return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

static inline void
trace_heap_push(struct trace_heap *heap, struct trace_heap_item item)
{
	size_t at = heap->count;

	*TRACE_PUSH(*heap) = item;
	for (; at > 0 && trace_heap_before(&item, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

/* Puts item in the place of the least. */
static inline void
trace_heap_replace(struct trace_heap *heap, struct trace_heap_item item)
{
	struct trace_heap_item *items = heap->items;
	size_t at = 0, count = heap->count;

	for (size_t child = 1; child < count; child = 2 * at + 1) {
		child += child + 1 < count && trace_heap_before(&items[child + 1], &items[child]);
		if (!trace_heap_before(&items[child], &item))
			break;
		items[at] = items[child];
		at = child;
	}
	items[at] = item;
}

static inline void *
trace_heap_pop(struct trace_heap *heap)
{
	void *least = heap->items[0].pointer;

	trace_heap_replace(heap, heap->items[--heap->count]);
	return least;
}

#endif
