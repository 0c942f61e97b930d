/*
 * A reference-counted arena. What is allocated in a store never moves and dies with it. A store
 * whose objects point into another keeps that one alive; such links must form no cycle.
 * One thread at a time allocates and keeps; any may read, retain and release.
 */
#ifndef TRACE_BASE_STORE_H
#define TRACE_BASE_STORE_H

#include <stdatomic.h>
#include <stddef.h>

#include "base/memory.h"

struct trace_store {
	char *at, *end;
	size_t bytes; /* taken from malloc so far */
	struct trace_store_link *pages, *kept;
	struct trace_store *next_dead;
	atomic_size_t references;
};

/* With one reference, and room for first_bytes before it needs another allocation. */
struct trace_store *trace_store_new(size_t first_bytes);
struct trace_store *trace_store_retain(struct trace_store *store);
void trace_store_release(struct trace_store *store); /* accepts NULL */

/* Keeps other alive for as long as store lives. Repeating the last call costs nothing. */
void trace_store_keep(struct trace_store *store, struct trace_store *other);

enum { TRACE_STORE_KEEP_BYTES = 2 * sizeof(void *) }; /* what that call allocates */

void trace_store_grow(struct trace_store *store, size_t bytes);

static inline size_t
trace_store_rounded(size_t bytes)
{
	return (bytes + 7) & ~(size_t)7;
}

/* Uninitialised, and aligned to 8 bytes. */
static inline void *
trace_store_alloc(struct trace_store *store, size_t bytes)
{
	bytes = trace_store_rounded(bytes);
	if (TRACE_UNLIKELY((size_t)(store->end - store->at) < bytes))
		trace_store_grow(store, bytes);
	trace_prefetch_to_write(store->at);
	store->at += bytes;
	return store->at - bytes;
}

#endif
