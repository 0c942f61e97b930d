/* Joins a process that already runs. It is never stopped: all of this comes from /proc. */
#ifndef TRACE_COLLECT_RUNNING_PROCESS_H
#define TRACE_COLLECT_RUNNING_PROCESS_H

#include "collect/perf_events.h"
#include "import/perf/replay.h"

/* All zeros is none. */
struct trace_running_process {
	int32_t pid;
	TRACE_ARRAY(int32_t) tids;
	TRACE_ARRAY(int) fds; /* keep its files within reach if it ends, or they are deleted */
	char *root;           /* a path to its root directory if that is not ours; else NULL */
};

/* Has the events follow all of its threads. 0, or -1 after trace_fail(). Free it either way. */
int trace_running_process_follow(struct trace_running_process *, struct trace_perf_events *events,
    struct trace_diagnostics *diag);

/*
 * Gives the replay what the kernel's records will not: the names and mappings that the process
 * has, and if waits are recorded, the state of each thread and the stack of each that sleeps.
 */
int trace_running_process_describe(struct trace_running_process *, const struct trace_perf_events *,
    struct trace_perf_replay *replay, int64_t now_ns, struct trace_diagnostics *diag);

void trace_running_process_free(struct trace_running_process *process);

#endif
