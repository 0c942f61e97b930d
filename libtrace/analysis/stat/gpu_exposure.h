/*
 * Work on one GPU hides nothing on another. This follows what runs on each GPU, and knows for each
 * key whether some GPU runs work of it that nothing covers. Work is covered by a slice that matches
 * --overlap, is not that work itself, and runs on the same GPU or on the host.
 */
#ifndef TRACE_ANALYSIS_STAT_GPU_EXPOSURE_H
#define TRACE_ANALYSIS_STAT_GPU_EXPOSURE_H

#include "base/heap.h"
#include "base/list.h"
#include "base/map.h"

/* A part of the caller's key. It starts as zeros. */
struct exposed_key {
	size_t gpu_count; /* on which it is exposed now */
};

/* The slices that may cover each other, such as those of one rank. All zeros is ready. */
struct gpu_group {
	struct trace_map gpus; /* by their process keys */
	size_t host_matches;   /* that run now */
};

/* Set the first two members; the rest start as zeros. */
struct gpu_exposure {
	/* Called just before a key becomes exposed, and just before it ceases to be. */
	void (*will_change)(void *context, struct exposed_key *key, int64_t time);
	void *context;
	struct trace_heap running; /* slices, by their ends */
};

/* The calls come in the order of time. This one ends the slices that have ended by then. */
void trace_gpu_exposure_advance(struct gpu_exposure *exposure, int64_t time);

struct gpu_work {
	uint64_t gpu; /* its process key */
	struct exposed_key *key;
	int64_t start, end;
	bool matches;
};

/* Both borrow the group and the key. Advance to the start first. */
void trace_gpu_exposure_add_work(struct gpu_exposure *, struct gpu_group *, struct gpu_work);
void trace_gpu_exposure_add_host_match(
    struct gpu_exposure *, struct gpu_group *, int64_t start, int64_t end);

void trace_gpu_group_free(struct gpu_group *group);
void trace_gpu_exposure_free(struct gpu_exposure *exposure);

#endif
