#include "base/ordered_map.h"

#include <stdalign.h>

#include "base/memory.h"
#include "base/pool.h"
#include "base/workers.h"

enum { MAX_KEPT_JOBS = 24, BASE_FLIGHT_BYTES = 8 << 20, FLIGHT_BYTES_PER_THREAD = 2 << 20 };

struct trace_job {
	struct trace_ordered_map *map;
	struct trace_job *next_in_map;  /* of those in flight, or of the spare ones */
	struct trace_job *next_in_list; /* of those that wait for a thread */
	size_t bytes;
	bool is_ready; /* of a serial map: a thread has come to run it, perhaps before its turn */
	_Atomic bool is_done;
	alignas(max_align_t) char item[];
};

struct job_list {
	struct trace_job *first, **end;
	size_t count;
};

static struct job_list shared; /* under the pool's lock */
static _Thread_local struct job_list kept;
static _Thread_local bool is_keeping, is_inside_job;

static void
append(struct job_list *list, struct trace_job *job)
{
	job->next_in_list = NULL;
	*(list->count++ > 0 ? list->end : &list->first) = job;
	list->end = &job->next_in_list;
}

static struct trace_job *
unlink_job(struct job_list *list, struct trace_job **link)
{
	struct trace_job *job = *link;

	if ((*link = job->next_in_list) == NULL)
		list->end = link;
	list->count--;
	return job;
}

/* The pool is locked before and after. Wakes the submitter, who may wait to collect the item. */
static void
work(struct trace_job *job)
{
	bool was_inside = is_inside_job;

	trace_pool_unlock();
	is_inside_job = true;
	job->map->steps->work(job->map->context, job->item);
	is_inside_job = was_inside;
	trace_pool_lock();
	job->is_done = true;
	trace_pool_wake(job->map);
}

/* A serial job whose turn has not come is left to the thread that works on the one before it. */
static void
run(struct trace_job *job)
{
	struct trace_ordered_map *map = job->map;

	if (!map->steps->is_serial) {
		work(job);
		return;
	}
	job->is_ready = true;
	while (!map->is_working && (job = map->next_serial) != NULL && job->is_ready) {
		map->is_working = true;
		work(job);
		map->is_working = false;
		map->next_serial = job->next_in_map;
	}
}

bool
trace_jobs_run_one(void)
{
	if (shared.first == NULL)
		return false;
	run(unlink_job(&shared, &shared.first));
	return true;
}

static bool
run_job_of(const struct trace_ordered_map *map)
{
	for (struct trace_job **link = &shared.first; *link != NULL;
	     link = &(*link)->next_in_list) {
		if ((*link)->map == map) {
			run(unlink_job(&shared, link));
			return true;
		}
	}
	return false;
}

/*
 * Wakes the map's submitter, which may be waiting for this very job, and one idle thread. A lone
 * job may be all that a small input has, so it starts no new thread.
 */
static void
share(struct trace_job *job)
{
	append(&shared, job);
	trace_pool_wake(job->map);
	trace_pool_offer(TRACE_WORK_MAP, trace_jobs_run_one, shared.count == 1);
}

static void
release_kept(void (*release)(struct trace_job *))
{
	for (is_keeping = false; kept.count > 0;) {
		kept.first->map->kept_count--;
		release(unlink_job(&kept, &kept.first));
	}
}

void
trace_jobs_keep(void)
{
	is_keeping = true;
}

void
trace_jobs_run_kept(void)
{
	release_kept(run);
}

void
trace_jobs_share_kept(void)
{
	release_kept(share);
}

bool
trace_jobs_can_be_shared(void)
{
	return !is_inside_job && trace_workers_threads() > 1;
}

static struct trace_job *
job_of(void *item)
{
	return (void *)((char *)item - offsetof(struct trace_job, item));
}

void *
trace_ordered_map_item(struct trace_ordered_map *map)
{
	struct trace_job *job = map->spare;

	if (job != NULL)
		map->spare = job->next_in_map;
	else
		job = trace_alloc_zeroed(1, sizeof(*job) + map->steps->item_bytes);
	return job->item;
}

void
trace_ordered_map_recycle(struct trace_ordered_map *map, void *item)
{
	job_of(item)->next_in_map = map->spare;
	map->spare = job_of(item);
}

void
trace_ordered_map_submit(struct trace_ordered_map *map, void *item, size_t bytes)
{
	struct trace_job *job = job_of(item);

	*job = (struct trace_job){ map, .bytes = bytes };
	trace_pool_lock();
	*(map->count++ > 0 ? &map->newest->next_in_map : &map->oldest) = job;
	map->newest = job;
	map->bytes += bytes;
	if (map->steps->is_serial && map->next_serial == NULL)
		map->next_serial = job;
	if (kept.count == MAX_KEPT_JOBS && !is_inside_job)
		trace_jobs_share_kept();
	if (!trace_jobs_can_be_shared() || bytes < map->steps->min_bytes) {
		run(job);
	} else if (is_keeping) {
		append(&kept, job);
		map->kept_count++;
	} else {
		share(job);
	}
	trace_pool_unlock();
}

/*
 * While it waits, the submitter runs jobs, those of its own map first. Another map's job may be
 * long, and meanwhile the other threads would get nothing new to do.
 */
static void *
take_oldest(struct trace_ordered_map *map)
{
	struct trace_job *job = map->oldest;

	trace_pool_lock();
	while (!job->is_done) {
		trace_jobs_share_kept();
		if (!run_job_of(map) && !trace_jobs_run_one())
			trace_pool_sleep((struct trace_wait){ map, .is_short = true });
	}
	map->oldest = job->next_in_map;
	map->count--;
	map->bytes -= job->bytes;
	trace_pool_unlock();
	trace_ordered_map_recycle(map, job->item);
	return job->item;
}

bool
trace_ordered_map_is_full(const struct trace_ordered_map *map)
{
	size_t threads = trace_workers_threads();

	if (!trace_jobs_can_be_shared())
		return map->count > 0;
	if (map->count > 1 && map->bytes > BASE_FLIGHT_BYTES + threads * FLIGHT_BYTES_PER_THREAD)
		return true;
	/* Kept jobs are no backlog: each thread runs its own before it makes more. */
	return map->count - map->kept_count >= threads + 2 + map->steps->slack;
}

int
trace_ordered_map_collect(struct trace_ordered_map *map)
{
	return map->steps->collect(map->context, take_oldest(map));
}

int
trace_ordered_map_push(struct trace_ordered_map *map, void *item, size_t bytes)
{
	trace_ordered_map_submit(map, item, bytes);
	while (map->count > 0 && (map->oldest->is_done || trace_ordered_map_is_full(map))) {
		if (trace_ordered_map_collect(map) < 0)
			return -1;
	}
	return 0;
}

int
trace_ordered_map_drain(struct trace_ordered_map *map)
{
	while (map->count > 0) {
		if (trace_ordered_map_collect(map) < 0)
			return -1;
	}
	return 0;
}

void
trace_ordered_map_free(struct trace_ordered_map *map)
{
	while (map->count > 0)
		take_oldest(map);
	while (map->spare != NULL) {
		void *item = trace_ordered_map_item(map);

		if (map->steps->free_item != NULL)
			map->steps->free_item(map->context, item);
		free(job_of(item));
	}
}
