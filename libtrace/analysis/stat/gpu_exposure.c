#include "analysis/stat/gpu_exposure.h"

#include "base/hash.h"

/* What one key runs on one GPU. */
struct share {
	struct trace_list link; /* first; in the GPU's list, while it has slices */
	struct exposed_key *key;
	size_t slices, matches;
	bool is_exposed;
};

struct gpu {
	struct trace_map shares; /* by their keys */
	struct trace_list running_shares;
	size_t matches;
};

/* A slice that runs now. One on the host has no GPU and no share. */
struct running_slice {
	struct gpu_group *group;
	struct gpu *gpu;
	struct share *share;
	bool matches;
};

/* With this many matching slices, each slice has another one to cover it. */
enum { COVERS_ALL = 2 };

static void
update_share(struct gpu_exposure *exposure, struct share *share, size_t matches, int64_t time)
{
	bool is_only_match = matches == 1 && share->slices == 1 && share->matches == 1;
	bool is_exposed = share->slices > 0 && (matches == 0 || is_only_match);

	if (is_exposed == share->is_exposed)
		return;
	if (share->key->gpu_count == (is_exposed ? 0 : 1))
		exposure->will_change(exposure->context, share->key, time);
	share->key->gpu_count = share->key->gpu_count + is_exposed - share->is_exposed;
	share->is_exposed = is_exposed;
}

/* Call this when a matching slice has started or ended on the GPU or on its host. */
static void
update_gpu(
    struct gpu_exposure *exposure, const struct gpu_group *group, struct gpu *gpu, int64_t time)
{
	const struct trace_list *head = &gpu->running_shares;
	size_t matches = gpu->matches + group->host_matches;

	if (matches > COVERS_ALL)
		return;
	for (struct trace_list *link = head->after; link != head; link = link->after)
		update_share(exposure, (struct share *)link, matches, time);
}

/* The change is 1 at the start of the slice, and -1 at its end. */
static void
count_slice(
    struct gpu_exposure *exposure, const struct running_slice *slice, int change, int64_t time)
{
	struct gpu_group *group = slice->group;
	struct share *share = slice->share;
	struct gpu *gpu = slice->gpu;

	if (gpu == NULL) {
		group->host_matches += (size_t)change;
		for (struct trace_map_slot *slot = NULL; group->host_matches <= COVERS_ALL &&
		     (slot = trace_map_next(&group->gpus, slot)) != NULL;)
			update_gpu(exposure, group, slot->pointer, time);
		return;
	}
	if (share->slices == 0)
		trace_list_append(&gpu->running_shares, &share->link);
	share->slices += (size_t)change;
	if (slice->matches) {
		share->matches += (size_t)change;
		gpu->matches += (size_t)change;
		update_gpu(exposure, group, gpu, time);
	}
	update_share(exposure, share, gpu->matches + group->host_matches, time);
	if (share->slices == 0)
		trace_list_remove(&share->link);
}

static void
start_slice(struct gpu_exposure *exposure, struct running_slice slice, int64_t start, int64_t end)
{
	if (end <= start)
		return;

	struct running_slice *kept = TRACE_NEW(struct running_slice);

	*kept = slice;
	trace_heap_push(&exposure->running, (struct trace_heap_item){ end, 0, kept });
	count_slice(exposure, kept, 1, start);
}

void
trace_gpu_exposure_advance(struct gpu_exposure *exposure, int64_t time)
{
	while (exposure->running.count > 0 && exposure->running.items[0].time <= time) {
		int64_t end = exposure->running.items[0].time;
		struct running_slice *slice = trace_heap_pop(&exposure->running);

		count_slice(exposure, slice, -1, end);
		free(slice);
	}
}

void
trace_gpu_exposure_add_work(
    struct gpu_exposure *exposure, struct gpu_group *group, struct gpu_work work)
{
	struct trace_map_slot *slot = trace_map_put(&group->gpus, work.gpu);
	struct gpu *gpu = slot->pointer;

	if (gpu == NULL) {
		gpu = slot->pointer = TRACE_NEW(struct gpu);
		trace_list_init(&gpu->running_shares);
	}
	slot = trace_map_put(&gpu->shares, trace_hash_mix(0, (uintptr_t)work.key));

	struct share *share = slot->pointer;

	if (share == NULL) {
		share = slot->pointer = TRACE_NEW(struct share);
		share->key = work.key;
	}
	start_slice(exposure, (struct running_slice){ group, gpu, share, work.matches }, work.start,
	    work.end);
}

void
trace_gpu_exposure_add_host_match(
    struct gpu_exposure *exposure, struct gpu_group *group, int64_t start, int64_t end)
{
	start_slice(exposure, (struct running_slice){ .group = group }, start, end);
}

void
trace_gpu_group_free(struct gpu_group *group)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&group->gpus, slot)) != NULL;) {
		struct gpu *gpu = slot->pointer;

		for (struct trace_map_slot *share = NULL;
		     (share = trace_map_next(&gpu->shares, share)) != NULL;)
			free(share->pointer);
		trace_map_free(&gpu->shares);
		free(gpu);
	}
	trace_map_free(&group->gpus);
}

void
trace_gpu_exposure_free(struct gpu_exposure *exposure)
{
	for (size_t i = 0; i < exposure->running.count; i++)
		free(exposure->running.items[i].pointer);
	free(exposure->running.items);
}
