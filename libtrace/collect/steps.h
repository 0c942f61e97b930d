/*
 * The commands of a trace-record and of those nested in it, as slices. Each is known by the pid
 * of its trace-record. It goes on its parent's track, so that it nests, unless a sibling is
 * running there; then it gets a track of its own.
 */
#ifndef TRACE_COLLECT_STEPS_H
#define TRACE_COLLECT_STEPS_H

#include "collect/emitter.h"

struct trace_steps;

/* Borrows both. */
struct trace_steps *trace_steps_new(struct trace_emitter *emitter, struct trace_diagnostics *diag);
void trace_steps_free(struct trace_steps *steps); /* accepts NULL */

/*
 * These may come in any order of time. Both copy what they get. A NULL outcome leaves the step
 * unfinished.
 */
void trace_steps_begin(
    struct trace_steps *, int64_t ts, int32_t pid, int32_t parent, struct trace_str name);
void trace_steps_end(
    struct trace_steps *, int64_t ts, int32_t pid, const struct ring_outcome *outcome);

/* Writes the begins and ends up to ts; no earlier one may follow. */
void trace_steps_advance(struct trace_steps *steps, int64_t ts);

/*
 * After the last of them: writes how many commands failed, for a gate that sees no slice of them.
 */
void trace_steps_state_failures(struct trace_steps *steps);

#endif
