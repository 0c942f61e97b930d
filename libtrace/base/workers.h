/* How many threads share the work of ordered_map.h and ordered_loop.h. */
#ifndef TRACE_BASE_WORKERS_H
#define TRACE_BASE_WORKERS_H

#include <stdbool.h>
#include <stddef.h>

enum { TRACE_MAX_THREADS = 16 };

/* Threads in all, the caller's among them; 0, the default, is one for each usable CPU. */
void trace_workers_set_threads(unsigned threads);
unsigned trace_workers_threads(void);

/* What is left of the queues, for the slicer's sections alone. Each job runs when submitted. */
struct trace_job {
	void (*run)(struct trace_job *job);
	struct trace_job *next;
};

struct trace_queue {
	struct trace_job *oldest, *newest;
	size_t count;
};

static inline void
trace_queue_submit(struct trace_queue *queue, struct trace_job *job)
{
	job->run(job);
	*(queue->count++ > 0 ? &queue->newest->next : &queue->oldest) = job;
	queue->newest = job;
}

static inline struct trace_job *
trace_queue_take(struct trace_queue *queue)
{
	struct trace_job *job = queue->oldest;

	queue->oldest = job->next;
	queue->count--;
	return job;
}

static inline bool
trace_queue_is_due(const struct trace_queue *queue)
{
	return queue->count > 0;
}

#endif
