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

/* Adds a sample and its frames to a buffer that holds only such. */
static inline void
trace_perf_sample_put(
    struct trace_buf *buf, const struct trace_perf_sample *sample, const struct trace_place *frames)
{
	trace_buf_put(buf, sample, sizeof(*sample));
	trace_buf_put(buf, frames, sample->stack.count * sizeof(*frames));
}

/* Takes the next from such bytes. NULL at their end. */
static inline const struct trace_perf_sample *
trace_perf_sample_take(struct trace_str *rest, const struct trace_place **frames)
{
	const struct trace_perf_sample *sample = (const void *)rest->bytes;

	if (rest->len == 0)
		return NULL;
	*frames = (const void *)(sample + 1);
	*rest = trace_str_after(*rest, sizeof(*sample) + sample->stack.count * sizeof(**frames));
	return sample;
}

#endif
