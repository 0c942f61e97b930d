/* For each key, the time in which any of its slices runs. */
#ifndef TRACE_ANALYSIS_STAT_BUSY_H
#define TRACE_ANALYSIS_STAT_BUSY_H

#include "analysis/stat/stats.h"
#include "base/heap.h"
#include "stream/stage.h"

/* A union of slices that come in the order of their starts. */
struct trace_cover {
	int64_t length, end;
	bool has_begun;
};

struct trace_busy_row {
	struct trace_key key;
	struct trace_cover busy;
	int64_t first;
	int64_t overlap; /* of the busy time, what the slices that match cover */

	bool is_running;
	const struct trace_cover *others; /* those slices */
	int64_t others_at_start;
};

struct trace_busy {
	struct trace_keys keys; /* with the rows */
	int64_t first, last;    /* of the trace */
	bool has_match;

	enum trace_type type;
	const char *glob;
	bool is_by_thread, is_by_input;
	struct trace_map covers;   /* of the slices that match, by input */
	struct trace_heap running; /* rows, by a time that their busy stretch reaches */
};

/*
 * Borrows what opts point to, and the glob, which may be NULL. Where a key cannot span inputs,
 * only slices of its own input cover it. NULL after trace_fail().
 */
struct trace_busy *trace_busy_new(const struct trace_stats_opts *opts, const char *glob,
    bool same_host, struct trace_diagnostics *);
void trace_busy_free(struct trace_busy *busy); /* accepts NULL */

/* Borrows busy. It must follow the slicer, whose slices it has sorted by their starts. */
struct trace_stage *trace_busy_sink(struct trace_busy *busy);

#endif
