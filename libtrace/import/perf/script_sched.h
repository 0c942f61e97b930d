/* Makes scheduler events, and names their threads, from the lines of `perf script` text. */
#ifndef TRACE_IMPORT_PERF_SCRIPT_SCHED_H
#define TRACE_IMPORT_PERF_SCRIPT_SCHED_H

#include "import/common/chunks.h"
#include "import/perf/script_line.h"

/* For one chunk at a time. All zeros is ready to be started. */
struct trace_perf_script_sched {
	struct trace_chunk *chunk;
	struct trace_perf_coverage coverage;
	struct trace_map named_threads;
	struct trace_map death_counts; /* by tid */
	bool has_unusable_switches;
};

void trace_perf_script_sched_start(
    struct trace_perf_script_sched *, struct trace_chunk *, struct trace_perf_coverage);

/* For the header of a sample that has a time. */
void trace_perf_script_tracepoint(
    struct trace_perf_script_sched *, const struct trace_perf_header *, enum trace_perf_tracepoint);

/* For a header that a PERF_RECORD_ follows. Only those of switches and losses matter. */
void trace_perf_script_record(struct trace_perf_script_sched *, const struct trace_perf_header *);

/*
 * The first name that a tid gets after its thread has died is that of a new thread. Call this for
 * the chunks in their order. deaths leads from a tid to when its thread was gone.
 */
void trace_perf_script_mark_new_threads(
    const struct trace_perf_script_sched *, struct trace_map *deaths);

void trace_perf_script_sched_free(struct trace_perf_script_sched *sched);

#endif
