/* How the own weights of a call tree's nodes divide among source lines, where samples have any. */
#ifndef TRACE_MODEL_TREE_LINES_H
#define TRACE_MODEL_TREE_LINES_H

#include "base/map.h"
#include "model/event.h"

struct trace_node_line {
	uint32_t node, line;
	const struct trace_text *file;
	int64_t cost, count;
};

/* All zeros is empty. */
struct trace_tree_lines {
	struct trace_node_line *items;
	size_t count, capacity;
	struct trace_map numbers, files; /* items from 1; texts */
};

/* Adds to the weights of a node's line. Copies file into arena, the tree's. */
void trace_tree_lines_add(struct trace_tree_lines *, struct trace_arena *arena,
    struct trace_str file, struct trace_node_line added);

/* Adds the lines of another tree, whose nodes are nodes[i] here. */
void trace_tree_lines_copy(struct trace_tree_lines *, struct trace_arena *arena,
    const struct trace_tree_lines *other, const uint32_t *nodes);

/*
 * Renumbers node i as places[i], or drops its lines if that is 0. Then sorts by node, file and
 * line. Add nothing afterwards.
 */
void trace_tree_lines_renumber(struct trace_tree_lines *lines, const uint32_t *places);

/* Writes the args of a node event, {"lines": [[FILE, LINE, COST, COUNT], ...]}. */
void trace_tree_lines_put(
    struct trace_buf *args, const struct trace_node_line *items, size_t count);

/* Adds what such args hold to a node. */
void trace_tree_lines_read(
    struct trace_tree_lines *, struct trace_arena *arena, uint32_t node, struct trace_str args);

void trace_tree_lines_free(struct trace_tree_lines *lines);

#endif
