/* Gives machines, processes and threads their ids and their rows. */
#ifndef TRACE_SQL_TASKS_H
#define TRACE_SQL_TASKS_H

#include "sql/args.h"

/* As in Perfetto, a CPU's ucpu is its number plus this much for each machine before its own. */
enum { TRACE_SQL_CPUS_PER_MACHINE = 4096 };

struct trace_sql_tasks;

/* Borrows both. */
struct trace_sql_tasks *trace_sql_tasks_new(struct trace_sql_rows *, struct trace_sql_args *);
void trace_sql_tasks_free(struct trace_sql_tasks *tasks);

/* An id that is used again stands for the task that had it at this time. */
void trace_sql_tasks_set_time(struct trace_sql_tasks *tasks, int64_t ts);

/* Takes what a meta event says of a thread, a process or a machine. */
void trace_sql_tasks_describe(struct trace_sql_tasks *tasks, const struct trace_event *meta);

/* Ids count from 1, in the order in which they are first asked for. */
int64_t trace_sql_upid(struct trace_sql_tasks *tasks, const struct trace_track *track);
int64_t trace_sql_utid(struct trace_sql_tasks *tasks, const struct trace_track *track);

/* For a thread of the same input as near, of which only the tid and perhaps a name are known. */
int64_t trace_sql_utid_of_tid(struct trace_sql_tasks *tasks, const struct trace_track *near,
    struct trace_str tid, struct trace_str name);

/* Take the time at which the kernel created or freed a thread. */
void trace_sql_thread_started(struct trace_sql_tasks *tasks, int64_t utid, int64_t ts);
void trace_sql_thread_ended(struct trace_sql_tasks *tasks, int64_t utid, int64_t ts);

/* The machine that an input comes from; 0 for the one that recorded the trace. */
int64_t trace_sql_machine_id(const struct trace_sql_tasks *tasks, uint32_t input);

/* Adds the rows. They come last, since a name may come at any time. */
void trace_sql_tasks_finish(struct trace_sql_tasks *tasks);

#endif
