/* What the CPUs and threads of one input are doing, as far as its scheduler events have told. */
#ifndef TRACE_ANALYSIS_MACHINE_H
#define TRACE_ANALYSIS_MACHINE_H

#include "analysis/sched/roster.h"
#include "analysis/sched/sched_slices.h"

struct trace_machine;

/* Borrows both. Each call below adds to slices those that it ends. */
struct trace_machine *trace_machine_new(struct trace_roster *, struct trace_sched_slices *slices);

/* Takes a raw scheduler event. */
void trace_machine_apply(struct trace_machine *machine, const struct trace_event *event);

/* Takes a TRACE_CONTROL_GAP, and cuts every slice that the missing events might have ended. */
void trace_machine_lose(struct trace_machine *machine, const struct trace_event *gap);

/* Cuts all that is open, at ts or at the last event if that is later. */
void trace_machine_stop(struct trace_machine *machine, int64_t ts);

void trace_machine_free(struct trace_machine *machine); /* accepts NULL */

#endif
