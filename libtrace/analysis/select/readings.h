/* The latest reading of each counter. Memory follows the number of counters. */
#ifndef TRACE_ANALYSIS_SELECT_READINGS_H
#define TRACE_ANALYSIS_SELECT_READINGS_H

#include "base/map.h"
#include "model/batch.h"

/* All zeros is empty. */
struct trace_latest_readings {
	struct trace_batch *batch; /* an event for each counter, with all its members */
	struct trace_map numbers;  /* from a counter's key to its place in the batch, plus 1 */
	size_t live_bytes;         /* of the batch's arena, when it was last renewed */
	struct trace_buf scratch;
};

void trace_latest_readings_add(struct trace_latest_readings *, const struct trace_event *reading);

/* Gives the reading the members that only earlier ones set, in arena, and forgets its counter. */
void trace_latest_readings_complete(
    struct trace_latest_readings *, struct trace_event *reading, struct trace_arena *arena);

void trace_latest_readings_forget_input(struct trace_latest_readings *, uint32_t input);

/* Gives them up, in the order of their names and all at time ts. NULL if there are none. */
struct trace_batch *trace_latest_readings_take(struct trace_latest_readings *, int64_t ts);

void trace_latest_readings_free(struct trace_latest_readings *); /* leaves them empty */

#endif
