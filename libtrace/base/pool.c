#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "base/memory.h"
#include "base/workers.h"

enum { YIELDS = 200 };

static struct {
	pthread_mutex_t lock;
	pthread_cond_t woken;
	_Atomic unsigned wakes;
	trace_chore *chores[TRACE_CHORE_KINDS];
	unsigned started, idle;
	_Atomic unsigned threads;
} pool = { .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .woken = PTHREAD_COND_INITIALIZER };

void
trace_workers_set_threads(unsigned threads)
{
	cpu_set_t usable;

	if (threads == 0 && sched_getaffinity(0, sizeof(usable), &usable) == 0)
		threads = (unsigned)CPU_COUNT(&usable);
	pool.threads = TRACE_MIN(TRACE_MAX(threads, 1), TRACE_MAX_THREADS);
}

unsigned
trace_workers_threads(void)
{
	if (pool.threads == 0)
		trace_workers_set_threads(0);
	return pool.threads;
}

void
trace_pool_lock(void)
{
	pthread_mutex_lock(&pool.lock);
}

void
trace_pool_unlock(void)
{
	pthread_mutex_unlock(&pool.lock);
}

void
trace_pool_sleep(void)
{
	unsigned wakes = pool.wakes;

	/* Most waits are shorter than a sleeping core takes to wake. */
	trace_pool_unlock();
	for (int i = 0; i < YIELDS && pool.wakes == wakes; i++)
		sched_yield();
	trace_pool_lock();
	if (pool.wakes == wakes)
		pthread_cond_wait(&pool.woken, &pool.lock);
}

void
trace_pool_wake(void)
{
	pool.wakes++;
	pthread_cond_broadcast(&pool.woken);
}

static bool
do_chore(void)
{
	for (int kind = 0; kind < TRACE_CHORE_KINDS; kind++) {
		if (pool.chores[kind] != NULL && pool.chores[kind]())
			return true;
	}
	return false;
}

static void *
work(void *unused)
{
	trace_pool_lock();
	for (;;) {
		pool.idle--;
		while (do_chore())
			continue;
		pool.idle++;
		trace_pool_sleep();
	}
	return unused;
}

/* A thread that cannot start only costs speed, since whoever offers work does it too. */
static void
start_thread(void)
{
	sigset_t blocked, before;
	pthread_t thread;

	/* Signals stay with the program's own threads, but for the one that a write raises. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	if (pthread_create(&thread, NULL, work, NULL) == 0) {
		pthread_detach(thread);
		pool.idle++;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pool.started++;
}

void
trace_pool_offer(enum trace_chore_kind kind, trace_chore *chore)
{
	pool.chores[kind] = chore;
	if (pool.idle == 0 && pool.started + 1 < pool.threads)
		start_thread();
	trace_pool_wake();
}
