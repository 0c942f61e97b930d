#include "base/arena.h"

enum { MIN_PAGE_BYTES = 1024, MAX_PAGE_BYTES = 64 << 10 };

/* Heads a page, or names a kept arena. */
struct trace_arena_link {
	struct trace_arena_link *next;
	struct trace_arena *arena;
};

struct trace_arena *
trace_arena_new(size_t first_bytes)
{
	struct trace_arena *arena = trace_alloc(sizeof(*arena) + first_bytes);

	*arena = (struct trace_arena){ .at = (char *)(arena + 1),
		.end = (char *)(arena + 1) + first_bytes,
		.bytes = sizeof(*arena) + first_bytes,
		.references = 1 };
	return arena;
}

void
trace_arena_grow(struct trace_arena *arena, size_t bytes)
{
	size_t usual = TRACE_MIN(TRACE_MAX(4 * arena->bytes, MIN_PAGE_BYTES), MAX_PAGE_BYTES);
	size_t size = TRACE_MAX(bytes, usual);
	struct trace_arena_link *page = trace_alloc(sizeof(*page) + size);

	page->next = arena->pages;
	arena->pages = page;
	arena->at = (char *)(page + 1);
	arena->end = arena->at + size;
	arena->bytes += size;
}

struct trace_arena *
trace_arena_retain(struct trace_arena *arena)
{
	atomic_fetch_add_explicit(&arena->references, 1, memory_order_relaxed);
	return arena;
}

void
trace_arena_keep(struct trace_arena *arena, struct trace_arena *other)
{
	if (other == arena || (arena->kept != NULL && arena->kept->arena == other))
		return;

	struct trace_arena_link *link = trace_arena_alloc(arena, sizeof(*link));

	*link = (struct trace_arena_link){ arena->kept, trace_arena_retain(other) };
	arena->kept = link;
}

/* Drops a reference; the last one puts the arena on the list of the dead. */
static struct trace_arena *
drop(struct trace_arena *arena, struct trace_arena *dead)
{
	if (atomic_fetch_sub_explicit(&arena->references, 1, memory_order_acq_rel) > 1)
		return dead;
	arena->next_dead = dead;
	return arena;
}

/* A loop, since a chain of kept arenas can be as long as a stack is deep. */
void
trace_arena_release(struct trace_arena *arena)
{
	for (struct trace_arena *dead = arena != NULL ? drop(arena, NULL) : NULL; dead != NULL;) {
		arena = dead;
		dead = arena->next_dead;
		for (struct trace_arena_link *link = arena->kept; link != NULL; link = link->next)
			dead = drop(link->arena, dead);
		while (arena->pages != NULL) {
			struct trace_arena_link *page = arena->pages;

			arena->pages = page->next;
			free(page);
		}
		free(arena);
	}
}
