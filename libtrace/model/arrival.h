/*
 * The arrival of a link at its effect. A flow point with a cause states one. Where a filter drops
 * that point and keeps the effect, a control event states the arrival in its place. No viewer shows
 * that event, but trace-link and trace-critical still follow the link.
 */
#ifndef TRACE_MODEL_ARRIVAL_H
#define TRACE_MODEL_ARRIVAL_H

#include "model/event.h"

struct trace_arrival {
	int64_t effect_id, cause_id; /* of slices; neither is 0 */
	int64_t left, arrived;
};

/* False if the event states no arrival. */
bool trace_event_arrival(const struct trace_event *event, struct trace_arrival *arrival);

/* The control event for an arrival. It borrows the flow's label, and the rest goes into arena. */
struct trace_event trace_arrival_event(
    const struct trace_arrival *, const struct trace_label *flow, struct trace_arena *arena);

/*
 * JSON and Perfetto's format have no control events, so there a meta event stands for one. Its ids
 * are stated ones, and the slicer makes it a control event again.
 */
struct trace_event trace_arrival_to_meta(const struct trace_event *control, struct trace_arena *);

/* False if it is no such meta event. */
bool trace_arrival_of_meta(const struct trace_event *event, struct trace_arrival *arrival);

#endif
