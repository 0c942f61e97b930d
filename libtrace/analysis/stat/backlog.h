/*
 * Records that are read back last first, from a temporary file if they are many. Slices come
 * children first, so backwards each comes before all that it contains.
 */
#ifndef TRACE_ANALYSIS_STAT_BACKLOG_H
#define TRACE_ANALYSIS_STAT_BACKLOG_H

#include "base/buf.h"
#include "base/spill_file.h"

/* Empty when all but record_bytes is zero. */
struct trace_backlog {
	size_t record_bytes;
	struct trace_buf newest;
	struct trace_spill_file older;
};

/* Adds whole records. This and the next give 0, or -1 after trace_fail(). */
int trace_backlog_add(
    struct trace_backlog *, const void *records, size_t count, struct trace_diagnostics *);

/* Empties it, by a call for each record. */
int trace_backlog_replay(struct trace_backlog *backlog,
    void (*visit)(void *context, const void *record), void *context,
    struct trace_diagnostics *diag);

void trace_backlog_free(struct trace_backlog *backlog);

#endif
