/* Arguments as debug annotations. An empty or deep object or array goes as JSON text. */
#include <float.h>

#include "export/perfetto/writer.h"

/* Each level moves all below it once more, and protobuf parsers stop at 100. */
enum { MAX_NESTING = 16 };

/* Whether the text, which is no integer, is what a double would be printed as. */
static bool
survives_as_double(struct trace_str text)
{
	return text.len <= DBL_DIG && text.bytes[text.len - 1] != '0' &&
	    memchr(text.bytes, 'e', text.len) == NULL &&
	    memchr(text.bytes, 'E', text.len) == NULL &&
	    memmem(text.bytes, text.len, "0.0000", 6) == NULL;
}

/* Perfetto gets the nearest double. If that would be spelled differently, ours is kept beside it.
 */
static void
put_number(struct trace_buf *out, struct trace_str text)
{
	int64_t integer;
	uint64_t large;

	if (trace_parse_integer(text, &integer) && !trace_str_is(text, "-0")) {
		trace_proto_put_varint(out, ANNOTATION_INT, (uint64_t)integer);
	} else if (trace_parse_unsigned(text, 10, &large)) {
		trace_proto_put_varint(out, ANNOTATION_UINT, large);
	} else {
		trace_proto_put_double(out, ANNOTATION_DOUBLE, trace_parse_double(text));
		if (!survives_as_double(text))
			trace_proto_put_bytes(out, ANNOTATION_EXACT, text);
	}
}

/* Takes a string or a number. */
static struct trace_str
take_text(struct trace_cursor *value)
{
	value->at++;
	return trace_cursor_sized(value);
}

/* Perfetto does not count an item that has no value, but does count an object with no values. */
static void
put_placeholder(struct trace_buf *out)
{
	size_t member = trace_proto_open(out, ANNOTATION_MEMBERS);

	trace_proto_put_bytes(out, ANNOTATION_NAME, TRACE_STR(""));
	trace_proto_close(out, member);
	trace_proto_put_bytes(out, ANNOTATION_EXACT, TRACE_STR("null"));
}

static void put_value(struct writer *writer, struct trace_cursor *value, unsigned depth);

/* Takes an object or an array, and writes each part as that field. */
static void
put_parts(struct writer *writer, uint32_t field, struct trace_cursor *value, unsigned depth)
{
	bool has_keys = *value->at++ == TRACE_VALUE_OBJECT;

	while (*value->at != TRACE_VALUE_CLOSE) {
		size_t mark = trace_proto_open(&writer->out, field);

		if (has_keys) {
			struct trace_str key = take_text(value);

			trace_proto_put_varint(&writer->out, ANNOTATION_NAME_IID,
			    trace_perfetto_intern_text(
				writer, INTERNED_ANNOTATION_NAME, key, trace_hash(key)));
		}
		if (!has_keys && *value->at == TRACE_VALUE_NULL)
			put_placeholder(&writer->out);
		put_value(writer, value, depth + 1);
		trace_proto_close(&writer->out, mark);
	}
	value->at++;
}

static bool
has_parts(const struct trace_cursor *value, enum trace_value_tag container)
{
	return *value->at == (char)container && value->at[1] != TRACE_VALUE_CLOSE;
}

static void
put_value(struct writer *writer, struct trace_cursor *value, unsigned depth)
{
	char tag = *value->at;
	struct trace_buf *out = &writer->out;
	struct trace_str whole;

	if (tag == TRACE_VALUE_STRING) {
		trace_proto_put_bytes(out, ANNOTATION_STRING, take_text(value));
	} else if (tag == TRACE_VALUE_NUMBER) {
		put_number(out, take_text(value));
	} else if (tag == TRACE_VALUE_TRUE || tag == TRACE_VALUE_FALSE) {
		trace_proto_put_varint(out, ANNOTATION_BOOL, *value->at++ == TRACE_VALUE_TRUE);
	} else if (tag == TRACE_VALUE_NULL) {
		value->at++; /* Perfetto aborts on JSON text that is no object or array */
	} else if (has_parts(value, TRACE_VALUE_OBJECT) && depth < MAX_NESTING) {
		put_parts(writer, ANNOTATION_MEMBERS, value, depth);
	} else if (has_parts(value, TRACE_VALUE_ARRAY) && depth < MAX_NESTING) {
		put_parts(writer, ANNOTATION_ITEMS, value, depth);
	} else if (trace_value_next_item(value, &whole)) {
		size_t mark = trace_proto_open(out, ANNOTATION_JSON);

		trace_value_put_json(out, whole);
		trace_proto_close(out, mark);
	}
}

bool
trace_perfetto_put_annotations(struct writer *writer, struct trace_str args)
{
	struct trace_cursor value = trace_cursor_of(args);

	if (args.len == 0 || !has_parts(&value, TRACE_VALUE_OBJECT))
		return false;
	put_parts(writer, EVENT_ANNOTATIONS, &value, 0);
	return true;
}
