#include "base/ordered_map.h"

#include <stdalign.h>

#include "base/memory.h"
#include "base/pool.h"
#include "base/workers.h"

enum { BASE_FLIGHT_BYTES = 8 << 20, FLIGHT_BYTES_PER_THREAD = 2 << 20 };

struct trace_job {
	struct trace_ordered_map *map;
	struct trace_job *next_in_map; /* of those in flight, or of the spare ones */
	struct trace_job *next_waiting;
	size_t bytes;
	bool is_ready; /* of a serial map: a thread has come to run it, perhaps before its turn */
	_Atomic bool is_done;
	alignas(max_align_t) char item[];
};

/* The jobs that wait for a thread, the oldest first. The pool's lock guards them. */
static struct trace_job *waiting, **waiting_end = &waiting;
static _Thread_local bool is_inside_job;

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

/* Runs the map's job that has waited longest, or any map's for NULL. False if there is none. */
static bool
run_job_of(const struct trace_ordered_map *map)
{
	struct trace_job **link = &waiting, *job;

	while ((job = *link) != NULL && map != NULL && job->map != map)
		link = &job->next_waiting;
	if (job == NULL)
		return false;
	if ((*link = job->next_waiting) == NULL)
		waiting_end = link;
	run(job);
	return true;
}

static bool
run_any_job(void)
{
	return run_job_of(NULL);
}

/* A lone job may be all that a small input has, so it starts no new thread. */
static void
share(struct trace_job *job)
{
	*waiting_end = job;
	waiting_end = &job->next_waiting;
	trace_pool_offer(run_any_job, waiting == job);
}

static bool
can_share(void)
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
	if (can_share() && bytes >= map->steps->min_bytes)
		share(job);
	else
		run(job);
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
		if (!run_job_of(map) && !run_any_job())
			trace_pool_sleep(map);
	}
	map->oldest = job->next_in_map;
	map->count--;
	map->bytes -= job->bytes;
	trace_pool_unlock();
	job->next_in_map = map->spare;
	map->spare = job;
	return job->item;
}

bool
trace_ordered_map_is_full(const struct trace_ordered_map *map)
{
	size_t threads = trace_workers_threads();

	if (!can_share())
		return map->count > 0;
	if (map->count > 1 && map->bytes > BASE_FLIGHT_BYTES + threads * FLIGHT_BYTES_PER_THREAD)
		return true;
	return map->count >= threads + 2 + map->steps->slack;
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
