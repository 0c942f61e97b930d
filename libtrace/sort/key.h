/* The time that an event is ordered by. */
#ifndef TRACE_SORT_KEY_H
#define TRACE_SORT_KEY_H

#include "model/event.h"

/* What is already sliced may be ordered by its end, as the slicer would write it. */
enum trace_sort_by {
	TRACE_SORT_BY_START,
	TRACE_SORT_BY_SCHED_END, /* for a slicer that nests slices afresh */
	TRACE_SORT_BY_END,
};

/* TRACE_NONE, which precedes every time, for what must be known before any event. */
static inline int64_t
trace_sort_key(const struct trace_event *event, enum trace_sort_by by)
{
	if (event->type < TRACE_TYPE_SLICE)
		return event->ts;
	if (event->type == TRACE_TYPE_META ||
	    trace_event_is_control(event, TRACE_CONTROL_CHILDREN_FIRST))
		return TRACE_NONE;
	if (by >= (event->type == TRACE_TYPE_SLICE ? TRACE_SORT_BY_END : TRACE_SORT_BY_SCHED_END) &&
	    trace_event_is_sliced(event))
		return trace_event_end(event);
	return event->ts;
}

#endif
