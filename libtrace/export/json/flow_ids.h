/*
 * Perfetto never closes a flow that it reads from JSON, takes its id to hold in the whole file, and
 * reads a string as hexadecimal. A flow whose id it would mistake or refuse gets a new one.
 */
#ifndef TRACE_EXPORT_JSON_FLOW_IDS_H
#define TRACE_EXPORT_JSON_FLOW_IDS_H

#include "base/spill_map.h"
#include "export/json/binder.h"

/* Set the first three members; the rest start as zeros. */
struct trace_flow_ids {
	size_t max_bytes;
	struct trace_diagnostics *diag;
	struct trace_json_binder *binder;

	struct trace_spill_map *used;    /* the ids that have started a flow */
	struct trace_spill_map *renamed; /* from a point to the id that its effects must have */
	uint64_t new_count;
	uint64_t hidden_links;
	int64_t last_empty_carrier; /* the last slice to carry a flow, if it has no length */
};

/*
 * Changes a bound point, with any new id in arena. One that Perfetto cannot bind, and those that
 * follow from it, are flagged TRACE_JSON_HIDDEN. The slice is the point's own if that has no length
 * and came directly before it, and else NULL. 0, or -1 after trace_fail().
 */
int trace_flow_ids_assign(struct trace_flow_ids *, struct trace_event *point,
    struct trace_event *slice, struct trace_arena *arena);

void trace_flow_ids_free(struct trace_flow_ids *ids);

#endif
