/*
 * Merges pieces. One is opened only when the merge reaches its first key, so a trace that is
 * nearly in order needs few open at once; and since that order is known, workers decode ahead.
 */
#ifndef TRACE_SORT_MERGE_H
#define TRACE_SORT_MERGE_H

#include "sort/shelf.h"

struct trace_piece_list {
	struct trace_piece **items;
	size_t count, capacity;
};

/* Set the first three members; the rest start as zeros. */
struct trace_merge {
	struct trace_shelf *shelf;
	int (*emit)(void *context, struct trace_batch *batch); /* takes it over */
	void *context;

	struct trace_heap cursors;
	size_t open_bytes;
	struct trace_batch *out;
	uint64_t out_serial;
};

/*
 * Takes over the pieces, which are in order of first key and rank, and emits every event with a
 * key up to `until`. Later ones wait for the next call. 0, or -1 on failure.
 */
int trace_merge_run(struct trace_merge *merge, struct trace_piece_list *pieces, int64_t until);

/* The most memory that such a run would have open at once. */
size_t trace_merge_peak_bytes(const struct trace_merge *, const struct trace_piece_list *pieces);

/* Makes pieces again of the events that wait, and adds them to the list in any order. */
void trace_merge_suspend(struct trace_merge *merge, struct trace_piece_list *pieces);

void trace_merge_free(struct trace_merge *merge);

#endif
