/*
 * JSON and Perfetto's format have no place for a trace's bounds, or for the window that a filter
 * cut from it. So each is written as a top-level member, and is a control event again once read.
 */
#ifndef TRACE_MODEL_BOUNDS_H
#define TRACE_MODEL_BOUNDS_H

#include "model/builder.h"

/* Adds the member that stands for a TRACE_CONTROL_START or a TRACE_CONTROL_WINDOW. */
void trace_bounds_add_member(
    struct trace_builder *builder, enum trace_control phase, int64_t first, int64_t last);

/* Replaces such a member by its control event, and leaves any other event alone. */
void trace_bounds_restore(struct trace_event *event);

#endif
