/* One event as Chrome trace JSON. */
#ifndef TRACE_EXPORT_JSON_EVENT_H
#define TRACE_EXPORT_JSON_EVENT_H

#include "base/text_cache.h"
#include "model/builder.h"

/* What comes before every event of a list but the first. */
#define TRACE_JSON_SEPARATOR ",\n"

/* On a bound flow point, which has no more use for this flag: viewers are not to draw it. */
enum { TRACE_JSON_HIDDEN = TRACE_FLAG_CARRIED };

/* Whether it belongs in "traceEvents". */
static inline bool
trace_json_shows(const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_FLOW)
		return (event->flags & TRACE_FLAG_IMPLIED) == 0;
	return trace_type_has_time(event->type) ||
	    (event->type == TRACE_TYPE_META && event->phase != TRACE_META_MEMBER);
}

/*
 * Writes the separator and the event; for an async slice, its begin and then its end. The builder
 * keeps the rows made for scheduler events (see model/sched_plain.h); a meta event needs none.
 * The cache may be NULL.
 */
void trace_json_put_event(struct trace_buf *out, const struct trace_event *, struct trace_builder *,
    struct trace_text_cache *);

#endif
