/*
 * Events put aside one at a time, and read back a block at a time, in any order. Each is encoded as
 * it comes, so a log keeps no batch alive however few events it takes from each.
 */
#ifndef TRACE_STREAM_SPILL_EVENT_LOG_H
#define TRACE_STREAM_SPILL_EVENT_LOG_H

#include "base/spill_file.h"
#include "stream/block.h"

/* Set max_bytes; the rest start as zeros. */
struct trace_event_log {
	size_t max_bytes; /* in memory; earlier blocks are in the file */

	struct trace_spill_file file;
	struct trace_buf recent;
	TRACE_ARRAY(uint64_t) block_ends;
	struct trace_encoder encoder;
	bool is_in_block;
};

/* 0, or -1 after trace_fail(). */
int trace_event_log_add(
    struct trace_event_log *, const struct trace_event *, struct trace_diagnostics *);

/* Ends the last block, and gives how many there are. */
size_t trace_event_log_close(struct trace_event_log *log);

/* The events of a block, as they came. NULL after trace_fail(). */
struct trace_batch *trace_event_log_read(
    struct trace_event_log *, size_t block, struct trace_diagnostics *);

void trace_event_log_free(struct trace_event_log *log); /* leaves it empty */

#endif
