/*
 * Follows which slices are open as time goes on, to give each its parent's id and its track.
 * It nests nothing itself: the parent is the open slice of the lane that has the parent's stack.
 */
#ifndef TRACE_SQL_NESTING_H
#define TRACE_SQL_NESTING_H

#include "base/heap.h"
#include "base/map.h"
#include "sql/tracks.h"

struct trace_sql_slice {
	int64_t id, parent_id, track_id;
	int64_t start, end;
	uint64_t lane, key, parent_key;
	struct trace_sql_track_pool *pool; /* of its track, if it is async */
};

/* Set tracks; the rest start as zeros. */
struct trace_sql_nesting {
	struct trace_sql_tracks *tracks;
	int64_t slice_count;
	struct trace_heap by_end;
	struct trace_map by_key, innermost;
	TRACE_ARRAY(struct trace_sql_slice *) spare;
};

/*
 * Takes slices and instants in the order of their starts, parents first, and numbers them from 1.
 * This and the next give what lasts until the next call.
 */
const struct trace_sql_slice *trace_sql_nesting_open(
    struct trace_sql_nesting *nesting, const struct trace_event *event);

/* The innermost slice of the lane around ts, or NULL. */
const struct trace_sql_slice *trace_sql_nesting_around(
    struct trace_sql_nesting *nesting, uint64_t lane, int64_t ts);

/* NULL if it has none that is open. */
const struct trace_sql_slice *trace_sql_nesting_parent(
    const struct trace_sql_nesting *nesting, const struct trace_sql_slice *slice);

void trace_sql_nesting_free(struct trace_sql_nesting *nesting);

#endif
