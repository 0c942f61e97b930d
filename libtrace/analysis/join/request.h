/* Nests the spans of one request, in memory. */
#ifndef TRACE_ANALYSIS_JOIN_REQUEST_H
#define TRACE_ANALYSIS_JOIN_REQUEST_H

#include "analysis/join/members.h"
#include "model/batch.h"

/* Working memory, which serves one request after another. All zeros is ready for use. */
struct request {
	struct member_list members;
	TRACE_ARRAY(struct member *) order;
};

/*
 * Adds the events to out, nested, and counts the repairs. It changes the events, and out must keep
 * alive what they point to. The result does not depend on their order. 0, or -1 after trace_fail().
 */
int trace_request_nest(struct request *, struct trace_event *events, size_t count,
    struct trace_batch *out, struct trace_diagnostics *diag);

void trace_request_free(struct request *request);

#endif
