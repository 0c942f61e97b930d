/* A table from a hash (see hash.h) to a pointer or a number. All zeros is empty. */
#ifndef TRACE_BASE_MAP_H
#define TRACE_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

struct trace_map_slot {
	uint64_t key; /* 0 in a free slot */
	union {
		void *pointer;
		const void *object;
		uint64_t number;
	};
};

struct trace_map {
	struct trace_map_slot *slots;
	size_t count, capacity;
};

void trace_map_grow(struct trace_map *map);
void trace_map_remove(struct trace_map *map, uint64_t key);
void trace_map_clear(struct trace_map *map);
void trace_map_free(struct trace_map *map); /* not the values; leaves it empty and usable */

/* Steps through the slots in use, starting from NULL. The map must not change meanwhile. */
struct trace_map_slot *trace_map_next(const struct trace_map *map, struct trace_map_slot *slot);

static inline struct trace_map_slot *
trace_map_probe(const struct trace_map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, index = key & mask;

	while (map->slots[index].key != key && map->slots[index].key != 0)
		index = (index + 1) & mask;
	return &map->slots[index];
}

/* Starts loading the place of a key that will soon be looked up. */
static inline void
trace_map_prefetch(const struct trace_map *map, uint64_t key)
{
	if (map->capacity > 0)
		__builtin_prefetch(&map->slots[key & (map->capacity - 1)]);
}

/* The key's slot, or NULL. Slots move when the map changes. */
static inline struct trace_map_slot *
trace_map_find(const struct trace_map *map, uint64_t key)
{
	if (map->count == 0)
		return NULL;

	struct trace_map_slot *slot = trace_map_probe(map, key + (key == 0));

	return slot->key != 0 ? slot : NULL;
}

/* The key's pointer, or NULL. */
static inline void *
trace_map_get(const struct trace_map *map, uint64_t key)
{
	const struct trace_map_slot *slot = trace_map_find(map, key);

	return slot != NULL ? slot->pointer : NULL;
}

/* The key's slot; a new one holds zero. */
static inline struct trace_map_slot *
trace_map_put(struct trace_map *map, uint64_t key)
{
	if (TRACE_UNLIKELY(map->count * 2 >= map->capacity))
		trace_map_grow(map);
	key += key == 0;

	struct trace_map_slot *slot = trace_map_probe(map, key);

	if (slot->key == 0) {
		slot->key = key;
		map->count++;
	}
	return slot;
}

#endif
