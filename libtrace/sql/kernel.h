/* The rows of what the kernel traces: the tables sched, thread_state and ftrace_event. */
#ifndef TRACE_SQL_KERNEL_H
#define TRACE_SQL_KERNEL_H

#include "sql/tracks.h"

/* Set the first five members, which are borrowed; the rest start as zeros. */
struct trace_sql_kernel {
	const struct trace_sql_needs *needs;
	struct trace_sql_rows *rows;
	struct trace_sql_args *args;
	struct trace_sql_tasks *tasks;
	struct trace_sql_tracks *tracks;

	int64_t state_count;
	struct trace_map last_waits; /* by utid, the row of its last state, if that is blocked */
};

void trace_sql_add_sched(struct trace_sql_kernel *kernel, const struct trace_event *run);
void trace_sql_add_state(struct trace_sql_kernel *kernel, const struct trace_event *state);
void trace_sql_add_ftrace_event(struct trace_sql_kernel *kernel, const struct trace_event *instant);

void trace_sql_kernel_free(struct trace_sql_kernel *kernel);

#endif
