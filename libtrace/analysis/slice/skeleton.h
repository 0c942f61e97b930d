/*
 * The few events of a section that bear on what is open after it. A slicer that is given these
 * alone ends in the same state as one given all, but for the time that children have covered.
 */
#ifndef TRACE_ANALYSIS_SLICE_SKELETON_H
#define TRACE_ANALYSIS_SLICE_SKELETON_H

#include "model/batch.h"

struct skeleton {
	/* NULL if the section has a barrier, a stated depth or an event out of order. */
	struct trace_batch *events;
	int64_t first_time;
	size_t async_bytes; /* what all the section's async begins would take */
};

/* The section is a list of batches with count events in all, whose times lie before until. */
struct skeleton trace_skeleton_of(const struct trace_batch *section, size_t count, int64_t until);

#endif
