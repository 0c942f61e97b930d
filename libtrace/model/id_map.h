/*
 * A table from ids to numbers, in bounded memory. Small ids, such as those that count the slices of
 * an input, come in runs and are found about as fast as in an array. Hashes work too.
 */
#ifndef TRACE_MODEL_ID_MAP_H
#define TRACE_MODEL_ID_MAP_H

#include "base/paged_array.h"
#include "base/spill_map.h"

enum { TRACE_ID_MAP_RECENT_RUNS = 1024 };

struct trace_id_map {
	/* From a hash to its number, and from a run of small ids to its place in `runs`. */
	struct trace_spill_map *directory;
	struct trace_paged_array runs; /* the numbers of each run's ids; place 0 stays all zeros */
	uint32_t run_count;
	struct trace_recent_run {
		uint64_t key; /* 0 if unused */
		uint32_t place;
	} recent[TRACE_ID_MAP_RECENT_RUNS];
	bool has_failed;
};

/* Borrows diag. */
void trace_id_map_init(struct trace_id_map *, size_t max_bytes, struct trace_diagnostics *diag);
void trace_id_map_free(struct trace_id_map *map);

/* 0 for an id that was never put. */
uint32_t trace_id_map_get(struct trace_id_map *map, uint64_t id);
void trace_id_map_put(struct trace_id_map *map, uint64_t id, uint32_t number);

/* If so, the diagnostics have the error, and ids may read as 0. */
static inline bool
trace_id_map_has_failed(const struct trace_id_map *map)
{
	return map->has_failed || map->runs.has_failed;
}

#endif
