/*
 * What an external sort holds: its input as sorted blocks. The first few stay batches. Later ones
 * are encoded, and once memory is full they go to a spill file. A run is a series of blocks that
 * are known to follow each other in order.
 */
#ifndef TRACE_STREAM_SPILL_RUN_STORE_H
#define TRACE_STREAM_SPILL_RUN_STORE_H

#include "base/heap.h"
#include "base/ordered_map.h"
#include "base/spill_file.h"
#include "stream/spill/order.h"

struct trace_sorted_block {
	struct trace_sort_key first, last;
	uint64_t arrival; /* its place in the input, which orders equal keys */
	uint64_t run;
	uint32_t group;    /* see trace_external_sort_shift() */
	int64_t shift_ns;  /* still to be added to its events, though not to the keys above */
	size_t open_bytes; /* its size once decoded */

	/* It is one of: a batch, len encoded bytes, or len bytes of the spill file. */
	struct trace_batch *batch;
	char *bytes;
	size_t len;
	uint64_t spill_offset;
};

struct trace_block_list {
	struct trace_sorted_block **items;
	size_t count, capacity;
};

struct trace_run_store {
	trace_sort_order *order;
	size_t max_bytes; /* of encoded blocks in memory */
	struct trace_diagnostics *diag;

	/* Given to the batches that are added. Flush before changing either. */
	uint32_t group;
	uint64_t run; /* 0 makes each batch a run of its own */

	struct trace_heap blocks; /* by their first key, without its tie */
	uint64_t arrivals;
	struct trace_batch *short_batch; /* waits for more events */
	struct trace_ordered_map packer;
	size_t plain_bytes, encoded_bytes;
	struct trace_spill_file spill;
};

void trace_run_store_init(
    struct trace_run_store *, trace_sort_order *, size_t max_bytes, struct trace_diagnostics *);
void trace_run_store_free(struct trace_run_store *store);

/* Takes over the batch, for a worker to sort. These two give 0, or -1 if a spill fails. */
int trace_run_store_add(struct trace_run_store *store, struct trace_batch *batch);

/* Waits until all that was added is among the blocks. */
int trace_run_store_flush(struct trace_run_store *store);

/* Gives the block's events, once, on any thread. NULL after trace_fail() on diag. */
struct trace_batch *trace_run_store_open(
    const struct trace_run_store *, struct trace_sorted_block *, struct trace_diagnostics *diag);

/* Frees a block that was taken out of the heap, opened or not. */
void trace_run_store_discard(struct trace_run_store *store, struct trace_sorted_block *block);

#endif
