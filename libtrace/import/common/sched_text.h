/*
 * The payloads of scheduler tracepoints, as the kernel and perf script print them
 * ("prev_comm=a prev_pid=1 ...") and as trace-cmd report does ("a:1 [120] S ==> ...").
 */
#ifndef TRACE_IMPORT_SCHED_TEXT_H
#define TRACE_IMPORT_SCHED_TEXT_H

#include "model/sched.h"

/* The names lie in the payload. */
struct trace_switch_text {
	struct trace_switch change;
	struct trace_str prev_name, next_name;
	trace_task_state
	    short_letters; /* the state as trace-cmd's form shows it; 0 in the kernel's */
};

/* Each is false for a payload in no known form. */
bool trace_parse_switch(struct trace_str payload, struct trace_switch_text *parsed);

/* For sched_waking, sched_wakeup and sched_wakeup_new: the thread that is woken. */
bool trace_parse_waking(struct trace_str payload, int32_t *tid, struct trace_str *name);

#endif
