/*
 * The numbered files that recordings with one output name leave in a directory. Each recording
 * goes on numbering after those before it, and their parts are one series.
 */
#ifndef TRACE_COLLECT_ROTATION_H
#define TRACE_COLLECT_ROTATION_H

#include "base/memory.h"
#include "model/batch.h"

/* Set path and keep; the rest starts as zeros. */
struct trace_rotation {
	const char *path;
	int64_t keep; /* how many of the newest parts stay; 0: all */
	struct trace_part newest;
	TRACE_ARRAY(uint32_t) numbers; /* of the parts that exist, from the oldest */
};

/* Finds the parts that exist. If there is none, a series with new_id starts. */
void trace_rotation_start(struct trace_rotation *rotation, uint64_t new_id);
void trace_rotation_free(struct trace_rotation *rotation);

/*
 * Makes an empty file for the next part, which becomes the newest, and removes the parts that are
 * then too old. 0, or -1 with errno set.
 */
int trace_rotation_advance(struct trace_rotation *rotation);

#endif
