#include "sort/order.h"

enum { MAX_DIGIT_BITS = 11 };

struct entry {
	uint64_t key;
	size_t index;
};

/* One stable counting pass, on the bits of the key from shift on. */
static void
sort_by_digit(
    const struct entry *from, struct entry *to, size_t count, unsigned shift, unsigned bits)
{
	uint32_t starts[1 << MAX_DIGIT_BITS], total = 0;
	uint64_t mask = (1U << bits) - 1;

	memset(starts, 0, sizeof(starts[0]) << bits);
	for (size_t i = 0; i < count; i++)
		starts[from[i].key >> shift & mask]++;
	for (size_t digit = 0; digit <= mask; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].key >> shift & mask]++] = from[i];
}

/* Entries has room for twice count. Gives the half that holds the result. */
static struct entry *
sort_entries(struct entry *entries, size_t count, int64_t least)
{
	struct entry *spare = entries + count;
	uint64_t used_bits = 0;

	/* Keys count from just below the least time, so that few digits differ. */
	for (size_t i = 0; i < count; i++) {
		if ((int64_t)entries[i].key != TRACE_NONE)
			entries[i].key -= (uint64_t)least - 1;
		else
			entries[i].key = 0;
		used_bits |= entries[i].key;
	}

	unsigned width = 64 - (unsigned)__builtin_clzll(used_bits | 1);
	unsigned passes =
	    count < 512 ? (width + 5) / 6 : (width + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS;
	unsigned bits = (width + passes - 1) / passes;

	for (unsigned shift = 0; shift < width; shift += bits) {
		struct entry *sorted = spare;

		sort_by_digit(entries, sorted, count, shift, bits);
		spare = entries;
		entries = sorted;
	}
	return entries;
}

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

	struct entry *entries = trace_realloc(NULL, batch->count, 2 * sizeof(*entries));
	struct trace_event *events = trace_realloc(NULL, batch->count, sizeof(*events));
	int64_t least = INT64_MAX;

	for (size_t i = 0; i < batch->count; i++) {
		int64_t key = trace_sort_key(&batch->events[i], by);

		entries[i] = (struct entry){ (uint64_t)key, i };
		if (key != TRACE_NONE)
			least = TRACE_MIN(least, key);
	}

	const struct entry *sorted = sort_entries(entries, batch->count, least);

	for (size_t i = 0; i < batch->count; i++)
		events[i] = batch->events[sorted[i].index];
	free(entries);
	free(batch->events);
	batch->events = events;
	batch->capacity = batch->count;
}
