/*
 * Sums the slices that have no ancestor of their key which contains them in time. Children come
 * before their parents, and a filter may have removed any ancestor, so a slice can stay undecided
 * to the end of the trace. Most are decided within their batch, and the rest wait in a log.
 */
#ifndef TRACE_ANALYSIS_STAT_OUTERMOST_H
#define TRACE_ANALYSIS_STAT_OUTERMOST_H

#include "base/diagnostics.h"
#include "model/event.h"

/* One for each key. It starts as zeros, and must not move. */
struct trace_outer_sum {
	int64_t count, total;
	int64_t cpu; /* the tdur of those that have one */
	bool has_cpu;

	bool may_nest;           /* some slice of the key may have an ancestor of the key */
	int64_t undecided_until; /* the latest end of such a slice */
};

struct trace_outermost;

/* If slices of one key always share their name, the stack clears most of them at once. */
struct trace_outermost *trace_outermost_new(bool keys_hold_names);
void trace_outermost_free(struct trace_outermost *outermost); /* accepts NULL */

/*
 * Takes nested slices in the order of their ends, and borrows each until the batch is ended. key
 * tells which slices belong together, and an outermost one is added to sum: the same, or in a
 * series that of its period.
 */
void trace_outermost_add(struct trace_outermost *outermost, const struct trace_event *slice,
    struct trace_outer_sum *key, struct trace_outer_sum *sum);

/* This and the next accept NULL, and give 0, or -1 after trace_fail(). */
int trace_outermost_end_batch(struct trace_outermost *outermost, struct trace_diagnostics *diag);

/* The sums are whole only after this. */
int trace_outermost_finish(struct trace_outermost *outermost, struct trace_diagnostics *diag);

#endif
