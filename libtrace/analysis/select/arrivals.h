/*
 * Keeps the links that arrive at the slices that a filter keeps, though it drops their flow points;
 * see model/arrival.h. A point comes before its slice, so its link waits until that is decided.
 */
#ifndef TRACE_ANALYSIS_SELECT_ARRIVALS_H
#define TRACE_ANALYSIS_SELECT_ARRIVALS_H

#include "base/map.h"
#include "model/batch.h"

/* All zeros is empty. */
struct trace_arrivals {
	struct trace_map waiting; /* lists of links, by their effects */
	size_t waiting_count;
	TRACE_ARRAY(struct waiting_link *) due; /* the lists of the slices that were kept */
	struct trace_map labels;                /* of the flows; they lie in the arena */
	struct trace_arena *arena;
};

/* Call this for each event, in the order of their ends. */
void trace_arrivals_observe(struct trace_arrivals *, const struct trace_event *, bool is_kept);

/* Puts the links of the slices that were kept before the batch's first timed event. */
void trace_arrivals_insert(struct trace_arrivals *arrivals, struct trace_batch *batch);

void trace_arrivals_free(struct trace_arrivals *arrivals);

#endif
