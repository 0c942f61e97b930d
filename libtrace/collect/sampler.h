/* Samples of the CPU and of waits, from the kernel's perf events, on CLOCK_MONOTONIC. */
#ifndef TRACE_COLLECT_SAMPLER_H
#define TRACE_COLLECT_SAMPLER_H

#include "collect/emitter.h"
#include "collect/sampler_options.h"

struct trace_sampler;

/*
 * Samples the process in opts, or else every program that this thread starts from now on, and
 * their descendants. Borrows diag. NULL on failure, with an error that says what to change.
 */
struct trace_sampler *trace_sampler_new(
    const struct trace_sampler_opts *, struct trace_diagnostics *);
void trace_sampler_free(struct trace_sampler *sampler); /* accepts NULL */

/* Empties the kernel's rings. */
void trace_sampler_poll(struct trace_sampler *sampler);

/*
 * Emits the samples up to ts that have been polled; INT64_MAX ends the recording. Returns the time
 * up to which all have been emitted, which is earlier while some wait for a JIT map.
 */
int64_t trace_sampler_advance(struct trace_sampler *, struct trace_emitter *emitter, int64_t ts);

#endif
