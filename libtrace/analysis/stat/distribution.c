#include "analysis/stat/distribution.h"

#include <math.h>
#include <stdbool.h>
#include <tracepipe/event.h>

enum {
	MAX_EXACT = 32,
	FRACTION_BITS = 7, /* each power of two has 128 buckets */
	/* A slot holds a count above a bucket, and zero when it is free. */
	BUCKET_BITS = 16,
	BUCKET_MASK = (1 << BUCKET_BITS) - 1,
	ZERO_BUCKET = 1 << (BUCKET_BITS - 1),
};

static int
bucket_of(int64_t value)
{
	uint64_t size = (uint64_t)(value < 0 ? -value : value);
	int shift = 63 - __builtin_clzll(size | 1 << FRACTION_BITS) - FRACTION_BITS;
	int steps = (shift << FRACTION_BITS) + (int)(size >> shift);

	return ZERO_BUCKET + (value < 0 ? -steps : steps);
}

static int64_t
middle_of(int bucket)
{
	int steps = abs(bucket - ZERO_BUCKET);
	int shift = TRACE_MAX(steps >> FRACTION_BITS, 1) - 1;
	int64_t size = ((int64_t)(steps - (shift << FRACTION_BITS)) << shift) + (1LL << shift) / 2;

	return bucket < ZERO_BUCKET ? -size : size;
}

/* Near buckets lie side by side, and share cache lines. A long, odd step leaves such a cluster. */
static int64_t *
find_slot(const struct trace_distribution *set, int bucket)
{
	uint32_t mask = set->capacity - 1, index = (uint32_t)bucket & mask;

	while ((set->slots[index] & BUCKET_MASK) != bucket && set->slots[index] != 0)
		index = (index + (set->capacity * 5 / 13 | 1)) & mask;
	return &set->slots[index];
}

static __attribute__((noinline)) void
grow_table(struct trace_distribution *set)
{
	struct trace_distribution old = *set;

	set->capacity = TRACE_MAX(2 * old.capacity, 8);
	set->slots = trace_alloc_zeroed(set->capacity, sizeof(*set->slots));
	for (uint32_t i = 0; i < old.capacity; i++) {
		if (old.slots[i] != 0)
			*find_slot(set, (int)(old.slots[i] & BUCKET_MASK)) = old.slots[i];
	}
	free(old.slots);
}

static inline void
add_to_bucket(struct trace_distribution *set, int64_t value, int64_t times)
{
	if (TRACE_UNLIKELY(set->used * 2 >= set->capacity))
		grow_table(set);

	int bucket = bucket_of(value);
	int64_t *slot = find_slot(set, bucket);

	set->used += *slot == 0;
	*slot = (*slot | bucket) + (times << BUCKET_BITS);
}

/* Most keys of a large table occur once or twice, and then min and max are all there is. */
static int64_t
exact_value(const struct trace_distribution *set, int64_t index)
{
	if (set->slots != NULL)
		return set->slots[index];
	return index == 0 ? set->min : set->max;
}

static __attribute__((noinline)) void
add_to_few(struct trace_distribution *set, int64_t value, int64_t times)
{
	struct trace_distribution old = *set;
	int64_t count = old.count + times;

	if (count > MAX_EXACT) {
		set->slots = NULL;
		set->capacity = 0;
		for (int64_t i = 0; i < old.count; i++)
			add_to_bucket(set, exact_value(&old, i), 1);
		add_to_bucket(set, value, times);
		free(old.slots);
	} else if (count > 2) {
		if (count > old.capacity) {
			set->capacity = (uint32_t)TRACE_MIN(2 * count, MAX_EXACT);
			set->slots = trace_realloc(old.slots, set->capacity, sizeof(*set->slots));
		}
		for (int64_t i = old.slots != NULL ? old.count : 0; i < count; i++)
			set->slots[i] = i < old.count ? exact_value(&old, i) : value;
	}
}

void
trace_distribution_add(struct trace_distribution *set, int64_t value, int64_t times)
{
	if (set->count == 0)
		set->min = set->max = value;
	if (set->count > MAX_EXACT)
		add_to_bucket(set, value, times);
	else
		add_to_few(set, value, times);
	set->count += times;
	set->min = TRACE_MIN(set->min, value);
	set->max = TRACE_MAX(set->max, value);
}

void
trace_distribution_free(struct trace_distribution *set)
{
	free(set->slots);
}

static int
compare_bins(const void *a, const void *b)
{
	const struct trace_bin *first = a, *second = b;

	return (first->value > second->value) - (first->value < second->value);
}

static void
sort_and_join(struct trace_bins *bins)
{
	size_t last = 0;

	if (bins->count < 2)
		return;
	qsort(bins->items, bins->count, sizeof(*bins->items), compare_bins);
	for (size_t i = 1; i < bins->count; i++) {
		if (bins->items[i].value == bins->items[last].value)
			bins->items[last].count += bins->items[i].count;
		else
			bins->items[++last] = bins->items[i];
	}
	bins->count = last + 1;
}

void
trace_distribution_bins(const struct trace_distribution *set, struct trace_bins *bins)
{
	bool is_exact = set->count <= MAX_EXACT;

	*bins =
	    (struct trace_bins){ bins->items, 0, bins->capacity, set->count, set->min, set->max };
	for (int64_t i = 0; is_exact && i < set->count; i++)
		*TRACE_PUSH(*bins) = (struct trace_bin){ exact_value(set, i), 1 };
	for (uint32_t i = 0; !is_exact && i < set->capacity; i++) {
		if (set->slots[i] == 0)
			continue;

		int64_t middle = middle_of((int)(set->slots[i] & BUCKET_MASK));

		middle = TRACE_MAX(middle, set->min);
		*TRACE_PUSH(*bins) =
		    (struct trace_bin){ TRACE_MIN(middle, set->max), set->slots[i] >> BUCKET_BITS };
	}
	sort_and_join(bins);
}

static int64_t
value_at(const struct trace_bins *bins, int64_t rank)
{
	const struct trace_bin *bin = bins->items;

	if (rank >= bins->total - 1)
		return bins->max;
	if (rank == 0)
		return bins->min;
	for (; rank >= bin->count; bin++)
		rank -= bin->count;
	return bin->value;
}

int64_t
trace_bins_percentile(const struct trace_bins *bins, double percent)
{
	if (bins->total == 0)
		return TRACE_NONE;
	if (bins->min == bins->max)
		return bins->min;

	long double hundredths = (long double)(bins->total - 1) * percent;
	int64_t rank = (int64_t)(hundredths / 100), below = value_at(bins, rank);
	long double gap = (long double)value_at(bins, rank + 1) - below;

	return llroundl(below + gap * (hundredths - rank * 100.0L) / 100);
}
