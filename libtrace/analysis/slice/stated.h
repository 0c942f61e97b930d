/*
 * Parents that the input states. What our own outputs wrote comes back with its depth, and with its
 * parent's id or stack. That outranks time, since a filter may have removed the slices between.
 */
#ifndef TRACE_ANALYSIS_SLICE_STATED_H
#define TRACE_ANALYSIS_SLICE_STATED_H

#include "analysis/slice/lanes.h"

/* Enters an open slice in by_key, under its stated_key. `stated` is its event as it was read. */
void trace_offer_as_stated_parent(
    struct trace_map *by_key, struct open_slice *slice, const struct trace_event *stated);

/* The parent of an event that states its depth: the one that it names, or else a shallower one. */
struct open_slice *trace_stated_parent(
    const struct trace_map *by_key, const struct lane *lane, const struct trace_event *event);

/*
 * The ancestry of a stack's frame, for an event that states its stack but no ids. The frames below
 * the nearest open ancestor were filtered out, and get ids that depend on that ancestor alone.
 */
const struct trace_ancestry *trace_ancestry_of_stated_frame(struct trace_arena *,
    const struct trace_stack *frame, const struct lane *lane, const struct open_slice *nearest);

#endif
