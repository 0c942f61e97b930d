/* The latency report: whole call trees grouped by their shape, with times for each step. */
#ifndef TRACE_ANALYSIS_STAT_PATHS_H
#define TRACE_ANALYSIS_STAT_PATHS_H

#include "analysis/naming/naming.h"
#include "analysis/stat/distribution.h"
#include "stream/stage.h"

enum { TRACE_MAX_PATH_STEPS = 10000 };

/* In the order of the columns. An instant starts and ends at its time. */
enum trace_lap {
	TRACE_LAP_FROM_IMPORTANT, /* the end of the last important step, else as FROM_ROOT */
	TRACE_LAP_FROM_ROOT,      /* from the root's start to its own */
	TRACE_LAP_FROM_PARENT,
	TRACE_LAP_DURATION,
	TRACE_LAP_TO_PARENT, /* from its end to the parent's */
	TRACE_LAP_TO_ROOT,
	TRACE_LAP_TO_IMPORTANT, /* the start of the next important step; else as TO_ROOT */
	TRACE_LAPS
};

struct trace_step {
	const struct trace_label *label;
	uint32_t level; /* 0 for the root */
	bool is_important;
	struct trace_distribution laps[TRACE_LAPS]; /* empty where one does not apply */
};

struct trace_path {
	int64_t count, first_start;
	uint64_t shape;
	size_t step_count;
	struct trace_step steps[]; /* in the order of their starts */
};

struct trace_paths {
	TRACE_ARRAY(struct trace_path *) list; /* at the end, the commonest first */
	int64_t trees;                         /* in all of them */
	int64_t unfinished_trees, oversized_trees;
	struct trace_path_finder *finder;
};

/* Borrows what naming points to. NULL, after trace_fail(), for an unknown field. */
struct trace_paths *trace_paths_new(
    const struct trace_naming_opts *naming, struct trace_diagnostics *);
void trace_paths_free(struct trace_paths *paths); /* accepts NULL */

/* Borrows paths. A root is a slice that lies in no other, whatever depth a filter left it. */
struct trace_stage *trace_paths_sink(struct trace_paths *paths);

#endif
