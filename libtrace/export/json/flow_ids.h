/*
 * Perfetto never closes a flow that it reads from JSON, takes its id to hold in the whole file, and
 * reads a string as hexadecimal. A flow whose id it would mistake or refuse gets a new one.
 */
#ifndef TRACE_EXPORT_JSON_FLOW_IDS_H
#define TRACE_EXPORT_JSON_FLOW_IDS_H

#include "base/spill_map.h"
#include "model/event.h"

/* Set the first two members; the rest start as zeros. */
struct trace_flow_ids {
	size_t max_bytes;
	struct trace_diagnostics *diag;

	struct trace_spill_map *used;    /* the ids that have started a flow */
	struct trace_spill_map *renamed; /* from a point to the id that its effects must have */
	uint64_t new_count;
	uint64_t hidden_links;
};

/*
 * Changes a bound point, with any new id in arena. One that Perfetto cannot bind, and those that
 * follow from it, are flagged TRACE_JSON_HIDDEN. 0, or -1 after trace_fail().
 */
int trace_flow_ids_assign(
    struct trace_flow_ids *, struct trace_event *point, struct trace_arena *arena);

void trace_flow_ids_free(struct trace_flow_ids *ids);

#endif
