/* What the CPUs and threads of one input are doing, as far as its scheduler events show. */
#ifndef TRACE_ANALYSIS_SCHED_TRACKER_H
#define TRACE_ANALYSIS_SCHED_TRACKER_H

#include "analysis/sched/sched_slices.h"
#include "analysis/sched/thread_table.h"

struct trace_sched_tracker;

/* Borrows both. Each call below adds to slices those that it ends. */
struct trace_sched_tracker *trace_sched_tracker_new(
    struct trace_thread_table *, struct trace_sched_slices *slices);

/* Takes a raw scheduler event. */
void trace_sched_tracker_apply(
    struct trace_sched_tracker *tracker, const struct trace_event *event);

/* Takes a TRACE_CONTROL_GAP, and cuts every slice that the missing events might have ended. */
void trace_sched_tracker_lose(struct trace_sched_tracker *tracker, const struct trace_event *gap);

/* Cuts all that is open, at ts or at the last event if that is later. */
void trace_sched_tracker_stop(struct trace_sched_tracker *tracker, int64_t ts);

void trace_sched_tracker_free(struct trace_sched_tracker *tracker); /* accepts NULL */

#endif
