#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

void
trace_buf_grow(struct trace_buf *buf, size_t room)
{
	buf->capacity = TRACE_MAX(buf->capacity * 2, buf->len + room + 64);
	buf->bytes = trace_realloc(buf->bytes, buf->capacity, 1);
}

void
trace_buf_free(struct trace_buf *buf)
{
	free(buf->bytes);
	*buf = (struct trace_buf){ 0 };
}

void
trace_buf_printf(struct trace_buf *buf, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	size_t len = (size_t)vsnprintf(NULL, 0, format, values);
	va_end(values);
	va_start(values, format);
	buf->len += (size_t)vsnprintf(trace_buf_room(buf, len + 1), len + 1, format, values);
	va_end(values);
}

void
trace_buf_consume(struct trace_buf *buf, size_t count)
{
	buf->len -= count;
	if (count > 0)
		memmove(buf->bytes, buf->bytes + count, buf->len);
}
