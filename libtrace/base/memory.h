/*
 * Allocation that never returns NULL. yajl cannot survive a failed allocation, so the whole
 * library treats one alike: it calls the program's handler, which must not return.
 */
#ifndef TRACE_BASE_MEMORY_H
#define TRACE_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define TRACE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TRACE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TRACE_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TRACE_UNLIKELY(test) __builtin_expect(!!(test), 0)
#define TRACE_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Replaces the default handler, abort(). It may be called on any thread. */
void trace_on_out_of_memory(void (*handler)(void));

/* Has an observer hear of each block of 32 KiB or more, on any thread. */
void trace_on_large_allocation(void (*observer)(void *memory, size_t bytes));

/* For allocations that another library makes and reports as failed. */
_Noreturn void trace_out_of_memory(void);
__attribute__((returns_nonnull)) void *trace_allocated(void *memory_or_null);

/* For a library that passes such a failure off as bad input. Clear errno before calling that. */
void trace_check_library_memory(void);

/* Release all of these with free(). */
__attribute__((returns_nonnull, malloc)) void *trace_alloc(size_t bytes);
__attribute__((returns_nonnull, malloc)) void *trace_alloc_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *trace_realloc(void *old, size_t count, size_t size);
__attribute__((returns_nonnull, malloc)) char *trace_strdup(const char *text);
__attribute__((returns_nonnull, malloc)) TRACE_PRINTF(1) char *trace_asprintf(const char *, ...);

#define TRACE_NEW(type) ((type *)trace_alloc_zeroed(1, sizeof(type)))

/*
 * Memory that another core used last can take 100 ns a line to fetch, even to overwrite. A loop
 * that moves on by up to two lines a step hides that by asking for them this far ahead.
 */
enum { TRACE_PREFETCH_BYTES = 3072 };

static inline void
trace_prefetch_to_read(const void *at)
{
	__builtin_prefetch((const char *)at + TRACE_PREFETCH_BYTES);
	__builtin_prefetch((const char *)at + TRACE_PREFETCH_BYTES + 64);
}

static inline void
trace_prefetch_to_write(const void *at)
{
#ifdef __x86_64__
	/* The compiler keeps to the first x86-64, on which this instruction does nothing. */
	__asm__("prefetchw %c1(%0); prefetchw %c1+64(%0)" : : "r"(at), "i"(TRACE_PREFETCH_BYTES));
#else
	__builtin_prefetch((const char *)at + TRACE_PREFETCH_BYTES, 1);
	__builtin_prefetch((const char *)at + TRACE_PREFETCH_BYTES + 64, 1);
#endif
}

/* A growing array. All zeros is empty; release it with free(array.items). */
#define TRACE_ARRAY(type) \
	struct { \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, capacity; \
	}

/* Adds an uninitialised item and gives its address. Evaluates array more than once. */
#define TRACE_PUSH(array) \
	(TRACE_UNLIKELY((array).count == (array).capacity) \
		? (void)((array).items = trace_array_grow( \
			     (void *)(array).items, &(array).capacity, sizeof(*(array).items))) \
		: (void)0, \
	    &(array).items[(array).count++])

__attribute__((returns_nonnull)) void *trace_array_grow(void *items, size_t *capacity, size_t size);

#endif
