/* Stable sorts by number and by text, in time that follows the digits rather than comparisons. */
#ifndef TRACE_BASE_RADIX_H
#define TRACE_BASE_RADIX_H

#include <stdint.h>

#include "base/str.h"

struct trace_ranked {
	uint64_t rank;
	union {
		void *pointer;
		size_t index;
	};
};

/* The rank that puts the largest number first. */
static inline uint64_t
trace_rank_falling(int64_t number)
{
	return (uint64_t)INT64_MAX - (uint64_t)number;
}

static inline uint64_t
trace_rank_rising(int64_t number)
{
	return ~trace_rank_falling(number);
}

/* The least rank first. */
void trace_radix_sort(struct trace_ranked *items, size_t count);

/* The text must stay where it is until the sort ends. */
typedef struct trace_str trace_text_reader(const void *context, const struct trace_ranked *item);

/* By their bytes, a prefix first. Afterwards the ranks are equal where the texts are. */
void trace_radix_sort_texts(
    struct trace_ranked *items, size_t count, trace_text_reader *text_of, const void *context);

/* How many items in a row have the rank of the first. There must be one. */
static inline size_t
trace_count_ties(const struct trace_ranked *items, size_t count)
{
	size_t ties = 1;

	while (ties < count && items[ties].rank == items[0].rank)
		ties++;
	return ties;
}

#endif
