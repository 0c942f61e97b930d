/* Makes events of ftrace's lines. */
#ifndef TRACE_IMPORT_FTRACE_EVENTS_H
#define TRACE_IMPORT_FTRACE_EVENTS_H

#include "import/ftrace/graph.h"
#include "import/ftrace/revise.h"

/* What was made of an event's name and payload. */
struct trace_ftrace_instant {
	uint64_t hash;
	const struct trace_label *label;
	const struct trace_text *args;
};

/*
 * What a chunk's events leave for the commit, which runs in the order of the input. All zeros is
 * empty.
 */
struct trace_ftrace_events {
	/* Interrupts and idle states repeat word for word. Zero these for each new batch. */
	struct trace_ftrace_instant recent[256];
	struct trace_mentions mentions;
	struct trace_graph_records records;
	struct trace_doubts doubts;
	bool ends_in_text; /* the last was free text, which may run over several lines */
};

/* False if the event is of a known kind and its payload cannot be read. */
bool trace_ftrace_add_event(
    struct trace_ftrace_events *, const struct trace_ftrace_line *, struct trace_builder *);

/* For a line of function_graph, whose comments may be events too. */
void trace_ftrace_add_graph_line(
    struct trace_ftrace_events *, const struct trace_graph_line *, struct trace_builder *);

#endif
