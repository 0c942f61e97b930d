/*
 * States what a filter knows in a form that JSON and Perfetto's format can hold: the members of
 * model/bounds.h, where the events do not show the bounds, and the meta events of model/arrival.h.
 */
#ifndef TRACE_EXPORT_STATE_BOUNDS_H
#define TRACE_EXPORT_STATE_BOUNDS_H

#include "stream/stage.h"

/* Takes over the sink, and goes in front of it. */
struct trace_stage *trace_state_bounds_new(struct trace_stage *sink);

#endif
