/*
 * The rows of the slice and flow tables. The slicer has found each slice's parent and each flow's
 * ends. Here its ids become the ids of rows, which count from 1 in the order of time.
 */
#ifndef TRACE_SQL_SLICES_H
#define TRACE_SQL_SLICES_H

#include "base/spill_array.h"
#include "base/spill_map.h"
#include "sql/tracks.h"

/* Set the first five members, which are borrowed, and then call trace_sql_slices_start(). */
struct trace_sql_slices {
	const struct trace_sql_needs *needs;
	struct trace_sql_rows *rows;
	struct trace_sql_args *args;
	struct trace_sql_tracks *tracks;
	struct trace_diagnostics *diag; /* takes the failure of a temporary file */

	bool loads_flags;
	int64_t count;
	/* By the slicer's id. NULL if the query reads no parent, track or flow. */
	struct trace_spill_map *loaded;
	/* What can be decided only once all slices have come. */
	struct trace_spill_array early_children, flows, summaries;
	bool has_other_than_summaries;
	struct trace_buf scratch;
};

void trace_sql_slices_start(struct trace_sql_slices *slices);

/* Takes slices and instants by their starts, parents first. */
void trace_sql_add_slice(struct trace_sql_slices *slices, const struct trace_event *slice);
void trace_sql_add_flow_point(struct trace_sql_slices *slices, const struct trace_event *point);

void trace_sql_slices_finish(struct trace_sql_slices *slices);
void trace_sql_slices_free(struct trace_sql_slices *slices);

#endif
