/*
 * Merges statistics that trace-stat --json saved. A row event has the row's members for its args,
 * and the document's other members for its extra. Its label has the file, and the number of the
 * row for a line.
 */
#ifndef TRACE_ANALYSIS_STAT_SAVED_H
#define TRACE_ANALYSIS_STAT_SAVED_H

#include "analysis/stat/saved_row.h"

/* All zeros is ready for use. */
struct trace_saved_reader {
	struct trace_saved_row row;
	struct trace_buf scratch;

	/* Of the document that is being read. */
	uint64_t document; /* a hash that tells it from the others */
	bool has_layout;   /* the members below are set */
	struct trace_buf by;
	int64_t interval_ns;
	bool may_join;          /* several of its keys may become one */
	struct trace_map joins; /* by each key that they become: what is known of its parts */
	bool omits_unfinished;
};

/*
 * Adds a row event. Empty statistics with no fields of their own take those that were saved.
 * An invalid row is counted as damage; -1 if the row lacks a field of the key.
 */
int trace_saved_merge(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag);

void trace_saved_reader_free(struct trace_saved_reader *reader);

#endif
