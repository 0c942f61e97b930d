#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "base/memory.h"

static struct {
	pthread_mutex_t lock;
	pthread_cond_t submitted, finished;
	struct trace_job *first_waiting, *last_waiting;
	unsigned started;
	_Atomic unsigned threads;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER,
	.submitted = PTHREAD_COND_INITIALIZER,
	.finished = PTHREAD_COND_INITIALIZER };

static _Thread_local bool inside_job;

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

/* Runs the job that has waited longest. The lock is held before and after. */
static void
run_waiting_job(void)
{
	struct trace_job *job = pool.first_waiting;

	pool.first_waiting = job->next_waiting;
	pthread_mutex_unlock(&pool.lock);
	inside_job = true;
	job->run(job);
	inside_job = false;
	pthread_mutex_lock(&pool.lock);
	job->done = true;
	pthread_cond_broadcast(&pool.finished);
}

static void *
work(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	for (;;) {
		while (pool.first_waiting == NULL)
			pthread_cond_wait(&pool.submitted, &pool.lock);
		run_waiting_job();
	}
	return unused;
}

/* A thread that cannot start only costs speed, since submitters run jobs too. */
static void
start_worker(void)
{
	sigset_t all, before;
	pthread_t thread;

	/* Signals stay with the program's own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, work, NULL) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pool.started++;
}

static bool
runs_at_once(void)
{
	return inside_job || trace_workers_threads() == 1;
}

static void
enqueue(struct trace_queue *queue, struct trace_job *job)
{
	job->next_waiting = job->next_in_queue = NULL;
	job->done = false;
	*(queue->count++ > 0 ? &queue->newest->next_in_queue : &queue->oldest) = job;
	queue->newest = job;
}

void
trace_queue_run_here(struct trace_queue *queue, struct trace_job *job)
{
	enqueue(queue, job);
	job->run(job);
	job->done = true;
}

void
trace_queue_submit(struct trace_queue *queue, struct trace_job *job)
{
	if (runs_at_once()) {
		trace_queue_run_here(queue, job);
		return;
	}
	enqueue(queue, job);
	pthread_mutex_lock(&pool.lock);
	if (pool.first_waiting != NULL && pool.started + 1 < pool.threads)
		start_worker();
	*(pool.first_waiting != NULL ? &pool.last_waiting->next_waiting : &pool.first_waiting) =
	    job;
	pool.last_waiting = job;
	pthread_mutex_unlock(&pool.lock);
	pthread_cond_signal(&pool.submitted);
}

struct trace_job *
trace_queue_take(struct trace_queue *queue)
{
	if (queue->count == 0)
		return NULL;

	struct trace_job *job = queue->oldest;

	while (!job->done) {
		pthread_mutex_lock(&pool.lock);
		if (pool.first_waiting != NULL && !job->done)
			run_waiting_job();
		else if (!job->done)
			pthread_cond_wait(&pool.finished, &pool.lock);
		pthread_mutex_unlock(&pool.lock);
	}
	queue->oldest = job->next_in_queue;
	queue->count--;
	return job;
}

bool
trace_queue_is_full(const struct trace_queue *queue)
{
	return queue->count >= (runs_at_once() ? 1 : trace_workers_threads() + 2);
}

bool
trace_queue_is_due(const struct trace_queue *queue)
{
	return queue->count > 0 && (queue->oldest->done || trace_queue_is_full(queue));
}
