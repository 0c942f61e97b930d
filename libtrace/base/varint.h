/* LEB128 integers, as the binary stream and protobuf write them. */
#ifndef TRACE_BASE_VARINT_H
#define TRACE_BASE_VARINT_H

#include <stdint.h>

#include "base/buf.h"

enum { TRACE_VARINT_MAX_BYTES = 10 };

/* Reads bytes that may lie. A read past the end sets `failed` and gives zero or an empty string. */
struct trace_cursor {
	const char *at, *end;
	bool failed;
};

static inline char *
trace_varint_write(char *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (char)(value | 0x80);
	*out++ = (char)value;
	return out;
}

/* The same without a loop, which sizes that vary would mispredict. It needs room for four bytes. */
static inline char *
trace_varint_write_flat(char *out, uint64_t value)
{
	if (TRACE_UNLIKELY(value >> 28 != 0))
		return trace_varint_write(out, value);

	unsigned more = (unsigned)(63 - __builtin_clzll(value | 1)) / 7;
	uint32_t halves = (uint32_t)((value & 0x3fff) | value >> 14 << 16);
	uint32_t groups = (halves & 0x007f007f) | (halves & 0x3f803f80) << 1;

	memcpy(out, &(uint32_t){ groups | 0x808080U >> (24 - 8 * more) }, sizeof(uint32_t));
	return out + more + 1;
}

static inline void
trace_buf_put_varint(struct trace_buf *buf, uint64_t value)
{
	trace_buf_commit(
	    buf, trace_varint_write(trace_buf_room(buf, TRACE_VARINT_MAX_BYTES), value));
}

/* A varint length, then the bytes. */
static inline void
trace_buf_put_sized(struct trace_buf *buf, struct trace_str str)
{
	trace_buf_put_varint(buf, str.len);
	trace_buf_put_str(buf, str);
}

static inline uint64_t
trace_zigzag(int64_t value)
{
	return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t
trace_unzigzag(uint64_t value)
{
	return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline struct trace_cursor
trace_cursor_of(struct trace_str str)
{
	return (
	    struct trace_cursor){ str.bytes, str.len > 0 ? str.bytes + str.len : str.bytes, false };
}

static inline uint64_t
trace_cursor_fail(struct trace_cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
	return 0;
}

static inline uint64_t
trace_cursor_varint(struct trace_cursor *cursor)
{
	const char *at = cursor->at;
	uint64_t value = 0;

	for (unsigned shift = 0; at != cursor->end && shift < 64; shift += 7) {
		uint8_t byte = (uint8_t)*at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			cursor->at = at;
			return value;
		}
	}
	return trace_cursor_fail(cursor);
}

static inline struct trace_str
trace_cursor_bytes(struct trace_cursor *cursor, uint64_t len)
{
	if (len > (uint64_t)(cursor->end - cursor->at))
		len = trace_cursor_fail(cursor);
	cursor->at += len;
	return (struct trace_str){ cursor->at - len, len };
}

static inline struct trace_str
trace_cursor_sized(struct trace_cursor *cursor)
{
	return trace_cursor_bytes(cursor, trace_cursor_varint(cursor));
}

#endif
