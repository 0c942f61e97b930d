/* Makes the graph of linked events, which come in the order of their starts. */
#ifndef TRACE_ANALYSIS_CRITICAL_BUILDER_H
#define TRACE_ANALYSIS_CRITICAL_BUILDER_H

#include "analysis/critical/devices.h"

/* Set the first four members; the rest start as zeros. */
struct graph_builder {
	struct graph *graph;
	struct devices *devices;
	const char *glob;
	trace_wait_reader *read_waits;

	struct trace_map threads;       /* by their keys */
	struct trace_map tids;          /* the list of each tid's owners, by input and tid */
	struct trace_map last_on_track; /* a track's node to that of its latest slice */
	struct trace_map main_threads;  /* by process */
	bool has_orphans;
	/* The waits that start at the latest time. A slice that starts then too may yet come. */
	TRACE_ARRAY(struct node) held_waits;
};

/*
 * Gives the node of a nested slice, or 0 for any other event. A target's `other` is where its walk
 * starts.
 */
uint32_t trace_graph_build(struct graph_builder *builder, const struct trace_event *event);

/* Call this after the last event. It finds a place for each slice whose parent never came. */
void trace_graph_finish(struct graph_builder *builder);

void trace_graph_builder_free(struct graph_builder *builder);

#endif
