/*
 * The order of events that share a time. The lesser tie comes first, and events with equal ties
 * stay as they came. Raw events all have the tie 0, since their producer's order has a meaning.
 * Nested slices have ties of their own, so their order is the same whatever way they came.
 */
#ifndef TRACE_MODEL_ORDER_H
#define TRACE_MODEL_ORDER_H

#include "model/event.h"

/* A tie is a depth above a bit for slices of no length, above the low bits of the slice's id. */
enum { TRACE_TIE_ID_BITS = 45, TRACE_TIE_DEPTHS = (1 << 17) - 1 };

static inline uint64_t
trace_tie_of(uint32_t level, bool is_empty, int64_t id)
{
	uint64_t ids = UINT64_C(1) << TRACE_TIE_ID_BITS;

	return (2 * (level + UINT64_C(1)) + is_empty) * ids + (uint64_t)id % ids;
}

/* The end of an input follows all else of its time. */
static inline uint64_t
trace_raw_tie(const struct trace_event *event)
{
	return trace_event_is_control(event, TRACE_CONTROL_INPUT_END) ? UINT64_MAX : 0;
}

static inline bool
trace_ties_as_flow_point(const struct trace_event *event)
{
	return trace_event_link(event) != NULL ||
	    trace_event_is_control(event, TRACE_CONTROL_ARRIVAL);
}

/*
 * 0, except for the lone point of a span's link. Each joiner takes such points out of the stream
 * and puts them back, so they cannot count on staying as they came.
 */
static inline uint64_t
trace_point_tie(const struct trace_event *point)
{
	const struct trace_link *link = trace_event_link(point);

	if (link == NULL || (point->flags & TRACE_FLAG_LINKED) == 0)
		return 0;
	return 1 +
	    (trace_hash_mix((uint64_t)link->slice_id, (uint64_t)link->cause_id) >>
		(64 - TRACE_TIE_ID_BITS));
}

/* Of slices that start together, parents come first. Flow points follow the slices they link. */
static inline uint64_t
trace_start_tie(const struct trace_event *event)
{
	if (!trace_event_is_nested(event))
		return trace_ties_as_flow_point(event) ? UINT64_MAX - 1 - trace_point_tie(event)
						       : trace_raw_tie(event);
	return trace_tie_of(event->ancestry->depth, false, event->ancestry->slice_id);
}

/* Of slices that end together, children come first; then the latest started, then the empty. */
static inline uint64_t
trace_end_tie(const struct trace_event *event)
{
	if (!trace_event_is_nested(event))
		return trace_ties_as_flow_point(event) ? 1 + trace_point_tie(event)
						       : trace_raw_tie(event);

	const struct trace_ancestry *ancestry = event->ancestry;
	bool is_empty = event->dur <= 0;

	return trace_tie_of(TRACE_TIE_DEPTHS - ancestry->depth, is_empty,
	    is_empty ? ancestry->slice_id : ~ancestry->slice_id);
}

#endif
