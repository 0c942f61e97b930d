#include "analysis/callgraph/renaming.h"

enum { NODES_BYTES = 32 << 20 };

int
trace_renaming_descend(struct trace_renaming *renaming, struct trace_tree *tree,
    const struct trace_event *slice, struct trace_str name, uint32_t *node,
    struct trace_diagnostics *diag)
{
	const struct trace_ancestry *ancestor = slice->ancestry->parent;
	int found = 0;

	if (renaming->nodes == NULL)
		renaming->nodes = trace_spill_map_new(sizeof(*node), NODES_BYTES, diag);
	for (const struct trace_stack *frame = slice->stack->parent;
	     frame != NULL && ancestor != NULL;
	     frame = frame->parent, ancestor = ancestor->parent) {
		if ((found = trace_spill_map_get(
			 renaming->nodes, (uint64_t)ancestor->slice_id, node)) != 0)
			break;
		*TRACE_PUSH(renaming->removed) = frame;
	}
	if (found < 0)
		return -1;
	while (renaming->removed.count > 0) {
		const struct trace_label *label =
		    renaming->removed.items[--renaming->removed.count]->label;

		*node = trace_tree_child(
		    tree, *node, trace_tree_intern(tree, trace_text_str(label->name)));
	}
	*node = trace_tree_child(tree, *node, trace_tree_intern(tree, name));
	return trace_spill_map_put(renaming->nodes, (uint64_t)slice->ancestry->slice_id, node);
}

void
trace_renaming_free(struct trace_renaming *renaming)
{
	trace_spill_map_free(renaming->nodes);
	free((void *)renaming->removed.items);
}
