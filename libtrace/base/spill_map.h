/*
 * A map from a 64-bit key, such as a hash or an id, to a value of a fixed size. Its memory is
 * bounded, and it forgets nothing: what does not fit goes to temporary files.
 */
#ifndef TRACE_BASE_SPILL_MAP_H
#define TRACE_BASE_SPILL_MAP_H

#include "base/diagnostics.h"

struct trace_spill_map;

/* Borrows diag. It takes memory only as it fills. After a failure it can only be freed. */
struct trace_spill_map *trace_spill_map_new(
    size_t value_bytes, size_t max_bytes, struct trace_diagnostics *diag);
void trace_spill_map_free(struct trace_spill_map *map); /* accepts NULL */

/* Copies the value in, over any that the key had. 0, or -1 after trace_fail(). */
int trace_spill_map_put(struct trace_spill_map *map, uint64_t key, const void *value);

/* Copies the value out and gives 1. 0 if the key was never put, or -1 after trace_fail(). */
int trace_spill_map_get(struct trace_spill_map *map, uint64_t key, void *value);

#endif
