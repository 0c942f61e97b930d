/*
 * Perfetto binds a flow point from JSON to the innermost slice of its thread, and takes complete
 * events before all else of their time. That goes wrong in two ways, which the binder mends:
 *  - A point at the start of a slice goes to a child that starts then too. So that child is written
 *    as a begin and an end, which keep their place behind the point.
 *  - No point can reach an async slice. So the slices of such a flow carry it in "bind_id".
 */
#ifndef TRACE_EXPORT_JSON_BINDER_H
#define TRACE_EXPORT_JSON_BINDER_H

#include "base/map.h"
#include "model/event.h"

/* All zeros is ready for use. The maps are by the ids of slices that are yet to come. */
struct trace_json_binder {
	struct trace_map first_points; /* to the time of its first point */
	struct trace_map crowded; /* those at whose start a child's begin would not be enough */
	struct trace_map carried; /* to the flow that it must carry */
	struct trace_buf members, merged;
	uint64_t misbound; /* how many slices lose their points to a child all the same */
};

/* Takes a point of a thread, before its slice. It is crowded if it is written out of its turn. */
void trace_json_binder_add_point(
    struct trace_json_binder *, const struct trace_event *point, bool is_crowded);

/*
 * Makes the point's slice carry the flow with this id. The slice is NULL if it is yet to come.
 * False if it carries another already.
 */
bool trace_json_binder_carry(struct trace_json_binder *, const struct trace_event *point,
    uint64_t id, struct trace_event *slice, struct trace_arena *arena);

/* Takes each nested event, in the order of their ends. New members go into arena. */
void trace_json_binder_add_slice(
    struct trace_json_binder *, struct trace_event *slice, struct trace_arena *arena);

void trace_json_binder_free(struct trace_json_binder *binder);

#endif
