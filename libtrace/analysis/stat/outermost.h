/*
 * Sums the slices that lie in no other slice of their key. Children come before their parents,
 * and a filter may have taken any ancestor away, so a slice's fate can stay open to the end of
 * the trace. Most are settled within a short run of slices; the rest wait in a backlog.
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
	bool may_nest; /* some slice of the key may have an ancestor of the key */
};

struct trace_outermost;

/* If slices of one key always share their name, the stack clears most of them at once. */
struct trace_outermost *trace_outermost_new(bool keys_hold_names);
void trace_outermost_free(struct trace_outermost *outermost); /* accepts NULL */

/*
 * Takes slices as the slicer orders them. key tells which slices belong together, and an outermost
 * one is added to sum: the same, or in a series that of its period. This and the next give 0, or
 * -1 after trace_fail().
 */
int trace_outermost_add(struct trace_outermost *outermost, const struct trace_event *slice,
    struct trace_outer_sum *key, struct trace_outer_sum *sum, struct trace_diagnostics *diag);

/* The sums are whole only after this. */
int trace_outermost_finish(struct trace_outermost *outermost, struct trace_diagnostics *diag);

#endif
