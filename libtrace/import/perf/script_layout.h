/* What the start of `perf script` text shows of all its lines. */
#ifndef TRACE_IMPORT_PERF_SCRIPT_LAYOUT_H
#define TRACE_IMPORT_PERF_SCRIPT_LAYOUT_H

#include "import/perf/script_frame.h"
#include "import/perf/script_line.h"

struct trace_perf_script_layout {
	bool is_perf;
	enum trace_perf_anchor anchor; /* that every header has */
	uint64_t first_sample;         /* its offset: what precedes it is someone's log */
	struct trace_perf_coverage coverage;
};

struct trace_perf_script_layout trace_perf_script_layout_of(struct trace_str head);

/* A frame of a call chain, whose tab may have become spaces or been lost. */
bool trace_perf_parse_chain_line(struct trace_str line, struct trace_perf_frame *frame);

bool trace_perf_is_comment(struct trace_str line);

#endif
