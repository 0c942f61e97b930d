/*
 * The sorter's holdings: pieces of the input, each sorted on a worker thread. The first few stay
 * as they are; later ones are encoded, and once memory is full they go to a spill file.
 */
#ifndef TRACE_SORT_SHELF_H
#define TRACE_SORT_SHELF_H

#include "base/diagnostics.h"
#include "base/heap.h"
#include "base/spill_file.h"
#include "base/workers.h"
#include "sort/order.h"

struct trace_piece {
	int64_t first, last; /* its least and greatest keys */
	uint64_t rank;       /* in the input, which settles ties */
	uint64_t run;        /* equal for pieces that are known to follow each other in order */
	int64_t shift_ns;    /* still to be added to its events, though not to the keys above */
	uint32_t source;
	size_t open_bytes; /* its size once decoded */

	/* It is one of: a batch, encoded bytes, or len bytes of the spill file. */
	struct trace_batch *batch;
	char *bytes;
	size_t len;
	uint64_t spill_offset;
};

/* What the events of one source span, and what it says of its origin. Each may be TRACE_NONE. */
struct trace_bounds {
	int64_t first, last, origin;
};

#define TRACE_NO_BOUNDS ((struct trace_bounds){ TRACE_NONE, TRACE_NONE, TRACE_NONE })

/* Set the first three members; the rest start as zeros. */
struct trace_shelf {
	struct trace_diagnostics *diag;
	enum trace_sort_by by;
	size_t max_bytes; /* of encoded pieces in memory */

	struct trace_heap pieces; /* by first key and rank */
	TRACE_ARRAY(struct trace_bounds) sources;
	bool has_nested_slices;

	struct trace_batch *short_batch; /* waits for more events of its source and run */
	uint32_t short_source;
	uint64_t short_run;

	struct trace_queue packing;
	uint64_t next_rank;
	size_t plain_bytes, encoded_bytes;
	struct trace_spill_file spill;
};

/* Takes over the batch. A run of 0 is one of its own. These give 0, or -1 if a spill fails. */
int trace_shelf_add(struct trace_shelf *, struct trace_batch *, uint32_t source, uint64_t run);

/* Waits until all that was added is among the pieces. */
int trace_shelf_settle(struct trace_shelf *shelf);

/* Gives the piece's events, on any thread. NULL, with errno set, if the spill cannot be read. */
struct trace_batch *trace_shelf_open(const struct trace_shelf *shelf, struct trace_piece *piece);

/* Frees a piece that was taken out of the heap, opened or not. */
void trace_shelf_discard(struct trace_shelf *shelf, struct trace_piece *piece);

void trace_shelf_free(struct trace_shelf *shelf);

/* Widens bounds to hold other. The first origin stays. */
void trace_bounds_add(struct trace_bounds *bounds, struct trace_bounds other);

#endif
