/*
 * The way of a sample from its record to its event. Samples are collected into jobs, whose frames
 * any thread locates and unwinds. The jobs come back in order, and the caller's thread then names
 * the frames and measures the waits. So what happens to a thread goes the same way, to stay in
 * order with its samples.
 */
#ifndef TRACE_IMPORT_PERF_STACKS_H
#define TRACE_IMPORT_PERF_STACKS_H

#include "import/perf/quality.h"
#include "model/builder.h"
#include "symbols/symbols.h"

struct trace_perf_stacks;

/* All that it points to is borrowed. */
struct trace_perf_stacks_opts {
	struct trace_symbols *symbols;
	struct trace_diagnostics *diag;
	enum trace_inlining inlining;
	bool is_live; /* the JIT maps may still be written */
	struct trace_perf_remedies remedies;

	struct trace_builder *builder;
	/* Takes over each batch that has become full. 0, or -1 after trace_fail(). */
	int (*push)(void *context, struct trace_batch *batch);
	void *context;
};

enum trace_perf_action {
	TRACE_PERF_ADD_SAMPLE = 1 << 0,
	TRACE_PERF_BEGIN_WAIT = 1 << 1, /* with the sample's stack */
	TRACE_PERF_SWITCH_OUT = 1 << 2,
	TRACE_PERF_END_WAIT = 1 << 3,
	TRACE_PERF_CANCEL_WAIT = 1 << 4,
	TRACE_PERF_END_THREAD = 1 << 5,
};

struct trace_perf_stacks *trace_perf_stacks_new(const struct trace_perf_stacks_opts *opts);
void trace_perf_stacks_free(struct trace_perf_stacks *stacks); /* accepts NULL */

/*
 * Queues some actions. Only the first two kinds need a record, and the mappings of its process.
 * The bytes of the record must last until the next drain, and any change of a mapping is one.
 */
void trace_perf_stacks_add(struct trace_perf_stacks *stacks, unsigned actions,
    const struct trace_perf_sample *, const struct trace_perf_record *, const struct trace_space *);

/* Carries out all that is queued. */
void trace_perf_stacks_drain(struct trace_perf_stacks *stacks);

/* Pushes the builder's batch if it is full. -1 if that or anything since the start has failed. */
int trace_perf_stacks_push_if_full(struct trace_perf_stacks *stacks);

/*
 * Drains, and returns the builder's batch for the caller to own. All records up to *watermark must
 * have been added. It is lowered if samples are held back.
 */
struct trace_batch *trace_perf_stacks_take(struct trace_perf_stacks *stacks, int64_t *watermark);

/* Ends the waits that are open at ts, holds nothing back any longer, and reports on the stacks. */
void trace_perf_stacks_finish(struct trace_perf_stacks *stacks, int64_t ts);

#endif
