#include "analysis/critical/graph.h"

enum { MAX_RUN_NODES = 4 * TRACE_PAGE_RECORDS };

void
trace_graph_open(struct graph *graph, size_t max_bytes, struct trace_diagnostics *diag)
{
	graph->count = 0;
	trace_paged_array_init(&graph->nodes, sizeof(struct node), max_bytes / 4 * 3, diag);
	trace_id_map_init(&graph->by_id, max_bytes / 5, diag);
	trace_id_map_init(&graph->awaited, max_bytes / 20, diag);
}

void
trace_graph_close(struct graph *graph)
{
	free(graph->runs.items);
	trace_paged_array_free(&graph->nodes);
	trace_id_map_free(&graph->by_id);
	trace_id_map_free(&graph->awaited);
}

/* An input's runs start short, since there may be a great many small inputs. */
uint32_t
trace_graph_add(struct graph *graph, struct node node)
{
	while (graph->runs.count <= graph->input)
		*TRACE_PUSH(graph->runs) = (struct node_run){ 0 };

	struct node_run *run = &graph->runs.items[graph->input];

	if (run->last_used == run->last) {
		uint32_t length = TRACE_MIN(2 * run->length + 1, MAX_RUN_NODES);

		if (graph->count > UINT32_MAX - length) {
			graph->nodes.has_failed = true;
			trace_fail(graph->nodes.diag,
			    "there are more slices, links and waits than the limit of %u",
			    UINT32_MAX);
			return graph->count;
		}
		*run = (struct node_run){ graph->count, graph->count + length, length };
		graph->count = run->last;
	}
	*trace_graph_change(graph, ++run->last_used) = node;
	return run->last_used;
}

void
trace_graph_end_runs(struct graph *graph)
{
	graph->runs.count = graph->input = 0;
}

uint32_t
trace_graph_find(struct graph *graph, uint64_t id)
{
	return id != 0 ? trace_id_map_get(&graph->by_id, id) : 0;
}

uint32_t
trace_graph_node_of(struct graph *graph, uint64_t id)
{
	uint32_t node = trace_graph_find(graph, id);

	if (node == 0) {
		node = trace_graph_add(graph, (struct node){ .kind = NODE_ABSENT });
		trace_id_map_put(&graph->by_id, id, node);
		trace_id_map_put(&graph->awaited, id, node);
	}
	return node;
}

/* Looking a new id up among all the others would be slow. A repeated id names its latest slice. */
uint32_t
trace_graph_claim(struct graph *graph, uint64_t id)
{
	uint32_t node = trace_id_map_get(&graph->awaited, id);

	if (node == 0 || trace_graph_node(graph, node).kind != NODE_ABSENT) {
		node = trace_graph_add(graph, (struct node){ .kind = NODE_ABSENT });
		trace_id_map_put(&graph->by_id, id, node);
	}
	return node;
}

uint32_t
trace_graph_track(struct graph *graph, struct trace_map *map, uint64_t key)
{
	struct trace_map_slot *slot = trace_map_put(map, key);

	if (slot->number == 0)
		slot->number =
		    trace_graph_add(graph, (struct node){ .kind = NODE_TRACK, .start = INT64_MIN });
	return (uint32_t)slot->number;
}

/* The jumps are laid out as those of an ancestry are; see model/ancestry.h. */
void
trace_graph_append(struct graph *graph, uint32_t parent, uint32_t child)
{
	struct node *above = trace_graph_change(graph, parent);
	uint32_t previous = above->last_child, jump = previous, index = 0;
	int64_t latest_end = INT64_MIN;

	above->last_child = child;
	if (previous != 0) {
		struct node before = trace_graph_node(graph, previous);
		struct node farther = trace_graph_node(graph, before.jump);

		index = before.index + 1;
		latest_end = before.latest_end;
		if (farther.jump != 0 &&
		    before.index - farther.index ==
			farther.index - trace_graph_node(graph, farther.jump).index)
			jump = farther.jump;
	}

	struct node *node = trace_graph_change(graph, child);

	node->parent = parent;
	node->previous = previous;
	node->jump = jump;
	node->index = index;
	node->latest_end = TRACE_MAX(latest_end, node->end);
}

uint32_t
trace_graph_seek(struct graph *graph, uint32_t parent, int64_t time)
{
	uint32_t at = trace_graph_node(graph, parent).last_child;

	for (struct node node; at != 0 && (node = trace_graph_node(graph, at)).start > time;)
		at = node.jump != 0 && trace_graph_node(graph, node.jump).start > time
		    ? node.jump
		    : node.previous;
	return at;
}

uint32_t
trace_graph_tid_owner(struct graph *graph, uint32_t tid, int64_t time)
{
	uint32_t owner = trace_graph_seek(graph, tid, time);

	return owner != 0 ? trace_graph_node(graph, owner).other : tid;
}
