#include "analysis/critical/devices.h"

#include "model/merged_input.h"

enum {
	/* A launch returns, and a GPU starts work that is ready, within this time. */
	PROMPT_NS = 30000,
	/* CUDA blocks a launch when about 1024 earlier ones of its stream have yet to run. */
	FULL_QUEUE_LAUNCHES = 1000,
	/* Each wait for an event may lead to more of them. One search follows no more than this. */
	MAX_EVENT_WAITS = 256,
};

static uint32_t
queue_list_of(struct devices *devices, const struct trace_track *track)
{
	return trace_graph_track(
	    devices->graph, &devices->inputs, trace_hash_mix(0, trace_track_recording(track)));
}

static uint32_t
queue_of(struct devices *devices, const struct trace_track *track, uint64_t key)
{
	bool is_new = trace_map_find(&devices->queues, track->key) == NULL;
	uint32_t number = trace_graph_track(devices->graph, &devices->queues, track->key);

	if (is_new) {
		trace_graph_append(devices->graph, queue_list_of(devices, track), number);

		struct node *queue = trace_graph_change(devices->graph, number);

		queue->queue = key;
		queue->device = track->process_key;
	}
	return number;
}

/* A slow launch into a full queue waited for earlier work of that queue to end. */
static void
add_wait_if_full(struct graph *graph, const struct node *work)
{
	struct node launch = trace_graph_node(graph, work->other);

	if (launch.kind != NODE_SLICE ||
	    trace_subtract_clamped(launch.end, launch.start) < PROMPT_NS)
		return;

	struct node running =
	    trace_graph_node(graph, trace_graph_seek(graph, work->parent, launch.start));
	struct node queue = trace_graph_node(graph, work->parent);

	if (work->launch_count - running.launch_count < FULL_QUEUE_LAUNCHES)
		return;

	/* It comes late to the launch's list, which must stay in the order of starts. */
	int64_t start = launch.last_child != 0 ? trace_graph_node(graph, launch.last_child).start
					       : launch.start;

	trace_graph_append(graph, work->other,
	    trace_graph_add(graph,
		(struct node){ .kind = NODE_DEVICE_WAIT,
		    .start = start,
		    .end = launch.end,
		    .first_launch = running.number,
		    .number = work->number,
		    .queue = queue.queue,
		    .other = queue.parent }));
}

void
trace_devices_add_work(struct devices *devices, const struct trace_event *slice,
    const struct trace_waits *waits, uint32_t number)
{
	struct graph *graph = devices->graph;

	trace_graph_append(graph, queue_of(devices, slice->track, waits->queue), number);

	struct node work = trace_graph_node(graph, number);
	struct node before = trace_graph_node(graph, work.previous);
	/* All the kernels of a graph come from one launch, and take one place in the queue. */
	bool is_new_launch = work.previous == 0 || before.number != waits->launch;

	work.number = waits->launch;
	work.launch_count = before.launch_count + is_new_launch;
	*trace_graph_change(graph, number) = work;
	if (is_new_launch)
		add_wait_if_full(graph, &work);
}

/* A wait and the event that details it may come in either order, and share a node. */
void
trace_devices_add_wait(struct devices *devices, const struct trace_event *event,
    const struct trace_waits *waits, uint32_t call)
{
	struct graph *graph = devices->graph;
	uint32_t queues = queue_list_of(devices, event->track);
	uint32_t number = waits->call != 0 ? trace_graph_node_of(graph, waits->call)
					   : trace_graph_add(graph, (struct node){ 0 });
	struct node *wait = trace_graph_change(graph, number);

	if (wait->kind == NODE_ABSENT)
		*wait =
		    (struct node){ .kind = NODE_DEVICE_WAIT, .number = INT64_MAX, .other = queues };
	if (wait->kind != NODE_DEVICE_WAIT)
		return;
	wait->number = TRACE_MIN(wait->number, waits->last_launch);
	if (call == 0) {
		wait->queue = waits->awaited_queue;
	} else if (wait->parent == 0) {
		wait->start = event->ts;
		wait->end = trace_event_end(event);
		wait->first_launch = waits->first_launch;
		trace_graph_append(graph, call, number);
	}
}

void
trace_devices_add_event_wait(struct devices *devices, const struct trace_waits *waits)
{
	struct graph *graph = devices->graph;
	uint32_t list = trace_graph_track(graph, &devices->event_waits, waits->queue);

	trace_graph_append(graph, list,
	    trace_graph_add(graph,
		(struct node){ .kind = NODE_EVENT_WAIT,
		    .start = waits->launch,
		    .number = waits->last_launch,
		    .queue = waits->awaited_queue }));
}

/* Looks for the work that ended last by `now`. */
struct search {
	struct devices *devices;
	uint32_t queues; /* the node whose list holds them */
	int64_t now;
	uint32_t best;
	int64_t best_end; /* only work that ends later counts */
	unsigned event_waits;
};

/*
 * Looks at the work of one queue from the first launch to the last. Gives a launch before which the
 * queue's waits for events no longer matter, since work that came after them was looked at.
 */
static int64_t
search_queue(struct search *search, uint32_t queue, int64_t first, int64_t last)
{
	struct graph *graph = search->devices->graph;
	int64_t covered = first;
	struct node work;

	for (uint32_t at = trace_graph_seek(graph, queue, search->now); at != 0;
	     at = work.previous) {
		work = trace_graph_node(graph, at);
		if (work.latest_end <= search->best_end)
			return TRACE_MAX(covered, work.number);
		if (work.number < first || work.number > last)
			continue;
		covered = TRACE_MAX(covered, work.number);
		if (work.end > search->best_end && work.end <= search->now &&
		    work.start < search->now) {
			search->best = at;
			search->best_end = work.end;
		}
	}
	return covered;
}

static void search_event_waits(struct search *search, uint64_t key, int64_t first, int64_t last);

/* The key is that of a queue or of a device, or 0 for all queues. */
static void
search_queues(struct search *search, uint64_t key, int64_t first, int64_t last)
{
	struct graph *graph = search->devices->graph;
	int64_t covered = first;
	struct node queue;

	for (uint32_t at = trace_graph_node(graph, search->queues).last_child; at != 0;
	     at = queue.previous) {
		queue = trace_graph_node(graph, at);
		if (key == 0 || key == queue.queue || key == queue.device)
			covered = TRACE_MAX(covered, search_queue(search, at, first, last));
	}
	search_event_waits(search, key, covered, last);
}

/* Looks at the work that a queue was told to wait for between two launches. */
static void
search_event_waits(struct search *search, uint64_t key, int64_t first, int64_t last)
{
	struct graph *graph = search->devices->graph;
	const struct trace_map_slot *list = trace_map_find(&search->devices->event_waits, key);
	struct node wait;

	for (uint32_t at = list != NULL ? trace_graph_seek(graph, (uint32_t)list->number, last) : 0;
	     at != 0 && (wait = trace_graph_node(graph, at)).start > first &&
	     search->event_waits++ < MAX_EVENT_WAITS;
	     at = wait.previous)
		search_queues(search, wait.queue, INT64_MIN, wait.number);
}

uint32_t
trace_work_awaited_by(struct devices *devices, const struct node *wait, int64_t floor, int64_t now)
{
	struct search search = { devices, wait->other, now, .best_end = floor };

	search_queues(&search, wait->queue, wait->first_launch, wait->number);
	return search.best;
}

uint32_t
trace_work_blocker(struct devices *devices, const struct node *work, int64_t now)
{
	struct node queue = trace_graph_node(devices->graph, work->parent);
	struct node before = trace_graph_node(devices->graph, work->previous);
	struct search search = { devices, queue.parent, now, work->other,
		trace_graph_node(devices->graph, work->other).end, 0 };

	if (work->previous != 0 && before.end > search.best_end && before.start < now) {
		search.best = work->previous;
		search.best_end = before.end;
	}
	search_event_waits(
	    &search, queue.queue, work->previous != 0 ? before.number : INT64_MIN, work->number);

	/*
	 * PyTorch records waits for events only on request. But work that starts late, and promptly
	 * after an earlier launch's work on the same GPU has ended, was waiting for that.
	 */
	int64_t recently = trace_subtract_clamped(now, PROMPT_NS);

	if (search.best_end < recently) {
		search.best_end = recently;
		search_queues(&search, queue.device, INT64_MIN, work->number);
	}
	return search.best;
}

void
trace_devices_free(struct devices *devices)
{
	trace_map_free(&devices->inputs);
	trace_map_free(&devices->queues);
	trace_map_free(&devices->event_waits);
}
