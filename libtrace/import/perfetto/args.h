/* Builds the arguments of an event, and keeps them within the limits. */
#ifndef TRACE_IMPORT_PERFETTO_ARGS_H
#define TRACE_IMPORT_PERFETTO_ARGS_H

#include "import/perfetto/reader.h"

/* Interned text may be named many times over, so a small packet can make a huge event. */
static inline void
check_size(struct reader *reader, const struct trace_buf *part)
{
	if (TRACE_UNLIKELY(part->len > TRACE_MAX_EVENT_BYTES))
		exceed(reader, "an event is larger than the limit of 64 MiB");
}

static inline void
keep_field(struct reader *reader, struct trace_proto_field field)
{
	*TRACE_PUSH(reader->fields) = field;
	if (TRACE_UNLIKELY(reader->fields.count > 1 << 20))
		exceed(reader, "a typed argument has more than the limit of 1048576 fields");
}

/* Whether an object or array may open inside depth others. */
static inline bool
may_nest(struct reader *reader, unsigned depth)
{
	if (depth >= TRACE_MAX_ARG_NESTING)
		exceed(reader, "arguments nest deeper than the limit of 1000");
	check_size(reader, &reader->args);
	return reader->fault == NULL;
}

static inline void
open_object(struct trace_buf *object)
{
	object->len = 0;
	trace_value_put_tag(object, TRACE_VALUE_OBJECT);
}

/* NULL if it has no members. */
static inline const struct trace_text *
take_object(struct reader *reader, struct trace_buf *object)
{
	if (object->len == 1)
		return NULL;
	trace_value_put_tag(object, TRACE_VALUE_CLOSE);
	return trace_builder_value(&reader->builder, trace_buf_str(object));
}

/* Each adds a member, unless its value is absent. */
static inline void
put_text_member(struct trace_buf *object, const char *key, struct trace_str text)
{
	if (text.bytes != NULL) {
		trace_value_put_string(object, trace_str_of(key));
		trace_value_put_string(object, text);
	}
}

static inline void
put_int_member(struct trace_buf *object, const char *key, int64_t number)
{
	if (number != TRACE_NONE) {
		trace_value_put_string(object, trace_str_of(key));
		trace_value_put_int(object, number);
	}
}

static inline void
put_bool(struct trace_buf *args, uint64_t value)
{
	trace_value_put_tag(args, value != 0 ? TRACE_VALUE_TRUE : TRACE_VALUE_FALSE);
}

static inline void
put_unsigned(struct trace_buf *args, uint64_t value)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	trace_value_put_number(args, trace_str_between(text, trace_write_uint(text, value)));
}

#endif
