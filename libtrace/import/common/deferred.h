/*
 * Records that cannot be understood until the rest of their input is read, such as samples that
 * precede the names of their frames. A few megabytes stay in memory, and the rest go to a spill
 * file.
 */
#ifndef TRACE_IMPORT_DEFERRED_H
#define TRACE_IMPORT_DEFERRED_H

#include "base/spill_file.h"
#include "base/varint.h"

/* All zeros is empty. */
struct trace_deferred {
	struct trace_spill_file spilled; /* blocks of records, each after its 64-bit length */
	struct trace_buf newest;         /* the records that follow those */
	uint64_t count;

	/* Where reading has come to. */
	struct trace_buf block;
	struct trace_cursor unread;
	uint64_t next_block; /* an offset in the file; past its end once newest is being read */
};

/* Copies a record. 0, or -1 after trace_fail(). */
int trace_deferred_add(
    struct trace_deferred *, struct trace_str record, struct trace_diagnostics *);

/*
 * Once all are added, gives the records in order: 1 with a record that lasts until the next call,
 * 0 at the end, or -1 after trace_fail().
 */
int trace_deferred_next(
    struct trace_deferred *, struct trace_str *record, struct trace_diagnostics *);

void trace_deferred_rewind(struct trace_deferred *deferred);
void trace_deferred_free(struct trace_deferred *deferred); /* leaves it empty and usable */

#endif
