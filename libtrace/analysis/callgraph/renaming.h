/* Finds the tree node of a slice when it or its ancestors are renamed. Parents come first. */
#ifndef TRACE_ANALYSIS_CALLGRAPH_RENAMING_H
#define TRACE_ANALYSIS_CALLGRAPH_RENAMING_H

#include "base/spill_map.h"
#include "model/tree.h"

/* All zeros is ready. Use it with one tree. */
struct trace_renaming {
	struct trace_spill_map *nodes; /* by slice id */
	TRACE_ARRAY(const struct trace_stack *) removed;
};

/*
 * Changes *node from the root of the slice's stack to the slice's own node. An ancestor that a
 * filter removed keeps the name that the stack gives it. 0, or -1 after trace_fail().
 */
int trace_renaming_descend(struct trace_renaming *, struct trace_tree *,
    const struct trace_event *slice, struct trace_str name, uint32_t *node,
    struct trace_diagnostics *diag);

void trace_renaming_free(struct trace_renaming *renaming);

#endif
