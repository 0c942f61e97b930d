#include "base/ordered_map.h"

#include <stdalign.h>

#include "base/memory.h"

struct trace_map_job {
	struct trace_job job;
	const struct trace_ordered_map *map;
	struct trace_map_job *next_spare;
	alignas(max_align_t) char item[];
};

static void
work(struct trace_job *base)
{
	struct trace_map_job *job = (struct trace_map_job *)base;

	job->map->steps->work(job->map->context, job->item);
}

void *
trace_ordered_map_item(struct trace_ordered_map *map)
{
	struct trace_map_job *job = map->spare;

	if (job != NULL) {
		map->spare = job->next_spare;
		return job->item;
	}
	job = trace_alloc_zeroed(1, sizeof(*job) + map->steps->item_bytes);
	*(map->steps->is_serial ? &job->job.finish : &job->job.run) = work;
	job->map = map;
	map->queue.slack = map->steps->slack;
	return job->item;
}

void
trace_ordered_map_submit(struct trace_ordered_map *map, void *item, bool is_small)
{
	struct trace_job *job = (void *)((char *)item - offsetof(struct trace_map_job, item));

	(is_small ? trace_queue_run_here : trace_queue_submit)(&map->queue, job);
}

static void *
take_oldest(struct trace_ordered_map *map)
{
	struct trace_map_job *job = (struct trace_map_job *)trace_queue_take(&map->queue);

	job->next_spare = map->spare;
	map->spare = job;
	return job->item;
}

int
trace_ordered_map_collect(struct trace_ordered_map *map)
{
	void *item = take_oldest(map);

	return map->steps->collect != NULL ? map->steps->collect(map->context, item) : 0;
}

int
trace_ordered_map_push(struct trace_ordered_map *map, void *item, bool is_small)
{
	trace_ordered_map_submit(map, item, is_small);
	while (trace_queue_is_due(&map->queue)) {
		if (trace_ordered_map_collect(map) < 0)
			return -1;
	}
	return 0;
}

int
trace_ordered_map_drain(struct trace_ordered_map *map)
{
	while (map->queue.count > 0) {
		if (trace_ordered_map_collect(map) < 0)
			return -1;
	}
	return 0;
}

void
trace_ordered_map_free(struct trace_ordered_map *map)
{
	while (map->queue.count > 0)
		take_oldest(map);
	while (map->spare != NULL) {
		struct trace_map_job *job = map->spare;

		map->spare = job->next_spare;
		if (map->steps->free_item != NULL)
			map->steps->free_item(map->context, job->item);
		free(job);
	}
}
