/*
 * The threads behind workers.h and relay.h. They start only when there is work for a second one,
 * so small inputs never pay for them. Once locked, the pool is held for every other call here.
 */
#ifndef TRACE_BASE_POOL_H
#define TRACE_BASE_POOL_H

#include <stdbool.h>

/* Each kind of work has one. It lets go of the lock while it works, and is false if it found none.
 */
enum trace_chore_kind { TRACE_CHORE_JOB, TRACE_CHORE_RELAY, TRACE_CHORE_KINDS };
typedef bool trace_chore(void);

void trace_pool_lock(void);
void trace_pool_unlock(void);

/* Tells of new work, and starts a thread for it unless one is idle or there are enough. */
void trace_pool_offer(enum trace_chore_kind kind, trace_chore *chore);

/* Lets go of the lock until the next wake, or for no reason. */
void trace_pool_sleep(void);
void trace_pool_wake(void);

#endif
