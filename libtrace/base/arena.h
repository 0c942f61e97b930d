/*
 * A reference-counted arena. What is allocated in an arena never moves and dies with it. An arena
 * whose objects point into another keeps that one alive; such links must form no cycle.
 * One thread at a time allocates and keeps; any may read, retain and release.
 */
#ifndef TRACE_BASE_ARENA_H
#define TRACE_BASE_ARENA_H

#include <stdatomic.h>
#include <stddef.h>

#include "base/memory.h"

struct trace_arena {
	char *at, *end;
	size_t bytes; /* taken from malloc so far */
	struct trace_arena_link *pages, *kept;
	struct trace_arena *next_dead;
	atomic_size_t references;
};

/* With one reference, and room for first_bytes before it needs another allocation. */
struct trace_arena *trace_arena_new(size_t first_bytes);
struct trace_arena *trace_arena_retain(struct trace_arena *arena);
void trace_arena_release(struct trace_arena *arena); /* accepts NULL */

/* Keeps other alive for as long as arena lives. Repeating the last call costs nothing. */
void trace_arena_keep(struct trace_arena *arena, struct trace_arena *other);

enum { TRACE_ARENA_KEEP_BYTES = 2 * sizeof(void *) }; /* what that call allocates */

void trace_arena_grow(struct trace_arena *arena, size_t bytes);

static inline size_t
trace_arena_rounded(size_t bytes)
{
	return (bytes + 7) & ~(size_t)7;
}

/* Uninitialised, and aligned to 8 bytes. */
static inline void *
trace_arena_alloc(struct trace_arena *arena, size_t bytes)
{
	bytes = trace_arena_rounded(bytes);
	if (TRACE_UNLIKELY((size_t)(arena->end - arena->at) < bytes))
		trace_arena_grow(arena, bytes);
	trace_prefetch_to_write(arena->at);
	arena->at += bytes;
	return arena->at - bytes;
}

#endif
