/* The stage that turns sorted begins, ends and complete events into nested slices. */
#ifndef TRACE_ANALYSIS_SLICE_SLICER_H
#define TRACE_ANALYSIS_SLICE_SLICER_H

#include "stream/stage.h"

/*
 * Slices and instants get a depth, a stack and an ancestry, and leave in the order of their ends,
 * children first. Flow points get a link. Other events pass in their order, after all slices that
 * ended earlier. Past their share of max_bytes, async slices and flows wait in temporary files.
 */
struct trace_stage *trace_slicer_new(size_t max_bytes);

#endif
