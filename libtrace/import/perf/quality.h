/* Counts the stacks that do not reach their thread's root, and says what would mend them. */
#ifndef TRACE_IMPORT_PERF_QUALITY_H
#define TRACE_IMPORT_PERF_QUALITY_H

#include "import/perf/sample.h"

/* All zeros is empty. */
struct trace_perf_quality {
	uint64_t unwound[TRACE_STACK_ENDS];
	uint64_t chains, broken_chains; /* of frame pointers, which the kernel followed */
	uint64_t waits, stackless_waits;
	struct trace_map dead_ends; /* how many stacks end for want of a rule, by module */
	const struct trace_module *worst;
	uint64_t worst_count;
};

/* The advice that depends on what made the recording. */
struct trace_perf_remedies {
	const char *short_copy, *no_frame_pointers, *stackless_waits;
};

void trace_perf_quality_add(struct trace_perf_quality *, const struct trace_perf_sample *,
    const struct trace_place *frames);

void trace_perf_quality_add_wait(struct trace_perf_quality *, const struct trace_perf_sample *wait);

void trace_perf_quality_report(const struct trace_perf_quality *quality,
    const struct trace_perf_remedies *remedies, struct trace_diagnostics *diag);

void trace_perf_quality_free(struct trace_perf_quality *quality);

#endif
