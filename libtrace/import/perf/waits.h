/*
 * Makes a sample of the event off-cpu of each wait: it has the stack with which the thread left
 * its CPU, lies where the thread ran again, and costs the time between.
 */
#ifndef TRACE_IMPORT_PERF_WAITS_H
#define TRACE_IMPORT_PERF_WAITS_H

#include "import/perf/sample.h"

struct trace_perf_wait {
	struct trace_perf_sample sample;
	struct trace_places frames;
	bool is_open, has_switch_record;
};

/* All zeros is empty. */
struct trace_perf_waits {
	struct trace_map by_tid;
	struct trace_perf_event event;
};

/* A thread leaves its CPU with this stack. */
void trace_perf_wait_begin(
    struct trace_perf_waits *, const struct trace_perf_sample *, const struct trace_place *frames);

/* The switch record that follows that sample, or that is all there is if the sample was lost. */
void trace_perf_wait_switch_out(struct trace_perf_waits *, const struct trace_perf_sample *thread);

/* The thread runs again. Returns its wait, which lasts until the next call, or NULL. */
const struct trace_perf_wait *trace_perf_wait_end(
    struct trace_perf_waits *, int32_t tid, int64_t ts);

/* Forgets a wait whose end was not seen, or all about a thread that has exited. */
void trace_perf_wait_cancel(struct trace_perf_waits *waits, int32_t tid);
void trace_perf_wait_forget(struct trace_perf_waits *waits, int32_t tid);

/* The tids of the threads that wait, in order. The caller frees them. */
int32_t *trace_perf_waiting_threads(const struct trace_perf_waits *waits, size_t *count);

void trace_perf_waits_free(struct trace_perf_waits *waits);

#endif
