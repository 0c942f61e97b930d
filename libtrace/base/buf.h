/* A growing byte buffer. All zeros is empty. */
#ifndef TRACE_BASE_BUF_H
#define TRACE_BASE_BUF_H

#include "base/memory.h"
#include "base/str.h"

struct trace_buf {
	char *bytes;
	size_t len, capacity;
};

void trace_buf_grow(struct trace_buf *buf, size_t room);
void trace_buf_free(struct trace_buf *buf); /* leaves it empty and usable */
TRACE_PRINTF(2) void trace_buf_printf(struct trace_buf *buf, const char *format, ...);

/* Drops the first count bytes. */
void trace_buf_consume(struct trace_buf *buf, size_t count);

/* Gives the end of the buffer, with room bytes to write; trace_buf_commit() keeps them. */
static inline char *
trace_buf_room(struct trace_buf *buf, size_t room)
{
	if (TRACE_UNLIKELY(buf->capacity - buf->len <= room))
		trace_buf_grow(buf, room);
	return buf->bytes + buf->len;
}

static inline void
trace_buf_commit(struct trace_buf *buf, const char *end)
{
	buf->len = (size_t)(end - buf->bytes);
}

static inline void
trace_buf_put(struct trace_buf *buf, const void *bytes, size_t len)
{
	if (len > 0)
		memcpy(trace_buf_room(buf, len), bytes, len);
	buf->len += len;
}

static inline void
trace_buf_put_str(struct trace_buf *buf, struct trace_str str)
{
	trace_buf_put(buf, str.bytes, str.len);
}

static inline void
trace_buf_puts(struct trace_buf *buf, const char *text)
{
	trace_buf_put(buf, text, strlen(text));
}

static inline void
trace_buf_putc(struct trace_buf *buf, char byte)
{
	*trace_buf_room(buf, 1) = byte;
	buf->len++;
}

static inline void
trace_buf_put_spaces(struct trace_buf *buf, size_t count)
{
	memset(trace_buf_room(buf, count), ' ', count);
	buf->len += count;
}

/* Valid until the buffer next grows. Never absent. */
static inline struct trace_str
trace_buf_str(const struct trace_buf *buf)
{
	return (struct trace_str){ buf->bytes != NULL ? buf->bytes : "", buf->len };
}

#endif
