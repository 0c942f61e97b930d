/* The slicer on one thread: it deals its input into moments, which may span batches. */
#ifndef TRACE_ANALYSIS_SLICE_SERIAL_H
#define TRACE_ANALYSIS_SLICE_SERIAL_H

#include "analysis/slice/moment.h"
#include "analysis/slice/slicer.h"

struct slicer {
	struct trace_stage stage;
	struct nest nest;
	struct moment moment;
	struct trace_batch *held; /* a moment that the next batch may add to */
	int64_t now, last_time;
};

struct slicer *trace_serial_slicer_new(const struct trace_slice_opts *opts);

/* Passes on all that ends before a time, given that nothing earlier will come. 0, or -1. */
int trace_slicer_reach(struct slicer *slicer, int64_t time);

/* Whether it holds back nothing but the open slices, as after that call. */
static inline bool
trace_slicer_is_at_rest(const struct slicer *slicer)
{
	return slicer->held == NULL && slicer->nest.waiting_count == 0 &&
	    slicer->nest.gatherer.block.len == 0;
}

/* The time by which a timed event comes in the input. */
static inline int64_t
slicer_time_of(const struct trace_event *event)
{
	return trace_event_is_sliced(event) ? trace_event_end(event) : event->ts;
}

/* Whether it cuts the begins that are open. */
static inline bool
slicer_is_barrier(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_CONTROL &&
	    (event->phase == TRACE_CONTROL_INPUT_END || event->phase == TRACE_CONTROL_GAP);
}

#endif
