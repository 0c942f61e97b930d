/*
 * The spans of one request by their ids, and which one an id means. Producers do not keep ids
 * unique: a span may come in fragments, a server may reuse its client's id, or one may be repeated.
 */
#ifndef TRACE_ANALYSIS_JOIN_MEMBERS_H
#define TRACE_ANALYSIS_JOIN_MEMBERS_H

#include "base/diagnostics.h"
#include "base/map.h"
#include "model/event.h"

#define TRACE_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Most requests have no more members than this, and an insertion sort beats qsort() on them. */
enum { FEW_MEMBERS = 32 };

/* A span, or an event of one. */
struct member {
	struct trace_event *event;
	int64_t id, parent_id; /* as stated; parent_id is 0 for none */
	struct member *parent; /* NULL for a root */
	int64_t covered_until; /* by the children that have been taken off its self time */
	enum { UNPLACED, ON_PATH, PLACED } state;
	bool is_raw, was_orphan;
};

/* In the order of their ids. All zeros is ready, and one list serves request after request. */
struct member_list {
	struct member *items;
	size_t count, capacity;
	bool may_have_halves;     /* a server may have an id of its own for its half of a span */
	struct trace_map new_ids; /* how many were tried for each repeated id */
	struct trace_buf scratch;
};

/* Whether a span, or its event or link, has yet to be nested. */
static inline bool
trace_span_is_raw(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_FLOW ? event->dur != TRACE_NONE : event->stack == NULL;
}

/* Zipkin lets a span be reported in parts, of which only one has its times. */
static inline bool
trace_span_is_fragment(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE &&
	    (event->ts == TRACE_NONE || event->dur == TRACE_NONE);
}

/* Borrows the events, and merges fragments into their spans. New arguments go into arena. */
void trace_members_list(
    struct member_list *, struct trace_event *events, size_t count, struct trace_arena *arena);

/* The span with that id, or NULL. Of several, it is the one that had started last at ts. */
struct member *trace_members_find_span(const struct member_list *list, int64_t id, int64_t ts);

/* NULL if it states no parent, or that is missing. */
struct member *trace_members_find_parent(const struct member_list *, const struct member *member);

/* The id of a member's slice. One whose stated id is taken gets the next free one of a series. */
int64_t trace_members_unique_id(
    struct member_list *list, const struct member *member, struct trace_diagnostics *diag);

void trace_members_free(struct member_list *list);

#endif
