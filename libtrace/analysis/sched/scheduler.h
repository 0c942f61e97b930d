/* The stage that turns raw scheduler events into sched and state slices (see model/sched.h). */
#ifndef TRACE_ANALYSIS_SCHEDULER_H
#define TRACE_ANALYSIS_SCHEDULER_H

#include "stream/stage.h"

/*
 * Follows the slicer, and keeps its order: each slice takes the place of the event that ends it.
 * Memory follows the number of threads and CPUs. A batch with no such event passes untouched.
 */
struct trace_stage *trace_scheduler_new(void);

#endif
