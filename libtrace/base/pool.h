/*
 * The threads behind workers.h and relay.h. They start only when there is work for a second one,
 * so small inputs never pay for them. Once locked, the pool is held for every other call here.
 */
#ifndef TRACE_BASE_POOL_H
#define TRACE_BASE_POOL_H

#include <stdbool.h>

/* The most urgent first. */
enum trace_chore_kind { TRACE_CHORE_JOB, TRACE_CHORE_RELAY, TRACE_CHORE_KINDS };

/* Does one piece of a kind of work, and lets go of the lock meanwhile. False if there is none. */
typedef bool trace_chore(void);

void trace_pool_lock(void);
void trace_pool_unlock(void);

/*
 * Wakes a thread that would do such work. If there is none it starts one, unless there are enough
 * or the work is too little.
 */
void trace_pool_offer(enum trace_chore_kind kind, trace_chore *chore, bool is_little);

struct trace_wait {
	const void *cause; /* any address that names what is awaited */
	bool takes_relays; /* as well as jobs */
	bool is_short;     /* too short, most likely, to be worth a core's going to sleep */
};

/* Lets go of the lock until the cause is woken, or work is offered. */
void trace_pool_sleep(struct trace_wait wait);

/* Wakes those that wait for the cause, or all if it is NULL. */
void trace_pool_wake(const void *cause);

#endif
