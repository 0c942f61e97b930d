/*
 * Page faults were a fifth of a pipeline's time on a 20 MB trace, so the tools ask for huge pages.
 * Any of this may fail harmlessly.
 */
#include "common/heap.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

enum {
	HUGE_PAGE_BYTES = 2 << 20,
	SMALL_TRACE_BYTES = 1 << 20, /* it uses this much so sparsely that small pages suit it */
	MAPPED_BYTES = 16 << 20,     /* malloc maps a block of this size by itself */
	GROWTH_BYTES = 32 << 20,
};

static _Atomic uintptr_t advised_until;

static void
advise(uintptr_t start, uintptr_t end)
{
	start -= start % (uintptr_t)getpagesize();
	madvise((void *)start, end - start, MADV_HUGEPAGE); /* NOLINT(performance-no-int-to-ptr) */
}

static void
advise_growth(void *memory, size_t bytes)
{
	uintptr_t start = advised_until, end = (uintptr_t)sbrk(0);

	if (end != start && atomic_compare_exchange_strong(&advised_until, &start, end) &&
	    end > start)
		advise(start, end);
	if (bytes >= MAPPED_BYTES)
		advise((uintptr_t)memory, (uintptr_t)memory + malloc_usable_size(memory));
}

void
cli_tune_heap(void)
{
	static void *volatile padding;

	/* What one thread frees the next can use, and little goes back and forth to the kernel. */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
	mallopt(M_TRIM_THRESHOLD, 3 * GROWTH_BYTES);
	mallopt(M_TOP_PAD, GROWTH_BYTES);

	/* Padding is never touched. It ends where a small trace's share leads up to a huge page. */
	uintptr_t start = (uintptr_t)(padding = malloc(1));

	advised_until =
	    (start + SMALL_TRACE_BYTES) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES + HUGE_PAGE_BYTES;
	padding = realloc(padding, advised_until - SMALL_TRACE_BYTES - start);
	trace_on_large_allocation(advise_growth);
}
