/* Frames that name their callers by id, in any order: "stackFrames", or a V8 profile's nodes. */
#ifndef TRACE_IMPORT_CHROME_FRAME_TABLE_H
#define TRACE_IMPORT_CHROME_FRAME_TABLE_H

#include "model/samples.h"

struct chrome_hits {
	struct trace_str id;
	int64_t count;
};

/* All zeros is empty. The texts that it is given must outlive it. */
struct chrome_frame_table {
	struct trace_frames frames; /* its shortcuts lead from an event and an id to a stack */
	struct trace_map entries;   /* by id */
	TRACE_ARRAY(struct chrome_frame *) unresolved;
	TRACE_ARRAY(struct chrome_hits) hits; /* of the V8 nodes that have any */
	uint64_t lookups;
	uint64_t undefined; /* how many such frames the lookups have met */
};

/* From the value of "stackFrames". */
void trace_chrome_add_stack_frames(struct chrome_frame_table *table, struct trace_str object);

/* From an array of nodes, which list either their parent or their children. */
void trace_chrome_add_v8_nodes(struct chrome_frame_table *table, struct trace_str array);

/* From the older form, in which each node holds its children. */
void trace_chrome_add_v8_tree(struct chrome_frame_table *table, struct trace_str root);

/*
 * The stack that ends in the frame with that id, with event for its category;
 * NULL if it is too deep. A frame that is not defined, or is its own caller, is an "[unknown]"
 * root.
 */
const struct trace_stack *trace_chrome_find_stack(
    struct chrome_frame_table *table, struct trace_str id, struct trace_str event);

void trace_chrome_frame_table_free(struct chrome_frame_table *table); /* leaves it usable */

#endif
