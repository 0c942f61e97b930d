/* Arguments as debug annotations. What those cannot hold exactly goes as JSON text. */
#include <float.h>

#include "export/perfetto/writer.h"

/* Each level moves all below it once more, and protobuf parsers stop at 100. */
enum { MAX_NESTING = 16 };

void
trace_perfetto_put_number(
    struct writer *writer, struct trace_span text, uint32_t integer_field, uint32_t double_field)
{
	int64_t integer;

	if (trace_parse_integer(text, &integer))
		trace_proto_put_varint(&writer->out, integer_field, (uint64_t)integer);
	else
		trace_proto_put_double(&writer->out, double_field, trace_parse_double(text));
}

/* Whether the text is what an integer or a double would be printed as. */
static bool
survives_as_number(struct trace_span text)
{
	int64_t integer;

	if (trace_parse_integer(text, &integer))
		return !trace_span_is(text, "-0");
	return text.len <= DBL_DIG && text.bytes[text.len - 1] != '0' &&
	    memchr(text.bytes, 'e', text.len) == NULL &&
	    memchr(text.bytes, 'E', text.len) == NULL &&
	    memmem(text.bytes, text.len, "0.0000", 6) == NULL;
}

static void put_value(struct writer *writer, struct trace_span value, unsigned depth);

static void
put_members(struct writer *writer, uint32_t field, struct trace_span object, unsigned depth)
{
	struct trace_cursor members = trace_value_enter(object);
	struct trace_span key, value;

	while (trace_value_next_member(&members, &key, &value)) {
		size_t mark = trace_proto_open(&writer->out, field);

		trace_proto_put_varint(&writer->out, ANNOTATION_NAME_IID,
		    trace_perfetto_intern_text(
			writer, INTERNED_ANNOTATION_NAME, key, trace_hash(key)));
		put_value(writer, value, depth + 1);
		trace_proto_close(&writer->out, mark);
	}
}

static void
put_items(struct writer *writer, struct trace_span array, unsigned depth)
{
	struct trace_cursor items = trace_value_enter(array);

	for (struct trace_span item; trace_value_next_item(&items, &item);) {
		size_t mark = trace_proto_open(&writer->out, ANNOTATION_ITEMS);

		put_value(writer, item, depth + 1);
		trace_proto_close(&writer->out, mark);
	}
}

static bool
has_parts(struct trace_span value, enum trace_value_tag container)
{
	return trace_value_tag(value) == container && value.bytes[1] != TRACE_VALUE_CLOSE;
}

static void
put_value(struct writer *writer, struct trace_span value, unsigned depth)
{
	enum trace_value_tag tag = trace_value_tag(value);
	struct trace_buf *out = &writer->out;

	if (tag == TRACE_VALUE_STRING) {
		trace_proto_put_bytes(out, ANNOTATION_STRING, trace_value_text(value));
	} else if (tag == TRACE_VALUE_NUMBER && survives_as_number(trace_value_text(value))) {
		trace_perfetto_put_number(
		    writer, trace_value_text(value), ANNOTATION_INT, ANNOTATION_DOUBLE);
	} else if (tag == TRACE_VALUE_TRUE || tag == TRACE_VALUE_FALSE) {
		trace_proto_put_varint(out, ANNOTATION_BOOL, tag == TRACE_VALUE_TRUE);
	} else if (has_parts(value, TRACE_VALUE_OBJECT) && depth < MAX_NESTING) {
		put_members(writer, ANNOTATION_MEMBERS, value, depth);
	} else if (has_parts(value, TRACE_VALUE_ARRAY) && depth < MAX_NESTING) {
		put_items(writer, value, depth);
	} else {
		size_t mark = trace_proto_open(out, ANNOTATION_JSON);

		trace_value_put_json(out, value);
		trace_proto_close(out, mark);
	}
}

bool
trace_perfetto_put_annotations(struct writer *writer, struct trace_span args)
{
	if (!has_parts(args, TRACE_VALUE_OBJECT))
		return false;
	put_members(writer, EVENT_ANNOTATIONS, args, 0);
	return true;
}
