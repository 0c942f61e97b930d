/* Walks the critical path of a target, from its end back to its start. */
#ifndef TRACE_ANALYSIS_CRITICAL_WALK_H
#define TRACE_ANALYSIS_CRITICAL_WALK_H

#include "analysis/critical/devices.h"

/*
 * Adds every moment of the target to the owned_ns of one slice, or to a queued period. The walk
 * starts in the node `first`: the target, or a thread. Gives how many cycles of links it broke.
 */
uint64_t trace_walk_path(
    struct graph *graph, struct devices *devices, uint32_t target, uint32_t first);

#endif
