/* The lines of the function_graph tracer. */
#ifndef TRACE_IMPORT_FTRACE_GRAPH_LINE_H
#define TRACE_IMPORT_FTRACE_GRAPH_LINE_H

#include "import/ftrace/line.h"

enum trace_graph_kind {
	TRACE_GRAPH_ENTRY,
	TRACE_GRAPH_LEAF,
	TRACE_GRAPH_EXIT,
	TRACE_GRAPH_COMMENT,
	TRACE_GRAPH_SWITCH,
	TRACE_GRAPH_DECORATION
};

/* Its strings lie in the text that was parsed. Most columns are options of the tracer. */
struct trace_graph_line {
	enum trace_graph_kind kind;
	int32_t cpu;           /* -1 if not shown */
	int32_t tid, prev_tid; /* -1 if not shown; prev_tid is a switch's alone */
	struct trace_str comm, prev_comm;
	int64_t ts, dur; /* TRACE_NONE if not shown */
	uint32_t indent;
	struct trace_str name; /* of a function, or the text of a comment; absent on most exits */
};

/* Reads a whole line as the kernel writes it. */
bool trace_graph_parse_line(struct trace_str text, struct trace_graph_line *line);

/* Reads a funcgraph_entry or funcgraph_exit event of trace-cmd report. */
bool trace_graph_parse_event(const struct trace_ftrace_line *, struct trace_graph_line *line);

#endif
