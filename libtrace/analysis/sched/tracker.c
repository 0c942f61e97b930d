#include "analysis/sched/tracker.h"

/* Whichever thread has one tid at present. */
struct thread {
	const struct trace_known_thread *known;
	struct trace_state_period period; /* the open one, unless its state is unknown */
	struct trace_thread_objects objects;
	struct cpu *cpu; /* that runs it */
	size_t open_index;
};

struct cpu {
	struct thread *running;  /* NULL if it is idle, or that is not known */
	struct thread *previous; /* the last to leave it */
};

struct trace_sched_tracker {
	struct trace_thread_table *thread_table;
	struct trace_sched_slices *slices;
	struct trace_arena *arena;
	struct trace_map threads, cpus;
	TRACE_ARRAY(struct thread *) open; /* those with an open period, which a gap must cut */
	int64_t now;
	int64_t
	    unknown_until; /* before this, any thread that is on no CPU might be running unseen */
	uint16_t late;     /* TRACE_FLAG_LATE, if the current event has it */
};

struct trace_sched_tracker *
trace_sched_tracker_new(struct trace_thread_table *thread_table, struct trace_sched_slices *slices)
{
	struct trace_sched_tracker *tracker = trace_alloc(sizeof(*tracker));

	*tracker = (struct trace_sched_tracker){ .thread_table = thread_table,
		.slices = slices,
		.arena = trace_arena_new(4096),
		.now = TRACE_NONE,
		.unknown_until = TRACE_NONE };
	return tracker;
}

/* NULL if the event names none. */
static struct cpu *
cpu_of(struct trace_sched_tracker *tracker, const struct trace_event *event)
{
	if (event->track->cpu < 0)
		return NULL;

	struct trace_map_slot *slot =
	    trace_map_put(&tracker->cpus, trace_key_of_id(event->track->cpu));

	if (slot->pointer == NULL)
		slot->pointer = memset(
		    trace_arena_alloc(tracker->arena, sizeof(struct cpu)), 0, sizeof(struct cpu));
	return slot->pointer;
}

static void
end_period(struct trace_sched_tracker *tracker, struct thread *thread, uint16_t flags)
{
	if (thread->period.state == TRACE_THREAD_UNKNOWN)
		return;
	trace_sched_slices_add(tracker->slices, &thread->objects, &thread->period, tracker->now,
	    flags | tracker->late);
	thread->period.state = TRACE_THREAD_UNKNOWN;
	if (thread->cpu != NULL)
		*thread->cpu = (struct cpu){ .previous = thread };
	thread->cpu = NULL;

	struct thread *last = tracker->open.items[--tracker->open.count];

	tracker->open.items[last->open_index = thread->open_index] = last;
}

static void
cut_period(struct trace_sched_tracker *tracker, struct thread *thread)
{
	end_period(tracker, thread, TRACE_FLAG_UNFINISHED);
}

static struct thread *
new_thread(struct trace_sched_tracker *tracker, int32_t tid, const struct trace_event *event)
{
	struct thread *thread = trace_arena_alloc(tracker->arena, sizeof(*thread));
	const struct trace_known_thread *known =
	    trace_thread_table_find(tracker->thread_table, tid, event->track);

	*thread = (struct thread){ .known = known, .period.thread = &known->track };
	return trace_map_put(&tracker->threads, trace_key_of_id(tid))->pointer = thread;
}

static inline struct thread *
thread_of(struct trace_sched_tracker *tracker, int32_t tid, const struct trace_event *event)
{
	struct thread *thread = trace_map_get(&tracker->threads, trace_key_of_id(tid));

	if (thread == NULL)
		thread = new_thread(tracker, tid, event);
	/* If its tid has gone to a new thread, what the old one was last seen doing is over. */
	while (
	    TRACE_UNLIKELY(thread->known->next != NULL) && thread->known->until <= tracker->now) {
		cut_period(tracker, thread);
		thread->known = thread->known->next;
		thread->period.thread = &thread->known->track;
	}
	return thread;
}

static void
begin_period(struct trace_sched_tracker *tracker, struct thread *thread,
    enum trace_thread_state state, trace_task_state letters)
{
	if (state == TRACE_THREAD_UNKNOWN ||
	    (state != TRACE_THREAD_RUNNING && tracker->now < tracker->unknown_until))
		return;
	thread->period = (struct trace_state_period){ .thread = thread->period.thread,
		.ts = tracker->now,
		.state = state,
		.letters = letters };
	thread->open_index = tracker->open.count;
	*TRACE_PUSH(tracker->open) = thread;
}

static enum trace_thread_state
state_of(trace_task_state letters)
{
	if (trace_task_is_dead(letters))
		return TRACE_THREAD_UNKNOWN;
	switch (letters & 0xff) {
	case 'R':
		return TRACE_THREAD_RUNNABLE;
	case 'D':
		return TRACE_THREAD_BLOCKED;
	case TRACE_TASK_WAITING:
		return TRACE_THREAD_WAITING;
	case 0:
		return TRACE_THREAD_UNKNOWN;
	default:
		return TRACE_THREAD_SLEEPING;
	}
}

static void
switch_out(struct trace_sched_tracker *tracker, struct thread *thread, const struct cpu *cpu,
    trace_task_state letters)
{
	bool ran_here = thread->period.state == TRACE_THREAD_RUNNING && thread->cpu == cpu;

	/* The CPUs' clocks differ a little, so its next run may seem to have begun already. */
	if (thread->cpu != NULL && cpu != NULL && cpu->previous == thread && !ran_here)
		return;
	if (ran_here)
		thread->period.letters = letters;
	end_period(tracker, thread, ran_here ? 0 : TRACE_FLAG_UNFINISHED);
	begin_period(tracker, thread, state_of(letters), letters);
}

static void
switch_in(struct trace_sched_tracker *tracker, struct thread *thread, struct cpu *cpu,
    const struct trace_event *event)
{
	end_period(tracker, thread,
	    thread->period.state == TRACE_THREAD_RUNNING ? TRACE_FLAG_UNFINISHED : 0);
	begin_period(tracker, thread, TRACE_THREAD_RUNNING, 0);
	thread->period.cpu = event->track->cpu;
	thread->period.priority = trace_event_switch(event).next_priority;
	thread->cpu = cpu;
	if (cpu != NULL)
		cpu->running = thread;
}

/* perf may report one switch several times: from each side, and as a tracepoint. */
static bool
is_repeated(const struct cpu *cpu, struct trace_switch change, const struct thread *prev,
    const struct thread *next)
{
	if (next != NULL && next == cpu->running && change.prev_state == 0)
		return true;
	return prev != NULL && prev == cpu->previous && prev != cpu->running &&
	    (next == cpu->running || change.next_tid == TRACE_TID_UNKNOWN);
}

static void
apply_switch(struct trace_sched_tracker *tracker, const struct trace_event *event)
{
	struct trace_switch change = trace_event_switch(event);
	struct thread *prev =
	    change.prev_tid > 0 ? thread_of(tracker, change.prev_tid, event) : NULL;
	struct thread *next =
	    change.next_tid > 0 ? thread_of(tracker, change.next_tid, event) : NULL;
	struct cpu *cpu = cpu_of(tracker, event);

	if (cpu != NULL) {
		if (is_repeated(cpu, change, prev, next))
			return;
		if (change.prev_tid == TRACE_TID_UNKNOWN && change.prev_state != 0)
			prev = cpu->running;
		if (cpu->running != NULL && cpu->running != prev)
			cut_period(tracker, cpu->running);
	}
	if (prev != NULL)
		switch_out(tracker, prev, cpu, change.prev_state);
	if (cpu != NULL)
		cpu->previous = prev;
	if (next != NULL)
		switch_in(tracker, next, cpu, event);
}

static const struct trace_track *
waker_of(struct trace_sched_tracker *tracker, const struct trace_event *event)
{
	int32_t tid = trace_event_waking(event).waker_tid;

	if (tid >= 0)
		return thread_of(tracker, tid, event)->period.thread;

	const struct cpu *cpu = cpu_of(tracker, event);

	return cpu != NULL && cpu->running != NULL ? cpu->running->period.thread : NULL;
}

static void
apply_waking(struct trace_sched_tracker *tracker, const struct trace_event *event)
{
	int32_t tid = trace_event_waking(event).tid;

	if (tid <= 0)
		return;

	struct thread *thread = thread_of(tracker, tid, event);
	enum trace_thread_state state = thread->period.state;

	/* A sched_wakeup follows each sched_waking, and a thread may be woken before it sleeps. */
	if (state == TRACE_THREAD_RUNNING || state == TRACE_THREAD_RUNNABLE)
		return;

	const struct trace_track *waker = waker_of(tracker, event);

	thread->period.waker = waker;
	end_period(tracker, thread, 0);
	begin_period(tracker, thread, TRACE_THREAD_RUNNABLE, TRACE_TASK_RUNNABLE);
	thread->period.waker = waker;
}

/* Time never runs back, so slices on one CPU or thread cannot overlap, even after a late event. */
static void
advance(struct trace_sched_tracker *tracker, int64_t ts, uint16_t flags)
{
	tracker->now = TRACE_MAX(tracker->now, ts);
	tracker->late = flags & TRACE_FLAG_LATE;
}

void
trace_sched_tracker_apply(struct trace_sched_tracker *tracker, const struct trace_event *event)
{
	advance(tracker, event->ts, event->flags);
	if (event->phase == TRACE_SCHED_SWITCH)
		apply_switch(tracker, event);
	else
		apply_waking(tracker, event);
}

void
trace_sched_tracker_lose(struct trace_sched_tracker *tracker, const struct trace_event *gap)
{
	struct cpu *lost =
	    (gap->track->traits & TRACE_TRACK_CPU) != 0 ? cpu_of(tracker, gap) : NULL;

	advance(tracker, gap->ts, gap->flags);
	for (size_t i = tracker->open.count; i-- > 0;) {
		struct thread *thread = tracker->open.items[i];

		if (lost == NULL || thread->cpu == NULL || thread->cpu == lost)
			cut_period(tracker, thread);
	}
	if (lost != NULL) {
		lost->previous = NULL;
		tracker->unknown_until = TRACE_MAX(tracker->unknown_until, gap->resume_ts);
	}
}

void
trace_sched_tracker_stop(struct trace_sched_tracker *tracker, int64_t ts)
{
	advance(tracker, ts, 0);
	while (tracker->open.count > 0)
		cut_period(tracker, tracker->open.items[tracker->open.count - 1]);
}

void
trace_sched_tracker_free(struct trace_sched_tracker *tracker)
{
	if (tracker == NULL)
		return;
	trace_arena_release(tracker->arena);
	trace_map_free(&tracker->threads);
	trace_map_free(&tracker->cpus);
	free((void *)tracker->open.items);
	free(tracker);
}
