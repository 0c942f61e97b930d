/* Gives a thread its slot on its first event. The collector takes it back after its death. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "runtime/runtime.h"

enum { RETRY_NS = 1000000, RETRIES = 1000 };

/* Set when a wait for a slot was in vain, so that later events are dropped at once. */
static _Atomic bool starved;

static uint64_t
process_owner(void)
{
	uint64_t owner = atomic_load(&trace_rt_process->owner);
	struct stat namespace;

	if (owner != 0)
		return owner;
	owner = (uint64_t)getpid() << 32 | trace_rt_process->burst_flag;
	if (stat("/proc/self/ns/pid", &namespace) == 0 &&
	    namespace.st_ino != trace_rt_process->settings.pid_namespace)
		owner |= RING_OWNER_FOREIGN;
	atomic_store(&trace_rt_process->owner, owner);
	return owner;
}

/* The slot that this thread took in another copy of the runtime, or before an exec. */
static uint32_t
find_slot(struct ring_arena *arena, uint64_t owner)
{
	uint32_t used = atomic_load(&arena->slots_used);

	/* Ids of two foreign namespaces may be equal, so only a slot of this process will do. */
	for (uint32_t slot = 0; slot < used && slot < RING_SLOTS; slot++) {
		if (atomic_load_explicit(&arena->owners[slot], memory_order_relaxed) == owner &&
		    (!(owner & RING_OWNER_FOREIGN) || trace_rt_process->threads[slot].main.ends))
			return slot;
	}
	return RING_SLOTS;
}

static uint32_t
take_slot(struct ring_arena *arena, uint64_t owner)
{
	for (uint32_t slot = 0; slot < RING_SLOTS; slot++) {
		uint64_t none = 0;

		if (atomic_load_explicit(&arena->owners[slot], memory_order_relaxed) != 0 ||
		    !atomic_compare_exchange_strong(&arena->owners[slot], &none, owner))
			continue;
		uint32_t used = atomic_load(&arena->slots_used);
		while (used <= slot &&
		    !atomic_compare_exchange_weak(&arena->slots_used, &used, slot + 1))
			;
		return slot;
	}
	return RING_SLOTS;
}

/* Most taken slots belong to dead threads, if the collector is only behind. */
static uint32_t
await_slot(struct ring_arena *arena, uint64_t owner)
{
	uint32_t slot = take_slot(arena, owner);

	if (trace_rt_process->settings.drop || atomic_load(&starved))
		return slot;
	for (int i = 0; slot == RING_SLOTS && i < RETRIES && ring_recorder_lives(arena); i++) {
		ring_wake(&arena->asleep);
		ring_sleep(&arena->recorder, atomic_load(&arena->recorder), RETRY_NS);
		slot = take_slot(arena, owner);
	}
	atomic_store(&starved, slot == RING_SLOTS);
	return slot;
}

static void
open_ring(struct trace_rt_ring *ring, struct ring_ends *ends, struct ring_cell *cells, size_t count)
{
	/* Reading `busy` orders us after the last thread that had this slot. */
	atomic_exchange(&ends->busy, 0);

	uint64_t head = atomic_load(&ends->head);
	*ring = (struct trace_rt_ring){
		.ends = ends,
		.cells = cells,
		.mask = count - 1,
		.head = head,
		.limit = head,
		.use_counter = trace_rt_process->settings.use_counter,
	};
}

static void
say_hello(void)
{
	struct ring_hello hello = { .forked = !trace_rt_process->unforked && gettid() == getpid() };

	strncpy(hello.process, program_invocation_short_name, sizeof(hello.process) - 1);
	prctl(PR_GET_NAME, hello.thread);
	trace_rt_write(ring_what(RING_HELLO, 0, sizeof(hello)), &hello);
}

static struct trace_rt_thread *
claim(struct ring_arena *arena)
{
	uint64_t owner = process_owner() | (uint32_t)gettid();
	uint32_t slot = find_slot(arena, owner);

	if (slot < RING_SLOTS && trace_rt_process->threads[slot].main.ends != NULL)
		return trace_rt_self = &trace_rt_process->threads[slot];
	if (slot == RING_SLOTS)
		slot = await_slot(arena, owner);
	if (slot == RING_SLOTS)
		return NULL;

	struct trace_rt_thread *thread = &trace_rt_process->threads[slot];
	struct ring_place place = ring_place_of(slot, owner);

	if (trace_rt_process->rings[slot] == NULL &&
	    !atomic_load(&trace_rt_process->has_failed_to_map))
		trace_rt_process->rings[slot] = trace_rt_map(place.offset, place.size);

	struct ring_cell *cells = trace_rt_process->rings[slot];

	if (cells == NULL)
		return NULL;
	open_ring(&thread->main, &arena->slots[slot].main, cells, place.main_cells);
	open_ring(
	    &thread->side, &arena->slots[slot].side, cells + place.main_cells, RING_SIDE_CELLS);
	trace_rt_self = thread;
	say_hello();
	return thread;
}

struct trace_rt_thread *
trace_rt_claim(void)
{
	int saved_errno = errno;
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	struct trace_rt_thread *thread = claim(trace_rt_arena());
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = saved_errno;
	return thread;
}
