#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "base/workers.h"

/* Waking a core takes longer than most waits last, so a thread first polls this many times. */
enum { YIELDS = 200 };

struct sleeper {
	const void *cause;
	struct sleeper *next;
	pthread_cond_t alarm;
	_Atomic bool is_woken;
};

static struct {
	pthread_mutex_t lock;
	struct sleeper *sleepers; /* the latest first, as it may still be polling */
	trace_work_runner *runner;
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

static void
sleep_on(const void *cause, bool polls_first)
{
	struct sleeper sleeper = { cause, pool.sleepers, PTHREAD_COND_INITIALIZER, false };

	pool.sleepers = &sleeper;
	if (polls_first) {
		trace_pool_unlock();
		for (int i = 0; i < YIELDS && !sleeper.is_woken; i++)
			sched_yield();
		trace_pool_lock();
	}
	while (!sleeper.is_woken)
		pthread_cond_wait(&sleeper.alarm, &pool.lock);
	pthread_cond_destroy(&sleeper.alarm);
}

void
trace_pool_sleep(const void *cause)
{
	sleep_on(cause, true);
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
		if ((*link)->cause == cause)
			wake(link);
		else
			link = &(*link)->next;
	}
}

static void *
work(void *unused)
{
	trace_pool_lock();
	for (;;) {
		while (pool.runner())
			continue;
		/* One idle thread that polls is enough; more would only take CPU time. */
		sleep_on(&pool, pool.idle++ == 0);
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
trace_pool_offer(trace_work_runner *runner, bool is_little)
{
	pool.runner = runner;
	if (pool.sleepers != NULL)
		wake(&pool.sleepers);
	else if (!is_little && pool.started + 1 < trace_workers_threads())
		start_thread();
}
