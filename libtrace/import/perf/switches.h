/* What both forms of a perf recording need to make scheduler events. */
#ifndef TRACE_IMPORT_PERF_SWITCHES_H
#define TRACE_IMPORT_PERF_SWITCHES_H

#include "base/diagnostics.h"
#include "model/sched.h"

/*
 * The time of a total that `perf record --off-cpu` adds when it ends. perf counts those from
 * 2^64 - 2^32 so that they sort last. The readers give them the last real time instead.
 */
#define TRACE_PERF_AT_THE_END INT64_MAX

enum trace_perf_tracepoint { TRACE_PERF_OTHER, TRACE_PERF_SWITCH, TRACE_PERF_WAKING };

static inline enum trace_perf_tracepoint
trace_perf_tracepoint_of(struct trace_str event)
{
	if (trace_str_starts_with(event, TRACE_STR("sched:sched_switch")))
		return TRACE_PERF_SWITCH;
	if (trace_str_starts_with(event, TRACE_STR("sched:sched_waking")) ||
	    trace_str_starts_with(event, TRACE_STR("sched:sched_wakeup")))
		return TRACE_PERF_WAKING;
	return TRACE_PERF_OTHER;
}

/*
 * Which context switches a recording holds. The tracepoint fires in the thread that leaves, so
 * where only some threads are recorded, it shows them leave a CPU and not come back.
 */
struct trace_perf_coverage {
	bool is_of_cpus; /* and so of all their threads */
	bool has_switch_records;
};

static inline bool
trace_perf_tells_states(struct trace_perf_coverage coverage)
{
	return coverage.is_of_cpus || coverage.has_switch_records;
}

static inline void
trace_perf_report_unusable_switches(struct trace_diagnostics *diag, const char *input)
{
	trace_note(diag,
	    "%s: it shows when threads left a CPU but not when they ran again, so it gives no "
	    "thread states or waits; record with `perf record --switch-events`",
	    input);
}

/* The next thread may be one whose own switches are missing. If not, its switch record follows. */
static inline struct trace_switch
trace_switch_of_tracepoint(struct trace_switch change, struct trace_perf_coverage coverage)
{
	if (!coverage.is_of_cpus)
		change.next_tid = TRACE_TID_UNKNOWN;
	return change;
}

/* A PERF_RECORD_SWITCH: one thread's side of a context switch. It does not say why one waits. */
struct trace_perf_switch {
	int32_t tid, other_tid; /* the other may be TRACE_TID_UNKNOWN */
	bool is_out, is_preempted;
};

static inline struct trace_switch
trace_switch_of_perf(struct trace_perf_switch side)
{
	struct trace_switch change = { .prev_tid = side.is_out ? side.tid : side.other_tid,
		.next_tid = side.is_out ? side.other_tid : side.tid,
		.next_priority = TRACE_PRIORITY_UNKNOWN };

	if (side.is_out)
		change.prev_state = side.is_preempted ? TRACE_TASK_PREEMPTED : TRACE_TASK_WAITING;
	return change;
}

/* Scheduler events know threads by tid alone, and find the rest in meta events. */
static inline void
trace_perf_name_thread(
    struct trace_builder *builder, int32_t pid, int32_t tid, int64_t since, struct trace_str name)
{
	if (tid > 0 && name.len > 0)
		trace_builder_name_thread(
		    builder, trace_builder_thread(builder, pid, tid, -1), since, name);
}

#endif
