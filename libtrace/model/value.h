/*
 * Typed values: any JSON value as one byte string, with numbers kept as their text. A value is a
 * tag; a string or number adds a varint length and its bytes; an array adds values, an object a
 * string and a value for each member, and both end in TRACE_VALUE_CLOSE.
 */
#ifndef TRACE_MODEL_VALUE_H
#define TRACE_MODEL_VALUE_H

#include "base/varint.h"

enum trace_value_tag {
	TRACE_VALUE_ABSENT = 0,
	TRACE_VALUE_NULL = 'n',
	TRACE_VALUE_FALSE = 'f',
	TRACE_VALUE_TRUE = 't',
	TRACE_VALUE_NUMBER = '#',
	TRACE_VALUE_STRING = '"',
	TRACE_VALUE_ARRAY = '[',
	TRACE_VALUE_OBJECT = '{',
	TRACE_VALUE_CLOSE = '.',
};

static inline void
trace_value_put_tag(struct trace_buf *buf, enum trace_value_tag tag)
{
	trace_buf_putc(buf, (char)tag);
}

/* For text that is known to be valid: UTF-8 for a string, and JSON for a number. */
static inline void
trace_value_put_valid(struct trace_buf *buf, enum trace_value_tag tag, struct trace_str text)
{
	char *out = trace_buf_room(buf, 1 + TRACE_VARINT_MAX_BYTES + text.len);

	*out = (char)tag;
	trace_buf_commit(buf, trace_copy(trace_varint_write(out + 1, text.len), text));
}

static inline void
trace_value_put_number(struct trace_buf *buf, struct trace_str text)
{
	trace_value_put_valid(buf, TRACE_VALUE_NUMBER, text);
}

/* For keys too. Stray bytes become valid UTF-8. */
void trace_value_put_string(struct trace_buf *buf, struct trace_str text);
void trace_value_put_int(struct trace_buf *buf, int64_t number);

/* In the fewest digits that read back the same; NaN and the infinities become strings. */
void trace_value_put_double(struct trace_buf *buf, double number);

/* Whether bytes from outside are exactly one well-formed value. The rest assume that it is. */
bool trace_value_is_valid(struct trace_str value);

static inline enum trace_value_tag
trace_value_tag(struct trace_str value)
{
	return value.len > 0 ? (enum trace_value_tag)value.bytes[0] : TRACE_VALUE_ABSENT;
}

/* The text of a string or number; absent for any other value. */
struct trace_str trace_value_text(struct trace_str value);

/* Starts a walk over the items of an array or the members of an object. Others have none. */
struct trace_cursor trace_value_enter(struct trace_str value);
bool trace_value_next_item(struct trace_cursor *array, struct trace_str *value);
bool trace_value_next_member(
    struct trace_cursor *object, struct trace_str *key, struct trace_str *value);

/* The last member of that name, or absent. */
struct trace_str trace_value_member(struct trace_str object, struct trace_str key);

/* What a path such as "data.frames[2].url" leads to, or absent. A key may hold dots itself. */
struct trace_str trace_value_find(struct trace_str value, struct trace_str path);

/*
 * Writes an object with the members of both. Where both have a key, objects merge in turn, and
 * otherwise the later wins. What is no object counts as an empty one.
 */
void trace_value_merge(struct trace_buf *buf, struct trace_str earlier, struct trace_str later);

/* Writes it as JSON on one line. */
void trace_value_put_json(struct trace_buf *buf, struct trace_str value);

#endif
