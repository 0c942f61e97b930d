/*
 * The threads behind ordered_map.h, and the one lock that guards its jobs. A thread starts only
 * when there is work for it, so small inputs never pay for one. Every call here but the first needs
 * the lock.
 */
#ifndef TRACE_BASE_POOL_H
#define TRACE_BASE_POOL_H

#include <stdbool.h>

void trace_pool_lock(void);
void trace_pool_unlock(void);

/* Does one piece of work, and lets go of the lock meanwhile. False if there is none. */
typedef bool trace_work_runner(void);

/*
 * Wakes one sleeping thread, to call the runner. If none sleeps it starts a thread, unless there
 * are enough or the work is too little to repay that.
 */
void trace_pool_offer(trace_work_runner *runner, bool is_little);

/* Lets go of the lock until work is offered, or the cause is woken. Any address can be a cause. */
void trace_pool_sleep(const void *cause);
void trace_pool_wake(const void *cause);

#endif
