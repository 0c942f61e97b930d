/* Protobuf's wire format: a walker over the fields of a message, and a writer of them. */
#ifndef TRACE_BASE_PROTOBUF_H
#define TRACE_BASE_PROTOBUF_H

#include <endian.h>

#include "base/varint.h"

enum trace_proto_wire {
	TRACE_PROTO_VARINT = 0,
	TRACE_PROTO_FIXED64 = 1,
	TRACE_PROTO_BYTES = 2, /* a string, a message or packed numbers */
	TRACE_PROTO_FIXED32 = 5,
};

/* Either member is safe to use whatever the wire type, so a field of the wrong type is empty. */
struct trace_proto_field {
	uint32_t number;
	enum trace_proto_wire wire;
	uint64_t value;         /* 0 for bytes */
	struct trace_str bytes; /* within the message; absent for a number */
};

static inline uint64_t
trace_proto_varint(struct trace_cursor *cursor)
{
	if (cursor->at != cursor->end && (uint8_t)*cursor->at < 0x80)
		return (uint8_t)*cursor->at++;
	return trace_cursor_varint(cursor);
}

static inline uint64_t
trace_proto_number(struct trace_cursor *cursor, enum trace_proto_wire wire)
{
	if (wire == TRACE_PROTO_VARINT)
		return trace_proto_varint(cursor);

	size_t size = wire == TRACE_PROTO_FIXED64 ? 8 : 4;
	struct trace_str bytes = trace_cursor_bytes(cursor, size);
	uint64_t value = 0;

	if (bytes.len == size)
		memcpy(&value, bytes.bytes, size);
	return le64toh(value);
}

/* Takes the next field. False at the end, or with message->failed set if it is malformed. */
__attribute__((always_inline)) static inline bool
trace_proto_next(struct trace_cursor *message, struct trace_proto_field *field)
{
	if (message->at == message->end)
		return false;

	uint64_t key = trace_proto_varint(message);

	*field = (struct trace_proto_field){ .number = (uint32_t)(key >> 3), .wire = key & 7 };
	if (field->wire == TRACE_PROTO_VARINT)
		field->value = trace_proto_varint(message);
	else if (field->wire == TRACE_PROTO_BYTES)
		field->bytes = trace_cursor_bytes(message, trace_proto_varint(message));
	else if (field->wire == TRACE_PROTO_FIXED64 || field->wire == TRACE_PROTO_FIXED32)
		field->value = trace_proto_number(message, field->wire);
	else
		trace_cursor_fail(message);
	if (TRACE_UNLIKELY(key < 8 || key > UINT32_MAX))
		trace_cursor_fail(message);
	return !message->failed;
}

/* Fills fields[N] with the last field numbered N, or with zeros. False if it is malformed. */
static inline bool
trace_proto_load(struct trace_str message, struct trace_proto_field *fields, size_t count)
{
	struct trace_cursor cursor = trace_cursor_of(message);
	struct trace_proto_field field;

	memset(fields, 0, count * sizeof(*fields));
	while (trace_proto_next(&cursor, &field)) {
		if (field.number < count)
			fields[field.number] = field;
	}
	return !cursor.failed;
}

/* Takes the next of a repeated field's numbers, which have that wire type, packed or not. */
static inline bool
trace_proto_next_number(
    struct trace_proto_field *field, enum trace_proto_wire wire, uint64_t *value)
{
	if (field->wire != TRACE_PROTO_BYTES) {
		*value = field->value;
		field->wire = TRACE_PROTO_BYTES;
		return true;
	}
	if (field->bytes.len == 0)
		return false;

	struct trace_cursor packed = trace_cursor_of(field->bytes);

	*value = trace_proto_number(&packed, wire);
	field->bytes = trace_str_between(packed.at, packed.end);
	return !packed.failed;
}

static inline double
trace_proto_double(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* Writes a field's key, with room for that many bytes after it; trace_buf_commit() keeps them. */
static inline char *
trace_proto_start(struct trace_buf *buf, uint32_t number, enum trace_proto_wire wire, size_t room)
{
	return trace_varint_write(
	    trace_buf_room(buf, TRACE_VARINT_MAX_BYTES + room), (uint64_t)number << 3 | wire);
}

/* Cast a signed number to uint64_t: int32 and int64 fields are not zigzag. */
static inline void
trace_proto_put_varint(struct trace_buf *buf, uint32_t number, uint64_t value)
{
	char *out = trace_proto_start(buf, number, TRACE_PROTO_VARINT, TRACE_VARINT_MAX_BYTES);

	trace_buf_commit(buf, trace_varint_write(out, value));
}

static inline void
trace_proto_put_fixed64(struct trace_buf *buf, uint32_t number, uint64_t value)
{
	uint64_t bytes = htole64(value);
	char *out = trace_proto_start(buf, number, TRACE_PROTO_FIXED64, sizeof(bytes));

	trace_buf_commit(buf, mempcpy(out, &bytes, sizeof(bytes)));
}

static inline void
trace_proto_put_double(struct trace_buf *buf, uint32_t number, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	trace_proto_put_fixed64(buf, number, bits);
}

static inline void
trace_proto_put_bytes(struct trace_buf *buf, uint32_t number, struct trace_str bytes)
{
	char *out =
	    trace_proto_start(buf, number, TRACE_PROTO_BYTES, TRACE_VARINT_MAX_BYTES + bytes.len);

	trace_buf_commit(buf, trace_copy(trace_varint_write(out, bytes.len), bytes));
}

/* Opens a nested message, or packed numbers. Gives the mark that trace_proto_close() takes. */
static inline size_t
trace_proto_open(struct trace_buf *buf, uint32_t number)
{
	trace_buf_commit(buf, trace_proto_start(buf, number, TRACE_PROTO_BYTES, 1) + 1);
	return buf->len;
}

/* Fills in the length. Most fit the one byte kept for it; a longer one moves the content up. */
static inline void
trace_proto_close(struct trace_buf *buf, size_t mark)
{
	size_t len = buf->len - mark, extra = 0;

	for (size_t rest = len >> 7; rest != 0; rest >>= 7)
		extra++;
	if (extra > 0) {
		trace_buf_room(buf, extra);
		memmove(buf->bytes + mark + extra, buf->bytes + mark, len);
		buf->len += extra;
	}
	trace_varint_write(buf->bytes + mark - 1, len);
}

#endif
