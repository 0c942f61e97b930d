/* Binds flow events to slices, and adds a row for each arrow from one slice to the next. */
#ifndef TRACE_SQL_FLOWS_H
#define TRACE_SQL_FLOWS_H

#include "sql/args.h"
#include "sql/nesting.h"

/* Set the first two members; the rest start as zeros. */
struct trace_sql_flows {
	struct trace_sql_nesting *nesting;
	struct trace_sql_args *args;
	struct trace_map sources; /* for each flow, the slice that it last left */
	struct trace_map waiting; /* for each lane, the arrows that end at its next slice */
};

/* Both take events in the order of time, and flows after the slices that start with them. */
void trace_sql_flows_add(struct trace_sql_flows *flows, const struct trace_event *flow);
void trace_sql_flows_visit(
    struct trace_sql_flows *flows, const struct trace_event *event, const struct trace_sql_slice *);

void trace_sql_flows_free(struct trace_sql_flows *flows);

#endif
