/* A sample between its record and its event: its frames are located, but not yet named. */
#ifndef TRACE_IMPORT_PERF_SAMPLE_H
#define TRACE_IMPORT_PERF_SAMPLE_H

#include "import/perf/layout.h"
#include "model/samples.h"
#include "symbols/unwind.h"

enum { TRACE_PERF_COMM_BYTES = 16 };

enum trace_perf_wait_kind { TRACE_PERF_NO_WAIT, TRACE_PERF_WAITING, TRACE_PERF_PREEMPTED };

struct trace_perf_stack {
	uint32_t count;        /* of frames, which are kept apart from this */
	uint32_t kernel_count; /* the first of them */
	bool is_unwound;       /* by us, and not by the kernel */
	bool shows_inlined;
	enum trace_stack_end end;
};

struct trace_perf_sample {
	const struct trace_perf_event *event;
	int64_t ts, period;
	int32_t pid, tid, cpu;
	char comm[TRACE_PERF_COMM_BYTES + 1];
	enum trace_perf_wait_kind wait;
	struct trace_perf_stack stack;
};

#endif
