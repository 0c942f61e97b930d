/* CPU samples with call chains, from the kernel's perf events, on CLOCK_MONOTONIC. */
#ifndef TRACE_COLLECT_SAMPLER_H
#define TRACE_COLLECT_SAMPLER_H

#include "collect/emitter.h"

struct trace_sampler;

/*
 * Samples every program that this thread starts from now on, and their descendants, but not the
 * caller. Borrows diag. NULL on failure, with an error that says what to change.
 */
struct trace_sampler *trace_sampler_new(int64_t hz, struct trace_diagnostics *diag);
void trace_sampler_free(struct trace_sampler *sampler); /* accepts NULL */

/* Empties the kernel's rings. */
void trace_sampler_poll(struct trace_sampler *sampler);

/* Emits the samples up to ts that have been polled. */
void trace_sampler_advance(struct trace_sampler *, struct trace_emitter *emitter, int64_t ts);

#endif
