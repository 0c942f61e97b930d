/* What both forms of a perf recording need to make scheduler events. */
#ifndef TRACE_IMPORT_PERF_SWITCHES_H
#define TRACE_IMPORT_PERF_SWITCHES_H

#include "model/sched.h"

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

/* A PERF_RECORD_SWITCH: one thread's side of a context switch. */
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
		change.prev_state = side.is_preempted ? TRACE_TASK_PREEMPTED : TRACE_TASK_SLEEPING;
	return change;
}

/* Scheduler events know threads by tid alone, and find the rest in meta events. pid may be -1. */
static inline void
trace_perf_name_thread(
    struct trace_builder *builder, int32_t pid, int32_t tid, struct trace_str name)
{
	if (tid > 0 && name.len > 0)
		trace_builder_name(builder,
		    trace_builder_thread(builder, pid >= 0 ? pid : tid, tid, -1), "thread_name",
		    name);
}

#endif
