/*
 * Which of the page's tracks an event is drawn on. Events are sorted by that track and then by
 * their start, so the writer works on one track at a time, however many the trace has.
 */
#ifndef TRACE_EXPORT_TIMELINE_TRACKS_H
#define TRACE_EXPORT_TIMELINE_TRACKS_H

#include "stream/spill/order.h"

enum track_kind {
	TRACK_NONE, /* the event is not drawn */
	TRACK_SLICES,
	TRACK_SUMMARIES,
	TRACK_ASYNC,
	TRACK_SPANS,
	TRACK_SAMPLES,
	TRACK_STATES,
	TRACK_CPU,
	TRACK_COUNTER,
};

enum track_kind trace_timeline_track_kind(const struct trace_event *event);

/* Equal for the events of one track. */
uint64_t trace_timeline_track_key(const struct trace_event *event);

/* By track, then by start, and then parents first. */
trace_sort_order trace_timeline_order;

/* Writes the JSON members that name the event's track and its group (see trace.js). */
void trace_timeline_put_track_names(struct trace_buf *json, const struct trace_event *event);

#endif
