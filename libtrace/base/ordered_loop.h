/*
 * A loop whose rounds overlap. The caller's thread fetches each item and later commits it, in
 * order. In between, any thread of the pool works on it. The readers are such loops, and their
 * commits push batches through the chain.
 */
#ifndef TRACE_BASE_ORDERED_LOOP_H
#define TRACE_BASE_ORDERED_LOOP_H

#include <stddef.h>

#include "base/diagnostics.h"

enum trace_fetch {
	TRACE_FETCH_FAILED = -1,
	TRACE_FETCH_MORE,
	TRACE_FETCH_PAUSE, /* commit it before the next fetch: that may block, or this is small */
	TRACE_FETCH_LAST,
};

/* An item is zeros at first, and is then used again as its commit left it. */
struct trace_loop_steps {
	size_t item_bytes;
	/* Runs ahead of the commits, so its diagnostics are held back until its item's turn. */
	enum trace_fetch (*fetch)(void *context, void *item, struct trace_diagnostics *diag);
	void (*work)(const void *context, void *item);
	int (*commit)(void *context, void *item); /* 0, or -1 after trace_fail() */
	/* Frees its members. After a failure it may be one that was never committed. */
	void (*free_item)(void *context, void *item);
};

/* 0, or -1 at the first failure. A commit may run a loop of its own. */
int trace_ordered_loop_run(
    const struct trace_loop_steps *, void *context, struct trace_diagnostics *);

#endif
