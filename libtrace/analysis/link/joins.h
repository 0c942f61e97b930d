/*
 * Some async slices belong to a thread, though they need not nest with its own slices: the headers
 * of a compiler. They join the thread. Each thread then has two stacks of open slices, and each
 * moment belongs to the top of one of them: to the joiner, unless the thread's slice lies wholly
 * inside that. Parents follow the same rule, so no time counts twice and a joiner stays below the
 * joiners around it.
 */
#ifndef TRACE_ANALYSIS_LINK_JOINS_H
#define TRACE_ANALYSIS_LINK_JOINS_H

#include "base/map.h"
#include "model/event.h"

struct link_joins {
	/* Told of the self time that a slice loses, or TRACE_NONE if unknown. -1 on failure. */
	int (*take_self)(void *context, int64_t id, int64_t ns);
	void *context;
	struct trace_map threads;
};

/*
 * Takes slices by their starts, parents first. Sets the id of the slice's new parent on the other
 * stack, or 0 if it keeps its own. -1 on failure.
 */
int trace_joins_add(
    struct link_joins *, const struct trace_event *, bool is_joiner, int64_t *parent_id);

int trace_joins_finish(struct link_joins *joins);
void trace_joins_free(struct link_joins *joins);

#endif
