/* Makes sliced events such that Perfetto reads the same slices and arrows from their JSON. */
#ifndef TRACE_EXPORT_JSON_VIEWER_H
#define TRACE_EXPORT_JSON_VIEWER_H

#include "stream/stage.h"

/* What it passes on is in no order, so only the JSON sink may follow. It notes what cannot arrive.
 */
struct trace_stage *trace_json_viewer_new(size_t max_bytes);

#endif
