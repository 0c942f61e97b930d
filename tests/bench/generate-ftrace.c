/*
 * Writes ftrace text for a simulated machine: threads that wake each other, run, write markers
 * and sleep, and interrupts. Usage: generate-ftrace LINES
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { CPUS = 8, THREADS = 200, THREADS_PER_PROCESS = 8, FIRST_TID = 1000, MAX_DEPTH = 6 };

struct thread {
	enum { SLEEPING, RUNNABLE, RUNNING } state;
	int tid, pid, depth;
	char name[16];
};

static struct thread threads[THREADS], idle[CPUS], *running[CPUS];
static int64_t now_us = 5000000000, lines;

static void
start_line(unsigned cpu, const char *event)
{
	const struct thread *thread = running[cpu];

	now_us += random_below(8);
	lines++;
	printf("%16s-%-7d [%03u] d..2. %5" PRId64 ".%06" PRId64 ": %s: ",
	    thread->tid != 0 ? thread->name : "<idle>", thread->tid, cpu, now_us / 1000000,
	    now_us % 1000000, event);
}

static void
wake(unsigned cpu, struct thread *thread)
{
	start_line(cpu, "sched_waking");
	printf("comm=%s pid=%d prio=120 target_cpu=%03u\n", thread->name, thread->tid,
	    random_below(CPUS));
	thread->state = RUNNABLE;
}

static void
switch_to(unsigned cpu, struct thread *next)
{
	static const char *const states[] = { "R", "R+", "D", "S", "S", "S", "S", "S" };
	struct thread *prev = running[cpu];
	const char *state = states[prev->tid != 0 ? random_below(8) : 0];

	start_line(cpu, "sched_switch");
	printf("prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> "
	       "next_comm=%s next_pid=%d next_prio=120\n",
	    prev->name, prev->tid, state, next->name, next->tid);
	prev->state = state[0] == 'R' ? RUNNABLE : SLEEPING;
	next->state = RUNNING;
	running[cpu] = next;
}

static void
write_marker(unsigned cpu, struct thread *thread)
{
	static const char *const names[] = { "draw frame", "binder transaction", "inflate",
		"query database", "decode", "measure", "layout", "Lock contention on a monitor" };

	start_line(cpu, "tracing_mark_write");
	if (random_below(16) == 0) {
		printf("C|%d|queued buffers|%u\n", thread->pid, random_below(4));
	} else if (random_below(MAX_DEPTH) >= (unsigned)thread->depth) {
		printf("B|%d|%s %u\n", thread->pid, names[random_below(8)], random_below(4));
		thread->depth++;
	} else {
		printf("E|%d\n", thread->pid);
		thread->depth--;
	}
}

static void
interrupt(unsigned cpu)
{
	unsigned irq = 24 + random_below(8);

	start_line(cpu, "irq_handler_entry");
	printf("irq=%u name=nvme0q%u\n", irq, irq - 24);
	start_line(cpu, "irq_handler_exit");
	printf("irq=%u ret=handled\n", irq);
}

static void
step(unsigned cpu)
{
	struct thread *current = running[cpu], *other = &threads[random_below(THREADS)];
	unsigned choice = random_below(100);

	if (choice < 4)
		interrupt(cpu);
	else if (choice < 40 && current->tid != 0)
		write_marker(cpu, current);
	else if (choice < 48 && current->tid != 0)
		switch_to(cpu, &idle[cpu]);
	else if (other->state == SLEEPING)
		wake(cpu, other);
	else if (other->state == RUNNABLE)
		switch_to(cpu, other);
}

int
main(int argc, char *argv[])
{
	if (argc != 2) {
		(void)fputs("usage: generate-ftrace LINES\n", stderr);
		return 2;
	}
	for (int i = 0; i < THREADS; i++) {
		threads[i].tid = FIRST_TID + i;
		threads[i].pid = FIRST_TID + i - i % THREADS_PER_PROCESS;
		(void)snprintf(threads[i].name, sizeof(threads[i].name), "worker-%d", (uint16_t)i);
	}
	for (int cpu = 0; cpu < CPUS; cpu++) {
		(void)snprintf(idle[cpu].name, sizeof(idle[cpu].name), "swapper/%d", (uint16_t)cpu);
		running[cpu] = &idle[cpu];
	}
	puts("# tracer: nop\n#");
	for (int64_t wanted = strtoll(argv[1], NULL, 10); lines < wanted;)
		step(random_below(CPUS));
	return fclose(stdout) == 0 ? 0 : 1;
}
