/* Makes sliced events such that Perfetto reads the same slices and arrows from their JSON. */
#ifndef TRACE_EXPORT_JSON_VIEWER_H
#define TRACE_EXPORT_JSON_VIEWER_H

#include "stream/stage.h"

/*
 * Gives the first of the stages that do so, which are linked in front of sink. What they pass on is
 * in no order. With keeps_slices_whole, no end is passed on apart from its begin. A note tells what
 * Perfetto cannot take.
 */
struct trace_stage *trace_json_viewer_new(
    size_t max_bytes, bool keeps_slices_whole, struct trace_stage *sink);

#endif
