/* For each key, the time in which any of its slices runs, and how much of it others cover. */
#ifndef TRACE_ANALYSIS_STAT_BUSY_H
#define TRACE_ANALYSIS_STAT_BUSY_H

#include "analysis/stat/stats.h"
#include "stream/stage.h"

/* A key; or in a series, a key in one period. */
struct trace_busy_row {
	struct trace_key key;
	int64_t busy;
	int64_t overlap; /* of the busy time, what other slices that match cover */
	bool has_slices;
	int64_t first, last;  /* the start of its first slice, and the end of its last */
	double slice_time;    /* the summed durations of its slices */
	int64_t whole_slices; /* how many more fill the whole period than filled the one before */
	struct trace_busy_key *state;
};

struct trace_busy {
	struct trace_keys keys; /* with the rows */
	struct trace_series series;
	enum trace_type type;
	const char *glob; /* of the slices that cover; NULL if overlap was not asked for */
	bool has_match;

	struct trace_busy_sweep *sweep;
};

/*
 * Borrows what opts point to, and overlap: "GLOB" for a name, "FIELD=GLOB" or NULL. Where a key
 * has one input or one rank, only slices of that one cover it. NULL after trace_fail().
 */
struct trace_busy *trace_busy_new(const struct trace_stats_opts *opts, const char *overlap,
    bool same_host, struct trace_diagnostics *);
void trace_busy_free(struct trace_busy *busy); /* accepts NULL */

/* Borrows busy. It must follow the slicer, whose slices it has sorted by their starts. */
struct trace_stage *trace_busy_sink(struct trace_busy *busy);

/* The length of the trace or window; in a series, of the part of it in the row's period. */
int64_t trace_busy_length(const struct trace_busy *busy, const struct trace_busy_row *row);

#endif
