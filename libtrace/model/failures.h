/*
 * How many recorded commands failed, and how. The slices of the commands say so too, but a filter
 * may drop those. So a recording also states it in a top-level member, which every filter keeps.
 */
#ifndef TRACE_MODEL_FAILURES_H
#define TRACE_MODEL_FAILURES_H

#include "model/builder.h"

enum { TRACE_NEVER_ENDED = 0, TRACE_EXIT_STATUSES = 256 };

/* All zeros is none. */
struct trace_failures {
	int64_t counts[TRACE_EXIT_STATUSES]; /* by exit status, or TRACE_NEVER_ENDED */
};

/* Counts a command, given its slice or its end, unless it succeeded. */
void trace_failures_count(struct trace_failures *failures, const struct trace_event *command);

bool trace_failures_are_none(const struct trace_failures *failures);

/* Writes a typed value such as {"unfinished": 1, "139": 2}. */
void trace_failures_put_value(struct trace_buf *buf, const struct trace_failures *failures);

/* Adds the counts of such a value. False if it is invalid. */
bool trace_failures_merge(struct trace_failures *failures, struct trace_str object);

/* Adds the member, unless there are none. */
void trace_failures_state(struct trace_builder *builder, const struct trace_failures *failures);

bool trace_event_states_failures(const struct trace_event *event);

#endif
