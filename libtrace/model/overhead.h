/*
 * What recording cost the programs. A recording states it in a top-level member, which stays in
 * the trace whatever is filtered out, so that a gate can tell when it cannot judge.
 */
#ifndef TRACE_MODEL_OVERHEAD_H
#define TRACE_MODEL_OVERHEAD_H

#include "model/builder.h"

struct trace_overhead {
	int64_t events;
	int64_t cost_ns;  /* the least CPU time that recording them took */
	int64_t total_ns; /* the programs' time, that cost included */
};

void trace_overhead_add(struct trace_builder *builder, const struct trace_overhead *overhead);

/* Whether the event is that member, and valid. */
bool trace_overhead_read(const struct trace_event *event, struct trace_overhead *overhead);

#endif
