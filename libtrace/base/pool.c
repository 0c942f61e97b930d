#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "base/workers.h"

enum { YIELDS = 200 };

struct sleeper {
	struct trace_wait wait;
	struct sleeper *next;
	pthread_cond_t alarm;
	_Atomic bool is_woken;
};

static struct {
	pthread_mutex_t lock;
	struct sleeper *sleepers; /* the latest first, as it may still be polling */
	trace_work_runner *runners[TRACE_WORK_KINDS];
	unsigned started, idle;
} pool = { .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP };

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
trace_pool_sleep(struct trace_wait wait)
{
	struct sleeper sleeper = { wait, pool.sleepers, PTHREAD_COND_INITIALIZER, false };

	pool.sleepers = &sleeper;
	if (wait.is_short) {
		trace_pool_unlock();
		for (int i = 0; i < YIELDS && !sleeper.is_woken; i++)
			sched_yield();
		trace_pool_lock();
	}
	while (!sleeper.is_woken)
		pthread_cond_wait(&sleeper.alarm, &pool.lock);
	pthread_cond_destroy(&sleeper.alarm);
}

static void
wake(struct sleeper **link)
{
	struct sleeper *sleeper = *link;

	*link = sleeper->next;
	sleeper->is_woken = true;
	pthread_cond_signal(&sleeper->alarm);
}

void
trace_pool_wake(const void *cause)
{
	for (struct sleeper **link = &pool.sleepers; *link != NULL;) {
		if (cause == NULL || (*link)->wait.cause == cause)
			wake(link);
		else
			link = &(*link)->next;
	}
}

static bool
run_any_work(void)
{
	for (int kind = 0; kind < TRACE_WORK_KINDS; kind++) {
		if (pool.runners[kind] != NULL && pool.runners[kind]())
			return true;
	}
	return false;
}

static void *
work(void *unused)
{
	trace_pool_lock();
	for (;;) {
		while (run_any_work())
			continue;
		/* Only the first idle thread polls. Once it has found work, it wakes the next. */
		trace_pool_sleep((struct trace_wait){
		    &pool, .takes_loops = true, .is_short = pool.idle++ == 0 });
		pool.idle--;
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
	if (pthread_create(&thread, NULL, work, NULL) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pool.started++;
}

void
trace_pool_offer(enum trace_work_kind kind, trace_work_runner *runner, bool is_little)
{
	struct sleeper **link = &pool.sleepers;

	pool.runners[kind] = runner;
	while (*link != NULL && kind == TRACE_WORK_LOOP && !(*link)->wait.takes_loops)
		link = &(*link)->next;
	if (*link != NULL)
		wake(link);
	else if (!is_little && pool.started + 1 < trace_workers_threads())
		start_thread();
}
