/* One event as Chrome trace JSON. */
#ifndef TRACE_EXPORT_JSON_EVENT_H
#define TRACE_EXPORT_JSON_EVENT_H

#include "base/text_cache.h"
#include "model/builder.h"

/* What comes before every event of a list but the first. */
#define TRACE_JSON_SEPARATOR ",\n"

/* On a bound flow point, which has no more use for this flag: viewers are not to draw it. */
enum { TRACE_JSON_HIDDEN = TRACE_FLAG_CARRIED };

/* On a slice of a thread, for which this flag has no meaning: it is written as a begin and an end.
 */
enum { TRACE_JSON_PAIRED = TRACE_FLAG_CARRIED };

/* Whether it belongs in "traceEvents". */
static inline bool
trace_json_shows(const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_FLOW)
		return (event->flags & TRACE_FLAG_IMPLIED) == 0;
	return trace_type_has_time(event->type) ||
	    (event->type == TRACE_TYPE_META && event->phase != TRACE_META_MEMBER);
}

/* A whole trace's self times can be worked out again, so only a filtered one states them. */
bool trace_json_states_self(const struct trace_event *event);

/*
 * Writes the separator and the event; for an async slice, its begin and then its end. The builder
 * keeps the rows made for scheduler events (see model/sched_plain.h); a meta event needs none.
 * The cache may be NULL.
 */
void trace_json_put_event(struct trace_buf *out, const struct trace_event *, struct trace_builder *,
    struct trace_text_cache *);

#endif
