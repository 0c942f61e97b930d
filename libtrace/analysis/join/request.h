/* Nests the spans of one request, in memory. */
#ifndef TRACE_ANALYSIS_JOIN_REQUEST_H
#define TRACE_ANALYSIS_JOIN_REQUEST_H

#include "base/diagnostics.h"
#include "base/map.h"
#include "model/batch.h"

/* Working memory, which serves one request after another. All zeros is ready for use. */
struct request {
	TRACE_ARRAY(struct member) members;
	TRACE_ARRAY(struct member *) order;
	bool may_have_halves; /* a server may have an id of its own for its half of a span */
	struct trace_map new_ids;
	struct trace_buf scratch;
};

/* Whether a span, or its event or link, has yet to be nested. */
static inline bool
trace_span_is_raw(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_FLOW ? event->dur != TRACE_NONE : event->stack == NULL;
}

/*
 * Adds the events to out, nested, and counts the repairs. It changes the events, and out must keep
 * alive what they point to. The result does not depend on their order. 0, or -1 after trace_fail().
 */
int trace_request_nest(struct request *, struct trace_event *events, size_t count,
    struct trace_batch *out, struct trace_diagnostics *diag);

void trace_request_free(struct request *request);

#endif
