/*
 * The slices are held while the graph is built and walked. Meanwhile the `self` of each
 * holds the number of its node.
 */
#include "analysis/critical/critical.h"

#include "analysis/critical/builder.h"
#include "analysis/critical/walk.h"
#include "base/limits.h"
#include "model/ancestry.h"
#include "model/notes.h"
#include "stream/compact.h"
#include "stream/spill/external_sort.h"

/* Shares of the memory allowed. The graph has half. */
enum { HELD_SHARE = 4 };

struct critical {
	struct trace_stage stage;
	struct graph graph;
	struct devices devices;
	struct graph_builder builder;
	struct trace_event start; /* of the trace. It must leave first, so it is not in the sort. */
	struct trace_external_sort *held;
	/*
	 * A [queued] slice is made when its parent leaves, but ends earlier. So if there are any,
	 * the path goes through a second sort. This stage adds to that.
	 */
	struct trace_stage sorting;
	struct trace_external_sort *path;
	struct trace_stage
	    output; /* only its `next` is used: the sorting or the stage that follows */
	struct trace_compactor compactor;
	struct trace_buf scratch;
};

static bool
has_failed(const struct critical *critical)
{
	return trace_graph_has_failed(&critical->graph);
}

static int
build(struct trace_stage *stage, struct trace_batch *batch)
{
	struct critical *critical = (struct critical *)stage;
	size_t kept = 0;

	for (size_t i = 0; i < batch->count && !has_failed(critical); i++) {
		struct trace_event *event = &batch->events[i];

		trace_slice_prefetch(batch->events, i, batch->count);
		if (event->type == TRACE_TYPE_NODE || event->type == TRACE_TYPE_ROW) {
			trace_batch_free(batch);
			return trace_fail(stage->diag,
			    "call trees and statistics have no critical path; give the trace itself");
		}
		if (trace_event_is_control(event, TRACE_CONTROL_START)) {
			critical->start = *event;
			continue;
		}
		if (trace_type_has_time(event->type) ||
		    trace_event_is_control(event, TRACE_CONTROL_ARRIVAL)) {
			event->self = trace_graph_build(&critical->builder, event);
			if (event->self == 0 || event->type != TRACE_TYPE_SLICE)
				continue;
		}
		batch->events[kept++] = *event;
	}
	batch->count = kept;
	if (!has_failed(critical))
		return trace_external_sort_add(critical->held, batch);
	trace_batch_free(batch);
	return -1;
}

/* It hangs under the slice that waited, and belongs to the same step. */
static void
add_queued(struct trace_batch *out, const struct trace_event *slice, const struct node *period,
    uint32_t number, struct trace_buf *scratch)
{
	struct trace_notes notes = trace_no_notes();
	struct trace_event *queued = trace_batch_add(out, trace_blank_event());
	int64_t id = trace_id_of_hash(trace_hash_mix((uint64_t)trace_slice_id(slice), number));

	queued->type = TRACE_TYPE_SLICE;
	queued->flags = TRACE_FLAG_LINKED | TRACE_FLAG_FILTERED;
	queued->ts = period->start;
	trace_event_end_at(queued, period->end);
	queued->self = queued->dur;
	queued->track = slice->track;
	queued->label = trace_label_new(out->arena,
	    &(struct trace_label){ .name = trace_text_new(out->arena, TRACE_STR("[queued]")) });
	queued->stack = trace_stack_new(out->arena, slice->stack, queued->label);
	queued->ancestry = trace_ancestry_new(out->arena, slice->ancestry, id);
	queued->depth = TRACE_MIN(slice->depth, INT32_MAX - 2) + 1;
	notes.values[TRACE_NOTE_STEP] = trace_event_note(slice, TRACE_NOTE_STEP);
	trace_event_add_notes(queued, &notes, out->arena, scratch);
}

/* A slice on a path belongs in call trees even if it is async, so each is flagged as linked. */
static int
keep_path(struct trace_stage *stage, struct trace_batch *batch)
{
	struct critical *critical = (struct critical *)stage;
	struct trace_batch *out = trace_batch_copy(batch, 0, 0);
	size_t count = batch->count;

	for (struct trace_event *event = batch->events; event < batch->events + count; event++) {
		if (event->type != TRACE_TYPE_SLICE) {
			trace_batch_add(out, event);
			continue;
		}

		struct node node = trace_graph_node(&critical->graph, (uint32_t)event->self),
			    period;

		if (!node.is_on_path)
			continue;
		event->self = node.owned_ns;
		event->flags |= trace_slice_is_call(event) ? 0 : TRACE_FLAG_LINKED;
		trace_batch_add(out, event);
		for (uint32_t at = node.last_queued; at != 0; at = period.previous) {
			period = trace_graph_node(&critical->graph, at);
			add_queued(out, event, &period, at, &critical->scratch);
		}
	}
	trace_batch_free(batch);
	if (!has_failed(critical))
		return trace_compact(&critical->compactor, &critical->output, out, count);
	trace_batch_free(out);
	return -1;
}

static int
add_to_path(struct trace_stage *sorting, struct trace_batch *batch)
{
	struct critical *critical = (void *)((char *)sorting - offsetof(struct critical, sorting));

	return trace_external_sort_add(critical->path, batch);
}

static int
pass_start(struct critical *critical)
{
	if (critical->start.type != TRACE_TYPE_CONTROL)
		return 0;

	struct trace_batch *batch = trace_batch_new(1);
	struct trace_event *start =
	    trace_batch_add_control(batch, TRACE_CONTROL_START, critical->start.ts);

	start->self = critical->start.self;
	start->origin = critical->start.origin;
	batch->order = TRACE_SLICED;
	return trace_stage_pass(&critical->stage, batch);
}

static int
write_paths(struct critical *critical, bool has_queued)
{
	struct trace_stage *stage = &critical->stage;

	stage->push = keep_path;
	critical->output.next = has_queued ? &critical->sorting : stage->next;
	if (pass_start(critical) < 0 ||
	    trace_external_sort_replay(
		critical->held, stage, has_queued ? TRACE_UNORDERED : TRACE_SLICED) < 0 ||
	    trace_compactor_flush(&critical->compactor, &critical->output) < 0)
		return -1;
	return trace_external_sort_replay(critical->path, stage->next, TRACE_SLICED);
}

/*
 * Nodes before this one have been decided. A parent has a later number if it is in another input,
 * or if its clock was off.
 */
static bool
lies_in_target(struct graph *graph, uint32_t number)
{
	uint32_t at = trace_graph_node(graph, number).parent;
	struct node above = trace_graph_node(graph, at);

	for (int steps = 0; at > number && !above.is_target && steps < TRACE_MAX_DEPTH; steps++)
		above = trace_graph_node(graph, at = above.parent);
	return above.is_target || (above.kind == NODE_SLICE && above.is_in_target);
}

static int
finish(struct trace_stage *stage)
{
	struct critical *critical = (struct critical *)stage;
	trace_graph_finish(&critical->builder);

	uint32_t node_count = critical->graph.count; /* the walks add only queued periods */
	bool has_target = false;

	for (uint32_t number = 1; number - 1 < node_count && !has_failed(critical); number++) {
		struct node node = trace_graph_node(&critical->graph, number);

		if (critical->builder.glob != NULL && node.kind == NODE_SLICE &&
		    lies_in_target(&critical->graph, number)) {
			trace_graph_change(&critical->graph, number)->is_in_target = true;
			continue;
		}
		if (!node.is_target)
			continue;
		has_target = true;
		trace_diagnostics_count(stage->diag, TRACE_COUNT_CYCLES,
		    trace_walk_path(&critical->graph, &critical->devices, number,
			node.kind == NODE_SLICE && node.other != 0 ? node.other : number));
	}
	if (!has_target && critical->builder.glob != NULL)
		trace_note(stage->diag, "no slice is called %s", critical->builder.glob);
	else if (!has_target)
		trace_note(stage->diag, "the input has no slices, and so no critical path");
	return has_failed(critical) ? -1
				    : write_paths(critical, critical->graph.count > node_count);
}

static void
free_critical(struct trace_stage *stage)
{
	struct critical *critical = (struct critical *)stage;

	trace_graph_close(&critical->graph);
	trace_devices_free(&critical->devices);
	trace_graph_builder_free(&critical->builder);
	trace_external_sort_free(critical->held);
	trace_external_sort_free(critical->path);
	trace_compactor_free(&critical->compactor);
	trace_buf_free(&critical->scratch);
	free(critical);
}

struct trace_stage *
trace_critical_new(const char *glob, trace_wait_reader *read_waits, size_t max_bytes,
    struct trace_diagnostics *diag)
{
	struct critical *critical = TRACE_NEW(struct critical);

	critical->stage = (struct trace_stage){ .push = build,
		.finish = finish,
		.free = free_critical,
		.needs = TRACE_NEED_PARENTS_FIRST,
		.gives = TRACE_NEED_SLICED };
	trace_graph_open(&critical->graph, max_bytes / 2, diag);
	critical->devices.graph = &critical->graph;
	critical->builder = (struct graph_builder){ .graph = &critical->graph,
		.devices = &critical->devices,
		.glob = glob,
		.read_waits = read_waits };
	critical->held = trace_external_sort_new(trace_order_by_end, max_bytes / HELD_SHARE, diag);
	critical->path = trace_external_sort_new(trace_order_by_end, max_bytes / HELD_SHARE, diag);
	critical->sorting.push = add_to_path;
	return &critical->stage;
}
