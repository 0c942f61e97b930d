/* A call tree on its way between stages: as node events, or whole within one process. */
#ifndef TRACE_STREAM_TREE_EVENTS_H
#define TRACE_STREAM_TREE_EVENTS_H

#include "model/tree.h"
#include "stream/stage.h"

/* Settles the tree and passes it on from stage: whole to a collector, else as node events. */
int trace_tree_pass(struct trace_tree *tree, struct trace_stage *stage);

void trace_tree_add_node(struct trace_tree *tree, const struct trace_event *node);

/*
 * The first member of every stage that needs TRACE_NEED_TREE. It is pushed no batches: the stage
 * before it, as it finishes, moves a tree into this empty one.
 */
struct trace_tree_collector {
	struct trace_stage stage;
	struct trace_tree *tree;
};

/* A sink that does nothing more. It borrows tree. */
struct trace_stage *trace_tree_collector_new(struct trace_tree *tree);

#endif
