/* Writes sched and state slices. Their tracks, labels and args recur, so each is made once. */
#ifndef TRACE_ANALYSIS_SCHED_SLICES_H
#define TRACE_ANALYSIS_SCHED_SLICES_H

#include "model/sched.h"

enum trace_thread_state {
	TRACE_THREAD_UNKNOWN,
	TRACE_THREAD_RUNNING,
	TRACE_THREAD_RUNNABLE,
	TRACE_THREAD_SLEEPING,
	TRACE_THREAD_BLOCKED,
	TRACE_THREAD_WAITING,
	TRACE_THREAD_STATES
};

/* A time that one thread spent in one state. */
struct trace_state_period {
	const struct trace_track *thread;
	const struct trace_track *waker; /* may be NULL */
	int64_t ts;
	enum trace_thread_state state;
	trace_task_state letters; /* of a run, the state that it ends in */
	int32_t cpu, priority;    /* of a run; cpu may be -1 */
};

/* What all of a thread's slices share. Its caller keeps one for each thread, from all zeros. */
struct trace_thread_objects {
	uint64_t version; /* of the thread's track and the arena that these were made from */
	const struct trace_track *track;
	const struct trace_label *run_label;
};

/* All zeros is ready for use. */
struct trace_sched_slices {
	struct trace_batch *batch; /* being filled, from begin to take */
	struct trace_arena *arena;
	uint64_t arena_count; /* how many arenas there have been */
	const struct trace_label *state_labels[TRACE_THREAD_STATES];
	struct trace_map made;
	struct trace_buf args;
};

void trace_sched_slices_begin(struct trace_sched_slices *slices, size_t capacity);

/* Adds its state slice, and for a run on a known CPU its sched slice too. Copies what it needs. */
void trace_sched_slices_add(struct trace_sched_slices *, struct trace_thread_objects *,
    const struct trace_state_period *, int64_t end, uint16_t flags);

struct trace_batch *trace_sched_slices_take(struct trace_sched_slices *slices);
void trace_sched_slices_free(struct trace_sched_slices *slices);

#endif
