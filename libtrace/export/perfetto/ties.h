/*
 * Orders the slices that start together as begins and ends must be written: depth first. The sort
 * gives them by depth alone, which would write a slice's sibling, and so its end, before its child.
 */
#ifndef TRACE_EXPORT_PERFETTO_TIES_H
#define TRACE_EXPORT_PERFETTO_TIES_H

#include "base/map.h"
#include "model/event.h"

/* All zeros is ready for use. */
struct tie_order {
	TRACE_ARRAY(struct tie) ties;
	struct trace_map by_id;
};

/* Calls visit for each event, until that gives -1. Events that are no slices come last. */
int trace_perfetto_visit_ties(struct tie_order *order, const struct trace_event *events,
    size_t count, int (*visit)(void *context, const struct trace_event *), void *context);

void trace_perfetto_free_ties(struct tie_order *order);

#endif
