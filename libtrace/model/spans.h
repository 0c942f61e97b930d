/*
 * The spans of distributed traces. A span is an async, linked slice whose `id` is its trace id,
 * and whose category is its kind. The spans that share a trace id are a request. A span's slice id
 * is global, so that any input can name it as a parent.
 *
 * A reader gives raw spans, which analysis/join/ nests before any other stage sees them:
 *
 * - A span has no stack yet. Its ancestry is its own id, under that of its stated parent if it has
 *   one. Its ts or dur is TRACE_NONE if the input has none.
 * - A span's event is an instant of the same form, whose stated parent is the span.
 * - A span's link is a linked flow point with the span's times. Its link holds the two spans, and
 *   its `id` is the trace id of the cause, whose request it joins.
 */
#ifndef TRACE_MODEL_SPANS_H
#define TRACE_MODEL_SPANS_H

#include "model/ancestry.h"

enum { TRACE_SPAN_FLAGS = TRACE_FLAG_ASYNC | TRACE_FLAG_LINKED | TRACE_FLAG_ID_QUOTED };

/* The argument that holds a span's own span id. */
#define TRACE_SPAN_ID_KEY "span_id"

/* The hash of a trace id or a span id. Producers pad ids with different numbers of zeros. */
static inline uint64_t
trace_span_hash(struct trace_str id)
{
	while (id.len > 1 && id.bytes[0] == '0')
		id = trace_str_after(id, 1);
	return trace_hash(id);
}

/* A global slice id for something that is known within `scope` by `key`. */
static inline int64_t
trace_span_slice_id(uint64_t scope, uint64_t key)
{
	return TRACE_ID_GLOBAL | (int64_t)(trace_hash_mix(scope, key) >> 2);
}

/* Whether it is a span, or an event of one. */
static inline bool
trace_event_is_of_span(const struct trace_event *event)
{
	return (event->flags & TRACE_SPAN_FLAGS) == TRACE_SPAN_FLAGS &&
	    (event->type == TRACE_TYPE_SLICE || event->type == TRACE_TYPE_INSTANT) &&
	    event->id != NULL && event->ancestry != NULL &&
	    event->ancestry->slice_id >= TRACE_ID_GLOBAL;
}

/*
 * By how much two spans with these starts may seem to overlap when they do not. Some SDKs, such as
 * OpenTelemetry's for Node.js, cut starts to whole milliseconds and keep durations exact.
 */
static inline int64_t
trace_span_slack_ns(int64_t start, int64_t other_start)
{
	enum { MILLISECOND_NS = 1000000 };

	return start % MILLISECOND_NS == 0 && other_start % MILLISECOND_NS == 0 ? MILLISECOND_NS - 1
										: 0;
}

#endif
