#include "symbols/space.h"

#include <string.h>

#include "base/memory.h"
#include "base/search.h"

static size_t
first_ending_after(const struct trace_space *space, uint64_t address)
{
	return TRACE_COUNT_UP_TO(space->items, space->count, end, address);
}

void
trace_space_insert(struct trace_space *space, struct trace_region region)
{
	size_t first = first_ending_after(space, region.start), past = first, count = 0;
	struct trace_region pieces[3];

	if (region.start >= region.end)
		return;
	while (past < space->count && space->items[past].start < region.end)
		past++;
	if (first < past && space->items[first].start < region.start) {
		pieces[count] = space->items[first];
		pieces[count++].end = region.start;
	}
	pieces[count++] = region;
	if (first < past && space->items[past - 1].end > region.end) {
		pieces[count] = space->items[past - 1];
		pieces[count++].start = region.end;
	}

	size_t above = space->count - past;

	space->count = first + count + above;
	while (space->capacity < space->count)
		space->items = trace_array_grow(space->items, &space->capacity, sizeof(region));
	memmove(space->items + first + count, space->items + past, above * sizeof(region));
	memcpy(space->items + first, pieces, count * sizeof(region));
}

const struct trace_region *
trace_space_find(const struct trace_space *space, uint64_t address)
{
	size_t at = first_ending_after(space, address);

	return at < space->count && space->items[at].start <= address ? &space->items[at] : NULL;
}
