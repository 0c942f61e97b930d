/*
 * Lays function_graph's calls out in time. Their durations are exact, but their times are whole
 * microseconds or absent, and their tasks may be shown only at switches. So each call is put as
 * early as its time, the calls before it and the calls within it allow.
 *
 * Under tracing_thresh the kernel writes only the exits of slow calls, callees first. Such an exit
 * makes a whole slice, which is laid around the more deeply indented calls just before it.
 */
#ifndef TRACE_IMPORT_FTRACE_GRAPH_H
#define TRACE_IMPORT_FTRACE_GRAPH_H

#include "import/common/chunks.h"
#include "import/ftrace/graph_line.h"
#include "import/ftrace/threads.h"

/* A line, as its chunk keeps it. */
struct trace_graph_record {
	enum trace_graph_kind kind;
	int32_t cpu, tid, prev_tid;
	uint32_t indent;
	int64_t ts, dur;
	const struct trace_label *label; /* NULL for an exit that names no function */
	const struct trace_text *args;   /* of a comment */
	struct trace_graph_task *task;   /* set by the layout */
};

struct trace_graph_records {
	struct trace_graph_record *items;
	size_t count, capacity;
};

/* All zeros is ready for use. */
struct trace_graph {
	struct trace_map by_tid, by_cpu;
	TRACE_ARRAY(struct trace_graph_task *) tasks;
	uint64_t chunk_number; /* counts the chunks */
	bool hides_cpus;       /* its calls show no CPU, though its switches do */
};

/* Gives the record, which lasts until the next is added; NULL for a line that needs none. */
struct trace_graph_record *trace_graph_add_record(struct trace_graph_records *,
    const struct trace_graph_line *, struct trace_mentions *, struct trace_builder *);

/* Adds the events of the next chunk's records to that chunk, counts its repairs, and empties
 * records.
 */
void trace_graph_lay_out(struct trace_graph *, struct trace_graph_records *records,
    const struct trace_ftrace_threads *, struct trace_chunk *);

void trace_graph_free(struct trace_graph *graph);

#endif
