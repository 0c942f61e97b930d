#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LARGE_BYTES = 32 << 10 };

static void (*out_of_memory_handler)(void) = abort;
static void (*large_allocation_observer)(void *memory, size_t bytes);

void
trace_on_large_allocation(void (*observer)(void *memory, size_t bytes))
{
	large_allocation_observer = observer;
}

void
trace_on_out_of_memory(void (*handler)(void))
{
	out_of_memory_handler = handler;
}

void
trace_out_of_memory(void)
{
	out_of_memory_handler();
	abort();
}

void *
trace_allocated(void *memory)
{
	if (memory == NULL)
		trace_out_of_memory();
	return memory;
}

void
trace_check_library_memory(void)
{
	if (errno == ENOMEM)
		trace_out_of_memory();
}

static void *
observed(void *memory, size_t bytes)
{
	trace_allocated(memory);
	if (bytes >= LARGE_BYTES && large_allocation_observer != NULL)
		large_allocation_observer(memory, bytes);
	return memory;
}

void *
trace_alloc(size_t bytes)
{
	return observed(malloc(TRACE_MAX(bytes, 1)), bytes);
}

void *
trace_alloc_zeroed(size_t count, size_t size)
{
	return observed(calloc(TRACE_MAX(count, 1), TRACE_MAX(size, 1)), count * size);
}

void *
trace_realloc(void *old, size_t count, size_t size)
{
	return observed(reallocarray(old, TRACE_MAX(count, 1), size), count * size);
}

char *
trace_strdup(const char *text)
{
	return trace_allocated(strdup(text));
}

char *
trace_asprintf(const char *format, ...)
{
	va_list values;
	char *text;

	va_start(values, format);
	int len = vasprintf(&text, format, values);
	va_end(values);
	return trace_allocated(len < 0 ? NULL : text);
}

void *
trace_array_grow(void *items, size_t *capacity, size_t size)
{
	/* There may be a million arrays of one large item each. */
	*capacity = TRACE_MAX(*capacity * 2, size < 32 ? 8 : 2);
	return trace_realloc(items, *capacity, size);
}
