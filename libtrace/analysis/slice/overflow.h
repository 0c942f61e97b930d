/*
 * Async ids that find no room in memory. Each id nests apart from all else, so their events can
 * wait in partitions until the input ends. Each partition is then nested alone.
 */
#ifndef TRACE_ANALYSIS_SLICE_OVERFLOW_H
#define TRACE_ANALYSIS_SLICE_OVERFLOW_H

#include "stream/spill/event_log.h"
#include "stream/stage.h"

enum { OVERFLOW_PARTITIONS = 64 };

struct overflow {
	unsigned level; /* a partition that overflows in turn is divided by another hash */
	struct trace_event_log partitions[OVERFLOW_PARTITIONS];
};

/* These give 0, or -1 after trace_fail(). A control event goes to every partition. */
int trace_overflow_add(struct overflow *, const struct trace_event *, struct trace_diagnostics *);

/* Pushes the events of a partition to stage, as they came, and frees them. */
int trace_overflow_replay(struct overflow *overflow, size_t partition, struct trace_stage *stage);

void trace_overflow_free(struct overflow *overflow); /* accepts NULL */

#endif
