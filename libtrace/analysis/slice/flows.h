/* Binds flow points to slices, and each point to the one before it, by Perfetto's rules. */
#ifndef TRACE_ANALYSIS_SLICE_FLOWS_H
#define TRACE_ANALYSIS_SLICE_FLOWS_H

#include "analysis/slice/lanes.h"
#include "base/spill_map.h"

/* Whether the point belongs to the next slice that starts on its thread, not to one around it. */
bool trace_flow_awaits_slice(const struct trace_event *point);

/* The id of the slice around a point on this thread, at this time. 0 if there is none. */
int64_t trace_flow_slice_around(const struct lane *lane, int64_t ts);

/* For each flow, the point that its next one follows from. */
struct trace_spill_map *trace_flow_causes_new(size_t max_bytes, struct trace_diagnostics *diag);

/* Completes the link of a point that has its slice_id. 0, or -1 after trace_fail(). */
int trace_flow_follow(
    struct trace_spill_map *causes, struct trace_event *point, struct trace_link *link);

#endif
