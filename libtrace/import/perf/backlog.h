/*
 * Records that wait for their turn in time. They come in long rising runs, one from each CPU's
 * ring, so only the runs are merged. All zeros is empty.
 */
#ifndef TRACE_IMPORT_PERF_BACKLOG_H
#define TRACE_IMPORT_PERF_BACKLOG_H

#include "base/arena.h"
#include "base/heap.h"
#include "base/str.h"

/* Release it with free(backlog.runs.items). */
struct trace_perf_backlog {
	struct trace_heap runs;
	struct trace_perf_waiting *newest; /* NULL once it is taken */
	uint64_t run_count;
};

/* Borrows the record, and allocates in arena. Both must last until it has been taken. */
void trace_perf_backlog_add(
    struct trace_perf_backlog *, struct trace_arena *arena, int64_t ts, struct trace_str record);

/* Takes the earliest, or of equals the first to come. False if none is as early as until. */
bool trace_perf_backlog_take(struct trace_perf_backlog *, int64_t until, struct trace_str *record);

#endif
