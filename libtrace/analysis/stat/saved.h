/*
 * Statistics as JSON that merges without loss. A row event has the row's members for its args,
 * and an object with the top-level member "by" for its extra. Its label has the file, and the
 * number of the row for a line.
 */
#ifndef TRACE_ANALYSIS_STAT_SAVED_H
#define TRACE_ANALYSIS_STAT_SAVED_H

#include "analysis/stat/stats.h"

/* What a saved row holds beyond its key and its metrics. */
enum trace_saved_extra {
	TRACE_SAVED_TYPE,
	TRACE_SAVED_EVENT,
	TRACE_SAVED_ROOTS,
	TRACE_SAVED_SUM,
	TRACE_SAVED_HISTOGRAM,
	TRACE_SAVED_EXTRAS
};

extern const char *const trace_saved_extra_names[TRACE_SAVED_EXTRAS];

bool trace_saved_has(const struct trace_stats *stats, enum trace_saved_extra extra);

/* For the row that was last measured. Overwrites scratch. */
struct trace_cell trace_saved_cell(const struct trace_stats *stats,
    const struct trace_stat_row *row, enum trace_saved_extra extra, struct trace_buf *scratch);

/* Writes the top-level member "by": an array of the key's fields. */
void trace_saved_put_by(struct trace_buf *buf, const struct trace_stats *stats);

struct trace_saved_member {
	struct trace_str key, value;
};

/* All zeros is ready for use. */
struct trace_saved_reader {
	bool has_head;
	uint64_t head_hash;
	TRACE_ARRAY(struct trace_saved_member) members; /* of the row that is being merged */
	struct trace_bins bins;
	struct trace_buf scratch;
};

/*
 * Adds a row event. Empty statistics with no fields of their own take those that were saved.
 * An invalid row is counted as damage; -1 if the row lacks a field of the key.
 */
int trace_saved_merge(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag);

void trace_saved_reader_free(struct trace_saved_reader *reader);

#endif
