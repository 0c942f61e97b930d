#include "base/workers.h"

#include "base/memory.h"
#include "base/pool.h"

enum { MAX_KEPT_JOBS = 24, MAX_KEPT_BYTES = 4 << 20 };

struct job_list {
	struct trace_job *first, **end;
	size_t count;
};

static struct job_list waiting; /* under the pool's lock */
static _Thread_local struct job_list kept;
static _Thread_local bool is_keeping, is_inside_job;

static void
append(struct job_list *list, struct trace_job *job)
{
	job->next_waiting = NULL;
	*(list->count++ > 0 ? list->end : &list->first) = job;
	list->end = &job->next_waiting;
}

static struct trace_job *
unlink_job(struct job_list *list, struct trace_job **link)
{
	struct trace_job *job = *link;

	if ((*link = job->next_waiting) == NULL)
		list->end = link;
	list->count--;
	return job;
}

static struct trace_job *
pop(struct job_list *list)
{
	return unlink_job(list, &list->first);
}

/* The lock is held before and after. */
static void
call(void (*step)(struct trace_job *), struct trace_job *job)
{
	bool was_inside = is_inside_job;

	trace_pool_unlock();
	is_inside_job = true;
	step(job);
	is_inside_job = was_inside;
	trace_pool_lock();
}

/* A job that cannot finish yet is left to the thread that finishes the one before. */
static void
finish_in_order(struct trace_queue *queue)
{
	for (struct trace_job *job;
	     !queue->is_finishing && (job = queue->unfinished) != NULL && job->has_run;) {
		queue->is_finishing = true;
		if (job->finish != NULL)
			call(job->finish, job);
		queue->is_finishing = false;
		queue->unfinished = job->next_in_queue;
		job->done = true;
		trace_pool_wake(queue);
	}
}

static void
run(struct trace_job *job)
{
	if (job->run != NULL)
		call(job->run, job);
	job->has_run = true;
	finish_in_order(job->queue);
}

bool
trace_workers_run_job(void)
{
	if (waiting.first == NULL)
		return false;
	run(pop(&waiting));
	return true;
}

/* A lone job may be all that a small input has, so it starts no thread. */
static void
share(struct trace_job *job)
{
	append(&waiting, job);
	trace_pool_wake(job->queue);
	trace_pool_offer(TRACE_CHORE_JOB, trace_workers_run_job, waiting.count == 1);
}

static void
keep(struct trace_job *job)
{
	append(&kept, job);
	job->queue->kept_count++;
}

static struct trace_job *
pop_kept(void)
{
	kept.first->queue->kept_count--;
	return pop(&kept);
}

void
trace_workers_keep_jobs(void)
{
	is_keeping = true;
}

void
trace_workers_run_kept_jobs(void)
{
	for (is_keeping = false; kept.count > 0;)
		run(pop_kept());
}

void
trace_workers_share_kept_jobs(void)
{
	for (is_keeping = false; kept.count > 0;)
		share(pop_kept());
}

bool
trace_workers_are_out_of_reach(void)
{
	return is_inside_job || trace_workers_threads() == 1;
}

static void
enqueue(struct trace_queue *queue, struct trace_job *job)
{
	job->queue = queue;
	job->next_in_queue = NULL;
	job->has_run = false;
	job->done = false;
	*(queue->count++ > 0 ? &queue->newest->next_in_queue : &queue->oldest) = job;
	queue->newest = job;
	if (queue->unfinished == NULL)
		queue->unfinished = job;
}

void
trace_queue_run_here(struct trace_queue *queue, struct trace_job *job)
{
	trace_pool_lock();
	enqueue(queue, job);
	run(job);
	trace_pool_unlock();
}

void
trace_queue_submit(struct trace_queue *queue, struct trace_job *job)
{
	trace_pool_lock();
	enqueue(queue, job);
	if (kept.count == MAX_KEPT_JOBS && !is_inside_job)
		trace_workers_share_kept_jobs();
	if (trace_workers_are_out_of_reach())
		run(job);
	else if (is_keeping)
		keep(job);
	else
		share(job);
	trace_pool_unlock();
}

/* Another queue's job may be long, and would leave the other threads with nothing new to do. */
static bool
run_job_of(const struct trace_queue *queue)
{
	for (struct trace_job **link = &waiting.first; *link != NULL;
	     link = &(*link)->next_waiting) {
		if ((*link)->queue == queue) {
			run(unlink_job(&waiting, link));
			return true;
		}
	}
	return false;
}

struct trace_job *
trace_queue_take(struct trace_queue *queue)
{
	if (queue->count == 0)
		return NULL;

	struct trace_job *job = queue->oldest;

	trace_pool_lock();
	while (!job->done) {
		trace_workers_share_kept_jobs();
		if (!run_job_of(queue) && !trace_workers_run_job())
			trace_pool_sleep((struct trace_wait){ queue, .is_short = true });
	}
	queue->oldest = job->next_in_queue;
	queue->count--;
	trace_pool_unlock();
	return job;
}

bool
trace_queue_is_full(const struct trace_queue *queue)
{
	size_t threads = trace_workers_threads(), kept_count = queue->kept_count;
	size_t fitting = MAX_KEPT_BYTES / TRACE_MAX(queue->job_bytes, 1);

	if (trace_workers_are_out_of_reach())
		return queue->count > 0;
	/* Kept jobs that fit are no backlog: each thread runs its own before it makes more. */
	return queue->count - TRACE_MIN(kept_count, threads * fitting) >=
	    threads + 2 + queue->slack;
}

bool
trace_queue_is_due(const struct trace_queue *queue)
{
	return queue->count > 0 && (queue->oldest->done || trace_queue_is_full(queue));
}
