/* Turns one counter into boxes: a row for each series, and a box for each value that it held. */
#ifndef TRACE_EXPORT_TIMELINE_COUNTER_H
#define TRACE_EXPORT_TIMELINE_COUNTER_H

#include "export/timeline/pyramid.h"

struct counter_series {
	const struct trace_stack *name; /* as a root frame */
	int64_t since;
	double value, low, high;
};

/* All zeros is empty. */
struct counter {
	TRACE_ARRAY(struct counter_series) series;
	struct trace_map numbers; /* from the hash of a series' name to its index + 1 */
	struct trace_arena *arena;
};

/* These give 0, or -1 after trace_fail(). Events must come in order. */
int trace_counter_add(
    struct counter *, struct pyramid *, const struct trace_event *, int64_t start);

/* The last values hold until end. */
int trace_counter_end(const struct counter *, struct pyramid *, int64_t end);

/* Writes the JSON member "series": the name and the range of each. */
void trace_counter_put_series(const struct counter *counter, struct trace_buf *json);

/* Leaves it empty and usable. */
void trace_counter_free(struct counter *counter);

#endif
