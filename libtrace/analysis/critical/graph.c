#include "analysis/critical/graph.h"

uint32_t
trace_graph_add(struct graph *graph, struct node node)
{
	if (graph->count == UINT32_MAX) {
		graph->nodes.has_failed = true;
		trace_fail(graph->nodes.diag,
		    "there are more slices, links and waits than the limit of %u", UINT32_MAX);
		return graph->count;
	}
	*trace_graph_change(graph, ++graph->count) = node;
	return graph->count;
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
