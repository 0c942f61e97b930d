/*
 * Scheduler events as plain slices and instants, for formats that know no others. A CPU becomes a
 * thread of the process "CPUs" and a thread's states a thread beside it, so that in a viewer they
 * overlap nothing. The true type and track go into the extra member "tracepipe".
 */
#ifndef TRACE_MODEL_SCHED_PLAIN_H
#define TRACE_MODEL_SCHED_PLAIN_H

#include "model/sched.h"

/* For showing a raw event: moves its numbers into args, which are the builder's. */
void trace_sched_spell_out(struct trace_event *raw, struct trace_builder *builder);

/* Changes an event of TRACE_TYPE_SCHED or TRACE_TYPE_STATE. Its new objects are the builder's. */
void trace_sched_to_plain(struct trace_event *event, struct trace_builder *builder);

/* Adds what such an event stands for. False, with nothing added, for any other. */
bool trace_sched_add_from_plain(const struct trace_event *plain, struct trace_builder *builder);

#endif
