#include "analysis/sched/machine.h"

struct thread {
	struct trace_stretch stretch; /* the open one, unless its state is unknown */
	struct trace_thread_objects objects;
	struct cpu *cpu; /* that runs it */
	size_t open_index;
};

struct cpu {
	struct thread *running;  /* NULL if it is idle, or that is not known */
	struct thread *previous; /* the last to leave it */
};

struct trace_machine {
	struct trace_roster *roster;
	struct trace_sched_slices *slices;
	struct trace_arena *arena;
	struct trace_map threads, cpus;
	TRACE_ARRAY(struct thread *) open; /* so that a gap costs only as much as it cuts */
	int64_t now;
	int64_t blind_until; /* before this, any thread that is on no CPU might be running unseen */
	uint16_t late;       /* that flag, from the event at hand */
};

struct trace_machine *
trace_machine_new(struct trace_roster *roster, struct trace_sched_slices *slices)
{
	struct trace_machine *machine = trace_alloc(sizeof(*machine));

	*machine = (struct trace_machine){ .roster = roster,
		.slices = slices,
		.arena = trace_arena_new(4096),
		.now = TRACE_NONE,
		.blind_until = TRACE_NONE };
	return machine;
}

static struct thread *
new_thread(struct trace_machine *machine, int32_t tid, const struct trace_event *event)
{
	struct thread *thread = trace_arena_alloc(machine->arena, sizeof(*thread));

	*thread = (struct thread){ .stretch.thread =
				       trace_roster_thread(machine->roster, tid, event->track) };
	return trace_map_put(&machine->threads, trace_key_of_id(tid))->pointer = thread;
}

static inline struct thread *
thread_of(struct trace_machine *machine, int32_t tid, const struct trace_event *event)
{
	struct thread *thread = trace_map_get(&machine->threads, trace_key_of_id(tid));

	return thread != NULL ? thread : new_thread(machine, tid, event);
}

/* NULL if the event names none. */
static struct cpu *
cpu_of(struct trace_machine *machine, const struct trace_event *event)
{
	if (event->track->cpu < 0)
		return NULL;

	struct trace_map_slot *slot =
	    trace_map_put(&machine->cpus, trace_key_of_id(event->track->cpu));

	if (slot->pointer == NULL)
		slot->pointer = memset(
		    trace_arena_alloc(machine->arena, sizeof(struct cpu)), 0, sizeof(struct cpu));
	return slot->pointer;
}

static void
end_stretch(struct trace_machine *machine, struct thread *thread, uint16_t flags)
{
	if (thread->stretch.state == TRACE_THREAD_UNKNOWN)
		return;
	trace_sched_slices_add(machine->slices, &thread->objects, &thread->stretch, machine->now,
	    flags | machine->late);
	thread->stretch.state = TRACE_THREAD_UNKNOWN;
	if (thread->cpu != NULL)
		*thread->cpu = (struct cpu){ .previous = thread };
	thread->cpu = NULL;

	struct thread *last = machine->open.items[--machine->open.count];

	machine->open.items[last->open_index = thread->open_index] = last;
}

static void
cut_stretch(struct trace_machine *machine, struct thread *thread)
{
	end_stretch(machine, thread, TRACE_FLAG_UNFINISHED);
}

static void
begin_stretch(struct trace_machine *machine, struct thread *thread, enum trace_thread_state state,
    trace_task_state letters)
{
	if (state == TRACE_THREAD_UNKNOWN ||
	    (state != TRACE_THREAD_RUNNING && machine->now < machine->blind_until))
		return;
	thread->stretch = (struct trace_stretch){ .thread = thread->stretch.thread,
		.ts = machine->now,
		.state = state,
		.letters = letters };
	thread->open_index = machine->open.count;
	*TRACE_PUSH(machine->open) = thread;
}

static enum trace_thread_state
state_of(trace_task_state letters)
{
	switch (letters & 0xff) {
	case 'R':
		return TRACE_THREAD_RUNNABLE;
	case 'D':
		return TRACE_THREAD_BLOCKED;
	case TRACE_TASK_WAITING:
		return TRACE_THREAD_WAITING;
	case 0:
	case 'X': /* these three are dead */
	case 'x':
	case 'Z':
		return TRACE_THREAD_UNKNOWN;
	default:
		return TRACE_THREAD_SLEEPING;
	}
}

static void
switch_out(struct trace_machine *machine, struct thread *thread, const struct cpu *cpu,
    trace_task_state letters)
{
	bool ran_here = thread->stretch.state == TRACE_THREAD_RUNNING && thread->cpu == cpu;

	/* The CPUs' clocks differ a little, so its next run may seem to have begun already. */
	if (thread->cpu != NULL && cpu != NULL && cpu->previous == thread && !ran_here)
		return;
	if (ran_here)
		thread->stretch.letters = letters;
	end_stretch(machine, thread, ran_here ? 0 : TRACE_FLAG_UNFINISHED);
	begin_stretch(machine, thread, state_of(letters), letters);
}

static void
switch_in(struct trace_machine *machine, struct thread *thread, struct cpu *cpu,
    const struct trace_event *event)
{
	end_stretch(machine, thread,
	    thread->stretch.state == TRACE_THREAD_RUNNING ? TRACE_FLAG_UNFINISHED : 0);
	begin_stretch(machine, thread, TRACE_THREAD_RUNNING, 0);
	thread->stretch.cpu = event->track->cpu;
	thread->stretch.priority = trace_event_switch(event).next_priority;
	thread->cpu = cpu;
	if (cpu != NULL)
		cpu->running = thread;
}

/* perf may tell of one switch several times: from each side, and as a tracepoint. */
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
apply_switch(struct trace_machine *machine, const struct trace_event *event)
{
	struct trace_switch change = trace_event_switch(event);
	struct thread *prev =
	    change.prev_tid > 0 ? thread_of(machine, change.prev_tid, event) : NULL;
	struct thread *next =
	    change.next_tid > 0 ? thread_of(machine, change.next_tid, event) : NULL;
	struct cpu *cpu = cpu_of(machine, event);

	if (cpu != NULL) {
		if (is_repeated(cpu, change, prev, next))
			return;
		if (change.prev_tid == TRACE_TID_UNKNOWN && change.prev_state != 0)
			prev = cpu->running;
		if (cpu->running != NULL && cpu->running != prev)
			cut_stretch(machine, cpu->running);
	}
	if (prev != NULL)
		switch_out(machine, prev, cpu, change.prev_state);
	if (cpu != NULL)
		cpu->previous = prev;
	if (next != NULL)
		switch_in(machine, next, cpu, event);
}

static const struct trace_track *
waker_of(struct trace_machine *machine, const struct trace_event *event)
{
	int32_t tid = trace_event_waking(event).waker_tid;

	if (tid >= 0)
		return thread_of(machine, tid, event)->stretch.thread;

	const struct cpu *cpu = cpu_of(machine, event);

	return cpu != NULL && cpu->running != NULL ? cpu->running->stretch.thread : NULL;
}

static void
apply_waking(struct trace_machine *machine, const struct trace_event *event)
{
	int32_t tid = trace_event_waking(event).tid;

	if (tid <= 0)
		return;

	struct thread *thread = thread_of(machine, tid, event);
	enum trace_thread_state state = thread->stretch.state;

	/* A sched_wakeup follows each sched_waking, and a thread may be woken before it sleeps. */
	if (state == TRACE_THREAD_RUNNING || state == TRACE_THREAD_RUNNABLE)
		return;

	const struct trace_track *waker = waker_of(machine, event);

	thread->stretch.waker = waker;
	end_stretch(machine, thread, 0);
	begin_stretch(machine, thread, TRACE_THREAD_RUNNABLE, TRACE_TASK_RUNNABLE);
	thread->stretch.waker = waker;
}

/* Time never runs back, so slices on one CPU or thread cannot overlap, even after a late event. */
static void
advance(struct trace_machine *machine, int64_t ts, uint16_t flags)
{
	machine->now = TRACE_MAX(machine->now, ts);
	machine->late = flags & TRACE_FLAG_LATE;
}

void
trace_machine_apply(struct trace_machine *machine, const struct trace_event *event)
{
	advance(machine, event->ts, event->flags);
	if (event->phase == TRACE_SCHED_SWITCH)
		apply_switch(machine, event);
	else
		apply_waking(machine, event);
}

void
trace_machine_lose(struct trace_machine *machine, const struct trace_event *gap)
{
	struct cpu *lost =
	    (gap->track->traits & TRACE_TRACK_CPU) != 0 ? cpu_of(machine, gap) : NULL;

	advance(machine, gap->ts, gap->flags);
	for (size_t i = machine->open.count; i-- > 0;) {
		struct thread *thread = machine->open.items[i];

		if (lost == NULL || thread->cpu == NULL || thread->cpu == lost)
			cut_stretch(machine, thread);
	}
	if (lost != NULL) {
		lost->previous = NULL;
		machine->blind_until = TRACE_MAX(machine->blind_until, gap->self);
	}
}

void
trace_machine_stop(struct trace_machine *machine, int64_t ts)
{
	advance(machine, ts, 0);
	while (machine->open.count > 0)
		cut_stretch(machine, machine->open.items[machine->open.count - 1]);
}

void
trace_machine_free(struct trace_machine *machine)
{
	if (machine == NULL)
		return;
	trace_arena_release(machine->arena);
	trace_map_free(&machine->threads);
	trace_map_free(&machine->cpus);
	free((void *)machine->open.items);
	free(machine);
}
