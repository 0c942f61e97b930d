/*
 * Puts the kernel's records in the order of time, and passes on their events. perf copies each
 * CPU's ring in turn, and marks the end of each such round. When one ends, all that is as early as
 * the round before it has been seen. The calls that give an int give 0, or -1 after trace_fail().
 */
#ifndef TRACE_IMPORT_PERF_ROUNDS_H
#define TRACE_IMPORT_PERF_ROUNDS_H

#include "import/perf/backlog.h"
#include "import/perf/replay.h"
#include "stream/import.h"

struct trace_perf_round {
	struct trace_arena *records;
	size_t bytes;
	int64_t last_ts; /* of this and all earlier rounds */
};

/* The caller sets the first four members. The rest start as zeros. */
struct trace_perf_rounds {
	struct trace_import *import;
	const struct trace_perf_layout *layout;
	uint64_t offset;   /* in the input, of the record being read */
	bool records_last; /* their bytes stay where they are, and so need no copy */

	struct trace_perf_replay replay;
	struct trace_perf_backlog waiting; /* the records of both rounds */
	struct trace_perf_round round, last_round;
	struct trace_arena *final_records; /* the totals of --off-cpu, which belong to no round */
	uint64_t watermark_offset;
};

void trace_perf_rounds_start(struct trace_perf_rounds *, struct trace_symbols *, bool is_live);
int trace_perf_rounds_add(struct trace_perf_rounds *rounds, struct trace_str bytes);

/* Only an end that perf itself has marked promises that nothing earlier follows. */
int trace_perf_rounds_end(struct trace_perf_rounds *rounds, bool is_marked);

/* For when the producer pauses. */
int trace_perf_rounds_flush(struct trace_perf_rounds *rounds);

int trace_perf_rounds_finish(struct trace_perf_rounds *rounds);
void trace_perf_rounds_free(struct trace_perf_rounds *rounds); /* they need not have started */

/* Reports the record being read. */
void trace_perf_report_damage(struct trace_perf_rounds *, enum trace_count kind, const char *what);

#endif
