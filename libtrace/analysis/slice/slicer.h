/* The stage that turns sorted begins, ends and complete events into nested slices. */
#ifndef TRACE_ANALYSIS_SLICER_H
#define TRACE_ANALYSIS_SLICER_H

#include "stream/stage.h"

/* All zeros is the default. */
struct trace_slice_opts {
	int64_t min_dur_ns;
	bool adds_totals;
	int64_t max_bytes;     /* bounds the async slices that are open at once */
	size_t section_events; /* about how many a worker nests at a time */
};

/*
 * Slices leave in the order of their ends, children before parents, and instants get a depth
 * and a stack too. Other events pass in their order, after all slices that ended earlier.
 */
struct trace_stage *trace_slicer_new(const struct trace_slice_opts *opts);

#endif
