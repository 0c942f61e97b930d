#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void (*out_of_memory_handler)(void) = abort;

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

void *
trace_alloc(size_t bytes)
{
	return trace_allocated(malloc(TRACE_MAX(bytes, 1)));
}

void *
trace_alloc_zeroed(size_t count, size_t size)
{
	return trace_allocated(calloc(TRACE_MAX(count, 1), TRACE_MAX(size, 1)));
}

void *
trace_realloc(void *old, size_t count, size_t size)
{
	return trace_allocated(reallocarray(old, TRACE_MAX(count, 1), size));
}

char *
trace_strdup(const char *text)
{
	return trace_allocated(strdup(text));
}

char *
trace_format(const char *format, ...)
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
