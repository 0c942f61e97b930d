#include "model/id_map.h"

#include "model/ancestry.h"

enum { RUN_IDS = 64 };

void
trace_id_map_init(struct trace_id_map *map, size_t max_bytes, struct trace_diagnostics *diag)
{
	*map = (struct trace_id_map){ .directory =
					  trace_spill_map_new(sizeof(uint32_t), max_bytes, diag) };
	/* An input has small ids or hashes, and seldom many of both. So the shares may overlap. */
	trace_paged_array_init(&map->runs, RUN_IDS * sizeof(uint32_t), max_bytes / 2, diag);
}

void
trace_id_map_free(struct trace_id_map *map)
{
	trace_spill_map_free(map->directory);
	trace_paged_array_free(&map->runs);
}

static uint32_t
read_directory(struct trace_id_map *map, uint64_t key)
{
	uint32_t value = 0;

	map->has_failed = map->has_failed || trace_spill_map_get(map->directory, key, &value) < 0;
	return value;
}

static void
write_directory(struct trace_id_map *map, uint64_t key, uint32_t value)
{
	map->has_failed = map->has_failed || trace_spill_map_put(map->directory, key, &value) < 0;
}

static inline struct trace_recent_run *
run_of(struct trace_id_map *map, uint64_t id)
{
	uint64_t key = id / RUN_IDS + 1;
	/* Each input counts from 1, so its number must take part. */
	struct trace_recent_run *run =
	    &map->recent[(key + (id >> TRACE_ID_COUNT_BITS) * 37) % TRACE_ID_MAP_RECENT_RUNS];

	if (TRACE_UNLIKELY(run->key != key))
		*run = (struct trace_recent_run){ key, read_directory(map, key) };
	return run;
}

uint32_t
trace_id_map_get(struct trace_id_map *map, uint64_t id)
{
	if (id >= TRACE_ID_HASHED)
		return read_directory(map, id);

	const uint32_t *numbers = trace_paged_array_at(&map->runs, run_of(map, id)->place, false);

	return numbers[id % RUN_IDS];
}

void
trace_id_map_put(struct trace_id_map *map, uint64_t id, uint32_t number)
{
	if (id >= TRACE_ID_HASHED) {
		write_directory(map, id, number);
		return;
	}

	struct trace_recent_run *run = run_of(map, id);

	if (run->place == 0)
		write_directory(map, run->key, run->place = ++map->run_count);
	((uint32_t *)trace_paged_array_at(&map->runs, run->place, true))[id % RUN_IDS] = number;
}
