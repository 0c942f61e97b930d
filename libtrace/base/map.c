#include "base/map.h"

#include <string.h>

void
trace_map_grow(struct trace_map *map)
{
	struct trace_map old = *map;

	map->capacity = old.capacity < 1024 ? TRACE_MAX(old.capacity * 4, 16) : old.capacity * 2;
	/* Not calloc(): a fresh page that is read before it is written faults twice. */
	map->slots = trace_realloc(NULL, map->capacity, sizeof(*map->slots));
	memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	/* Half are free, so a branch on each would be mispredicted. Pack them first. */
	for (size_t i = 0, used = 0; i < old.capacity; i++) {
		struct trace_map_slot slot = old.slots[i];

		old.slots[used] = slot;
		used += slot.key != 0;
	}
	for (size_t i = 0; i < old.count; i++)
		*trace_map_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void
trace_map_remove(struct trace_map *map, uint64_t key)
{
	const struct trace_map_slot *slot = trace_map_find(map, key);

	if (slot == NULL)
		return;

	size_t mask = map->capacity - 1, hole = (size_t)(slot - map->slots);

	/* Pull back each later entry that a probe could no longer reach across the hole. */
	for (size_t i = (hole + 1) & mask; map->slots[i].key != 0; i = (i + 1) & mask) {
		if (((i - map->slots[i].key) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole] = (struct trace_map_slot){ 0 };
	map->count--;
}

void
trace_map_clear(struct trace_map *map)
{
	/* A table that one large batch blew up must not slow every small one after it. */
	if (map->count * 64 < map->capacity)
		trace_map_free(map);
	else if (map->count > 0)
		memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	map->count = 0;
}

void
trace_map_free(struct trace_map *map)
{
	free(map->slots);
	*map = (struct trace_map){ 0 };
}

struct trace_map_slot *
trace_map_next(const struct trace_map *map, struct trace_map_slot *slot)
{
	for (size_t i = slot != NULL ? (size_t)(slot - map->slots) + 1 : 0; i < map->capacity;
	     i++) {
		if (map->slots[i].key != 0)
			return &map->slots[i];
	}
	return NULL;
}
