/*
 * The threads behind ordered_map.h and ordered_loop.h, and the one lock that guards both. A thread
 * starts only when there is work for it, so small inputs never pay for one. Every call here but
 * the first needs the lock.
 */
#ifndef TRACE_BASE_POOL_H
#define TRACE_BASE_POOL_H

#include <stdbool.h>

void trace_pool_lock(void);
void trace_pool_unlock(void);

/* An idle thread prefers a map's job, which frees memory, to a loop's item, which takes more. */
enum trace_work_kind { TRACE_WORK_MAP, TRACE_WORK_LOOP, TRACE_WORK_KINDS };

/* Does one piece of work of its kind, and lets go of the lock meanwhile. False if there is none. */
typedef bool trace_work_runner(void);

/*
 * Wakes one sleeping thread that would take such work. If none sleeps it starts a thread, unless
 * there are enough or the work is too little to repay that.
 */
void trace_pool_offer(enum trace_work_kind kind, trace_work_runner *runner, bool is_little);

struct trace_wait {
	const void *cause; /* any address that names what is awaited */
	bool takes_loops;  /* the thread would take a loop's item meanwhile, and not only jobs */
	bool is_short;     /* it polls for a while first, as waking a core would take longer */
};

/* Lets go of the lock until the cause is woken, or work is offered. */
void trace_pool_sleep(struct trace_wait wait);

/* Wakes the threads that wait for the cause, or all if it is NULL. */
void trace_pool_wake(const void *cause);

#endif
