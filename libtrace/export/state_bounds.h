/* Adds the members of model/bounds.h, where the events that a filter left do not show the bounds.
 */
#ifndef TRACE_EXPORT_STATE_BOUNDS_H
#define TRACE_EXPORT_STATE_BOUNDS_H

#include "stream/stage.h"

/* Takes over the sink, and goes in front of it. */
struct trace_stage *trace_state_bounds_new(struct trace_stage *sink);

#endif
