/*
 * Merges sorted blocks. One is opened only when the merge reaches its first key, so a trace that
 * is nearly in order needs few open at once; and since that order is known, workers decode ahead.
 */
#ifndef TRACE_STREAM_SPILL_MERGE_H
#define TRACE_STREAM_SPILL_MERGE_H

#include "stream/spill/run_store.h"

/* Set the first three members; the rest start as zeros. */
struct trace_merge {
	struct trace_run_store *store;
	int (*emit)(void *context, struct trace_batch *batch); /* takes it over */
	void *context;

	TRACE_ARRAY(struct trace_merge_head) heads; /* a min-heap, with one for each open block */
	size_t open_bytes;
	struct trace_batch *out; /* being filled */
	size_t out_bytes;
	uint64_t out_serial;
};

/*
 * Takes over the blocks, and emits every event with a key up to `until`. Later ones wait for the
 * next call. 0, or -1 on failure.
 */
int trace_merge_run(struct trace_merge *, struct trace_block_list *, struct trace_sort_key until);

/* The most memory that such a call would have open at once. It may reorder the list. */
size_t trace_merge_peak_bytes(const struct trace_merge *merge, struct trace_block_list *blocks);

/* Makes blocks again of the events that wait, and adds them to the list. */
void trace_merge_suspend(struct trace_merge *merge, struct trace_block_list *blocks);

void trace_merge_free(struct trace_merge *merge);

#endif
