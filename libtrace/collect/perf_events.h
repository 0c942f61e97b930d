/* The perf events that a recording asks the kernel for, and the layout of their records. */
#ifndef TRACE_COLLECT_PERF_EVENTS_H
#define TRACE_COLLECT_PERF_EVENTS_H

#include "collect/perf_rings.h"
#include "collect/sampler_options.h"
#include "import/perf/layout.h"

/* The first events of the layout. The last is not the kernel's; see running_process.h. */
enum trace_perf_purpose {
	TRACE_PERF_FOR_TASKS, /* mappings, names, forks, exits and switches */
	TRACE_PERF_FOR_CPU,
	TRACE_PERF_FOR_WAITS,
	TRACE_PERF_FOR_SLEEPERS,
	TRACE_PERF_PURPOSES
};

struct trace_perf_events {
	struct trace_sampler_opts opts;
	struct trace_perf_rings *rings;
	struct trace_perf_layout layout;
	bool has_largest_copies; /* of stacks */
};

/* Makes the rings and the layout. 0, or -1 after trace_fail(). Close it either way. */
int trace_perf_events_open(
    struct trace_perf_events *, const struct trace_sampler_opts *, struct trace_diagnostics *diag);
void trace_perf_events_close(struct trace_perf_events *events);

/*
 * Samples a thread and all that it goes on to start. Thread 0 is the caller, of which only the
 * programs are sampled. Returns 1, 0 if there is no such thread, or -1 after trace_fail().
 */
int trace_perf_events_follow(struct trace_perf_events *, int32_t tid, struct trace_diagnostics *);

#endif
