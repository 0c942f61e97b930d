/*
 * Ordered workers: jobs run on any thread, and come back to their submitter in the order given.
 * A submitter that has to wait runs jobs itself.
 */
#ifndef TRACE_BASE_WORKERS_H
#define TRACE_BASE_WORKERS_H

#include <stdbool.h>
#include <stddef.h>

enum { TRACE_MAX_THREADS = 16 };

/* The first member of a job's own struct. The submitter sets the first two; each may be NULL. */
struct trace_job {
	void (*run)(struct trace_job *job);
	/* Follows run, on any thread, but for one job of the queue at a time and in their order. */
	void (*finish)(struct trace_job *job);

	struct trace_queue *queue;
	struct trace_job *next_waiting, *next_in_queue;
	bool has_run;
	_Atomic bool done;
};

/* All zeros is empty. It must be emptied with trace_queue_take() before its jobs are freed. */
struct trace_queue {
	size_t slack;     /* how many more jobs than usual it holds, if they are short */
	size_t job_bytes; /* about what each holds, if that may be much: then it holds fewer */

	struct trace_job *oldest, *newest, *unfinished;
	size_t count;
	_Atomic size_t kept_count; /* of its jobs that their submitters will run */
	bool is_finishing;
};

/* Threads in all, the caller's among them; 0, the default, is one for each usable CPU. */
void trace_workers_set_threads(unsigned threads);
unsigned trace_workers_threads(void);

/* A job that is submitted from inside another runs at once. */
void trace_queue_submit(struct trace_queue *queue, struct trace_job *job);

/* For a job so small that handing it to another thread would cost more. */
void trace_queue_run_here(struct trace_queue *queue, struct trace_job *job);

/* Waits for the oldest job and gives it back. NULL if there is none. */
struct trace_job *trace_queue_take(struct trace_queue *queue);

/* Whether enough is in flight to keep every thread busy: take a job before submitting another. */
bool trace_queue_is_full(const struct trace_queue *queue);

/* That, or the oldest is done: taking it now frees its memory and lets the next stage start. */
bool trace_queue_is_due(const struct trace_queue *queue);

/* For relay.c, with the pool locked. Whether the caller is inside a job, or the only thread. */
bool trace_workers_are_out_of_reach(void);

/* Runs the job that has waited longest. False if there is none. */
bool trace_workers_run_job(void);

/*
 * From the first call to either of the others, the caller keeps the jobs that it submits, since
 * its cache holds their data. A wait for a job, or a glut of them, shares them out.
 */
void trace_workers_keep_jobs(void);
void trace_workers_run_kept_jobs(void);
void trace_workers_share_kept_jobs(void);

#endif
