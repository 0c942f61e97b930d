/*
 * Page faults were a fifth of a pipeline's time on a 20 MB trace, so the tools ask for huge pages
 * wherever glibc's malloc takes memory. Any of this may fail harmlessly.
 */
#include "common/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"

enum {
	MAPPED_BYTES = 16 << 20, /* malloc maps a block of this size by itself */
	GROWTH_BYTES = 32 << 20,
	THREAD_HEAP_BYTES = 64 << 20, /* the size and alignment of other threads' heaps */
	TRIMMED_FROM_KB = 216 << 10,
	CHECKED_EVERY_BYTES = 4 << 20,
};

static uintptr_t main_heap;
static _Atomic uintptr_t main_heap_advised, thread_heaps_advised[64];

static void
advise(uintptr_t start, uintptr_t end)
{
	/* A gap in the range gives ENOMEM, which would pass for a failed allocation. */
	int cause = errno;

	start -= start % (uintptr_t)getpagesize();
	madvise((void *)start, end - start, MADV_HUGEPAGE); /* NOLINT(performance-no-int-to-ptr) */
	errno = cause;
}

/* The table of heaps that were advised saves a system call for each block. */
static void
advise_thread_heap(uintptr_t address)
{
	uintptr_t heap = address / THREAD_HEAP_BYTES;

	if (atomic_exchange(
		&thread_heaps_advised[heap % TRACE_COUNT_OF(thread_heaps_advised)], heap) != heap)
		advise(heap * THREAD_HEAP_BYTES, (heap + 1) * THREAD_HEAP_BYTES);
}

/* A block lies in the main heap, in a mapping of its own, or in the heap of another thread. */
static void
advise_for_block(void *memory, size_t bytes)
{
	uintptr_t address = (uintptr_t)memory, end = (uintptr_t)sbrk(0);

	if (address >= main_heap && address < end) {
		uintptr_t start = atomic_exchange(&main_heap_advised, end);

		if (start < end)
			advise(start, end);
	} else if (bytes >= MAPPED_BYTES) {
		advise(address, address + malloc_usable_size(memory));
	} else {
		advise_thread_heap(address);
	}
}

/* Freed memory stays resident. Near the bound of 300 MB, it is handed back to the kernel. */
static void
trim_if_large(size_t bytes)
{
	static _Atomic size_t allocated;
	static _Atomic long next_peak_kb = TRIMMED_FROM_KB;
	size_t before = atomic_fetch_add(&allocated, bytes);
	struct rusage usage;

	if (before / CHECKED_EVERY_BYTES == (before + bytes) / CHECKED_EVERY_BYTES ||
	    getrusage(RUSAGE_SELF, &usage) < 0 || usage.ru_maxrss < next_peak_kb)
		return;
	next_peak_kb = usage.ru_maxrss + usage.ru_maxrss / 32;
	malloc_trim(0);
}

static void
observe(void *memory, size_t bytes)
{
	advise_for_block(memory, bytes);
	trim_if_large(bytes);
}

void
cli_tune_heap(void)
{
	/*
	 * Each of malloc's arenas keeps the most that it ever held, so one for each of 16 threads
	 * doubles the peak. With only one, the threads wait for its lock.
	 */
	mallopt(M_ARENA_MAX, 2);
	/* Memory that goes back to the kernel has to be faulted in again for the next batch. */
	mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
	mallopt(M_TRIM_THRESHOLD, 3 * GROWTH_BYTES);
	mallopt(M_TOP_PAD, GROWTH_BYTES);
	main_heap_advised = main_heap = (uintptr_t)sbrk(0);
	trace_on_large_allocation(observe);
}
