/*
 * A loop whose rounds overlap. Each item is fetched in turn, worked on beside others, and
 * committed in turn. Moving events to another core can cost as much as making them, so one thread
 * takes an item all the way, the jobs that its commit submits included.
 */
#ifndef TRACE_BASE_RELAY_H
#define TRACE_BASE_RELAY_H

#include <stddef.h>

#include "base/diagnostics.h"

enum trace_fetch {
	TRACE_FETCH_FAILED = -1,
	TRACE_FETCH_MORE,
	TRACE_FETCH_PAUSE, /* commit it before the next fetch: that may block, or this is small */
	TRACE_FETCH_LAST,
};

/* An item is zeros at first, and is then used again as its commit left it. */
struct trace_relay {
	size_t item_bytes;
	/* Runs beside commits, so it has a report of its own, which is delivered in its turn. */
	enum trace_fetch (*fetch)(void *context, void *item, struct trace_diagnostics *diag);
	void (*work)(const void *context, void *item);
	int (*commit)(void *context, void *item); /* 0, or -1 after trace_fail() */
	/* Frees its members. After a failure it may be one that was never committed. */
	void (*free_item)(void *context, void *item);
};

/* 0, or -1 at the first failure. A commit may run a relay of its own. */
int trace_relay_run(const struct trace_relay *relay, void *context, struct trace_diagnostics *diag);

/*
 * Until this call, fetches and commits stay on the thread that runs the relay, as a library's
 * caller needs. Afterwards, only one thread of the program may run relays.
 */
void trace_relays_roam(void);

#endif
