/* A binary search over records that are in the order of a 64-bit key. */
#ifndef TRACE_BASE_SEARCH_H
#define TRACE_BASE_SEARCH_H

#include "base/str.h"

/* How many of the keys are at most limit. Each lies key_offset bytes into its record. */
static inline size_t
trace_count_keys_up_to(
    const void *records, size_t count, size_t record_bytes, size_t key_offset, uint64_t limit)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;
		const char *key = (const char *)records + middle * record_bytes + key_offset;

		if (trace_load(key, sizeof(uint64_t)) <= limit)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* The same for an array of structs, by their member key. */
#define TRACE_COUNT_UP_TO(items, count, key, limit) \
	trace_count_keys_up_to( \
	    items, count, sizeof(*(items)), offsetof(typeof(*(items)), key), limit)

#endif
