/*
 * Scheduler events. Importers add raw ones, switches and wakings, and the stage of
 * analysis/sched/scheduler.h replaces them with slices.
 *
 * A raw event has TRACE_TYPE_SCHED and no dur. It lies on a bare CPU track and names threads by
 * tid alone, so it costs no lookup. The process and name of a thread come
 * from a "thread_name" meta event on its track (see trace_builder_name()), anywhere in the input.
 *
 * A sched slice has TRACE_TYPE_SCHED and a dur. Its track is a CPU, with the pid and tid of the
 * thread that ran. Its category is "sched", its name the thread's, and its args may hold
 * "end_state" (the kernel's letters) and "priority".
 *
 * A state slice has TRACE_TYPE_STATE and lies on its thread's track, which has a cpu while it
 * runs. Its category is "state" and its name "running", "runnable", "sleeping", "blocked" or,
 * where a recording cannot tell those three apart, "waiting". Its args may hold "state" (the
 * letters; not while running), and "waker" (a tid) and "waker_name", both on the wait that a
 * waking ended and on the runnable slice that it began.
 *
 * Slices have self equal to dur, and no depth or stack. One whose end was not seen is unfinished.
 */
#ifndef TRACE_MODEL_SCHED_H
#define TRACE_MODEL_SCHED_H

#include "model/builder.h"

/* The phase of a raw event. */
enum trace_sched_kind { TRACE_SCHED_SWITCH = 'w', TRACE_SCHED_WAKING = 'k' };

enum { TRACE_TID_UNKNOWN = -1, TRACE_TID_IDLE = 0, TRACE_PRIORITY_UNKNOWN = -2 };

/* The key in a map of a tid or a CPU. Those come in runs, and within a run these never collide. */
static inline uint64_t
trace_key_of_id(int32_t id)
{
	return trace_hash_mix(0, (uint32_t)id >> 10) + (uint32_t)id * 0x9e3779b97f4a7c15;
}

/* Up to four of the kernel's letters, such as "S" or "R+", the first lowest. 0 is unknown. */
typedef uint32_t trace_task_state;

enum {
	TRACE_TASK_WAITING = '?', /* no letter of the kernel's: it waits, but how is not known */
	TRACE_TASK_RUNNABLE = 'R',
	TRACE_TASK_PREEMPTED = 'R' | '+' << 8
};

static inline bool
trace_task_is_dead(trace_task_state letters)
{
	return (char)letters == 'X' || (char)letters == 'x' || (char)letters == 'Z';
}

/*
 * Either side may be unknown: perf reports the two apart, and Perfetto's compact form leaves
 * out prev_tid. A switch to the thread that the CPU already runs changes nothing.
 */
struct trace_switch {
	int32_t prev_tid, next_tid;
	trace_task_state prev_state;
	int32_t next_priority;
};

struct trace_waking {
	int32_t tid;
	int32_t waker_tid; /* if unknown, the thread that the CPU runs */
};

/* cpu may be -1, which gives state slices alone. */
void trace_builder_switch(struct trace_builder *, int64_t ts, int32_t cpu, struct trace_switch);
void trace_builder_waking(struct trace_builder *, int64_t ts, int32_t cpu, struct trace_waking);

/*
 * Adds the TRACE_CONTROL_GAP which says that the CPU's events are missing after ts, and until
 * resume_ts if that is not TRACE_NONE. The caller counts them.
 */
void trace_builder_cpu_gap(struct trace_builder *, int64_t ts, int64_t resume_ts, int32_t cpu);

/*
 * Makes a "thread_name" event of the builder's batch say too that its tid belongs to another thread
 * from ts on. The names of one tid must come in the order of time.
 */
void trace_builder_mark_new_thread(struct trace_builder *, struct trace_event *meta, int64_t ts);

/* Adds a "thread_name" event, and marks it so unless since is TRACE_NONE. */
void trace_builder_name_thread(
    struct trace_builder *, const struct trace_track *track, int64_t since, struct trace_str name);
bool trace_event_names_new_thread(const struct trace_event *meta);

static inline bool
trace_event_is_raw_sched(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SCHED && event->dur == TRACE_NONE;
}

static inline struct trace_switch
trace_event_switch(const struct trace_event *event)
{
	return (struct trace_switch){ .prev_tid = (int32_t)event->prev_tid,
		.next_tid = (int32_t)event->next_tid,
		.prev_state = (trace_task_state)(event->switch_details >> 8),
		.next_priority = (int32_t)(event->switch_details & 0xff) + TRACE_PRIORITY_UNKNOWN };
}

static inline struct trace_waking
trace_event_waking(const struct trace_event *event)
{
	return (struct trace_waking){ (int32_t)event->woken_tid, (int32_t)event->waker_tid };
}

/* From the letters, or from the number that the sched_switch tracepoint records. */
trace_task_state trace_task_state_of_text(struct trace_str letters);
trace_task_state trace_task_state_of_bits(uint64_t prev_state);
trace_task_state trace_task_state_of_old_bits(uint64_t prev_state); /* before Linux 4.14 */

/* Writes the letters to out, and gives them. */
struct trace_str trace_task_state_text(trace_task_state state, char out[4]);

#endif
