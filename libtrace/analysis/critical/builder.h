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

	struct trace_map tracks;        /* by their keys, and threads by input and tid too */
	struct trace_map last_on_track; /* a track's node to that of its latest slice */
	struct trace_map main_threads;  /* by process */
	bool has_orphans;
};

/*
 * Gives the node of a nested slice, or 0 for any other event. A target's `other` is where its walk
 * starts.
 */
uint32_t trace_graph_build(struct graph_builder *builder, const struct trace_event *event);

/*
 * Call this after the last event. A slice whose parent never came goes under its nearest ancestor
 * that did, or becomes a root.
 */
void trace_graph_adopt_orphans(struct graph_builder *builder);

void trace_graph_builder_free(struct graph_builder *builder);

#endif
