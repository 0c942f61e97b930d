/*
 * A set of numbers, for its percentiles. A few are kept exactly, and more are counted in buckets
 * whose middles are within 0.4 % of them. The result depends on the set alone, not on the order
 * or the parts in which it came.
 */
#ifndef TRACE_ANALYSIS_STAT_DISTRIBUTION_H
#define TRACE_ANALYSIS_STAT_DISTRIBUTION_H

#include <stdint.h>

#include "base/memory.h"

/* All zeros is empty. */
struct trace_distribution {
	int64_t count, min, max;
	int64_t *slots; /* past two numbers: the numbers, or a hash table of buckets */
	uint32_t used, capacity;
};

/* The most numbers that one may hold. */
#define TRACE_DISTRIBUTION_MAX_COUNT (((int64_t)1 << 47) - 1)

/* Adds a value, which is not INT64_MIN, once or more. */
void trace_distribution_add(struct trace_distribution *set, int64_t value, int64_t times);
void trace_distribution_free(struct trace_distribution *set);

struct trace_bin {
	int64_t value, count;
};

/* A distribution laid out in rising order. Release it with free(bins.items). */
struct trace_bins {
	struct trace_bin *items;
	size_t count, capacity;
	int64_t total, min, max;
};

/* Overwrites bins. Adding them to another distribution, with their min and max, merges the two. */
void trace_distribution_bins(const struct trace_distribution *set, struct trace_bins *bins);

/* The value at position (n - 1) * percent / 100, between its neighbours; TRACE_NONE of none. */
int64_t trace_bins_percentile(const struct trace_bins *bins, double percent);

#endif
