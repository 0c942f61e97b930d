/* Debug annotations, which become an event's arguments. */
#include "import/common/json_value.h"
#include "import/perfetto/args.h"
#include "model/value.h"

/* NestedValue, the older form of a dictionary or an array. */
enum nested_field {
	NESTED_TYPE = 1,
	NESTED_KEYS,
	NESTED_MEMBERS,
	NESTED_ITEMS,
	NESTED_INT,
	NESTED_DOUBLE,
	NESTED_BOOL,
	NESTED_STRING,
	NESTED_FIELDS
};

enum { NESTED_IS_DICTIONARY = 1, NESTED_IS_ARRAY = 2 };

struct trace_str
trace_perfetto_hex(struct reader *reader, uint64_t number)
{
	enum { MAX_BYTES = 18 };

	reader->scratch.len = 0;

	char *end = trace_buf_room(&reader->scratch, MAX_BYTES) + MAX_BYTES, *start = end;

	do {
		*--start = "0123456789abcdef"[number & 15];
		number >>= 4;
	} while (number != 0);
	*--start = 'x';
	*--start = '0';
	return trace_str_between(start, end);
}

static inline bool
next_numbered(struct reader *reader, struct trace_cursor *message, uint32_t number,
    struct trace_proto_field *field)
{
	while (next_field(reader, message, field)) {
		if (field->number == number)
			return true;
	}
	return false;
}

static void
put_nested(struct reader *reader, struct trace_str nested, unsigned depth)
{
	struct trace_buf *args = &reader->args;
	struct trace_cursor keys = trace_cursor_of(nested), values = keys;
	struct trace_proto_field fields[NESTED_FIELDS], key, value;

	LOAD(reader, nested, fields);

	uint64_t type = fields[NESTED_TYPE].value;

	if ((type == NESTED_IS_DICTIONARY || type == NESTED_IS_ARRAY) && may_nest(reader, depth)) {
		bool has_keys = type == NESTED_IS_DICTIONARY;

		trace_value_put_tag(args, has_keys ? TRACE_VALUE_OBJECT : TRACE_VALUE_ARRAY);
		while (next_numbered(
		    reader, &values, has_keys ? NESTED_MEMBERS : NESTED_ITEMS, &value)) {
			if (has_keys)
				trace_value_put_string(args,
				    next_numbered(reader, &keys, NESTED_KEYS, &key) ? key.bytes
										    : TRACE_NO_STR);
			put_nested(reader, value.bytes, depth + 1);
		}
		trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	} else if (fields[NESTED_INT].number != 0) {
		trace_value_put_int(args, (int64_t)fields[NESTED_INT].value);
	} else if (fields[NESTED_DOUBLE].number != 0) {
		trace_value_put_double(args, trace_proto_double(fields[NESTED_DOUBLE].value));
	} else if (fields[NESTED_BOOL].number != 0) {
		put_bool(args, fields[NESTED_BOOL].value);
	} else if (fields[NESTED_STRING].number != 0) {
		trace_value_put_string(args, fields[NESTED_STRING].bytes);
	} else {
		trace_value_put_tag(args, TRACE_VALUE_NULL);
	}
}

static unsigned
nesting_of(struct trace_str value)
{
	struct trace_cursor cursor = trace_cursor_of(value);
	unsigned depth = 0, deepest = 0;

	while (cursor.at != cursor.end) {
		char tag = *cursor.at++;

		if (tag == TRACE_VALUE_STRING || tag == TRACE_VALUE_NUMBER)
			trace_cursor_sized(&cursor);
		depth += tag == TRACE_VALUE_OBJECT || tag == TRACE_VALUE_ARRAY;
		depth -= tag == TRACE_VALUE_CLOSE;
		deepest = TRACE_MAX(deepest, depth);
	}
	return deepest;
}

/* Text that is not one JSON value, or that nests too deep, is kept as a string. */
static void
put_json(struct reader *reader, struct trace_str text, unsigned depth)
{
	struct trace_buf *args = &reader->args, *spaced = &reader->scratch;
	size_t start = args->len;

	/* An annotation has no other way to be an empty array, and a parser is slow to start. */
	if (trace_str_is(text, "[]") && depth < TRACE_MAX_ARG_NESTING) {
		trace_value_put_tag(args, TRACE_VALUE_ARRAY);
		trace_value_put_tag(args, TRACE_VALUE_CLOSE);
		return;
	}
	spaced->len = 0;
	trace_buf_put_str(spaced, text);
	trace_buf_putc(spaced, ' ');

	struct trace_str json = trace_buf_str(spaced);
	struct trace_json_result result = trace_json_parse_value(json, args);

	if (result.status != TRACE_JSON_WHOLE ||
	    trace_str_trim(trace_str_after(json, result.len)).len > 0 ||
	    depth + nesting_of(trace_str_after(trace_buf_str(args), start)) >
		TRACE_MAX_ARG_NESTING) {
		args->len = start;
		trace_value_put_string(args, text);
	}
}

/* An annotation's name, and the field that holds its value or the first part of it. */
struct annotation {
	struct trace_str bytes, name, type_name;
	struct trace_proto_field value;
};

static void
parse(struct reader *reader, const struct sequence *sequence, struct annotation *annotation)
{
	struct trace_cursor message = trace_cursor_of(annotation->bytes);
	struct trace_proto_field field;

	while (next_field(reader, &message, &field)) {
		if (field.number == ANNOTATION_NAME)
			annotation->name = field.bytes;
		else if (field.number == ANNOTATION_NAME_IID)
			annotation->name = trace_perfetto_interned(
			    reader, sequence, INTERNED_ANNOTATION_NAME, field.value);
		else if (field.number == ANNOTATION_TYPE_NAME)
			annotation->type_name = field.bytes;
		else if (field.number == ANNOTATION_TYPE_NAME_IID)
			annotation->type_name = trace_perfetto_interned(
			    reader, sequence, INTERNED_TYPE_NAME, field.value);
		else if (field.number <= ANNOTATION_STRING_IID || field.number == ANNOTATION_EXACT)
			annotation->value = field;
	}
}

static void put_value(
    struct reader *, const struct sequence *, const struct annotation *, unsigned);

static void
put_container(struct reader *reader, const struct sequence *sequence,
    const struct annotation *container, unsigned depth)
{
	bool has_keys = container->value.number == ANNOTATION_MEMBERS;
	struct trace_cursor message = trace_cursor_of(container->bytes);
	struct trace_proto_field field;

	trace_value_put_tag(&reader->args, has_keys ? TRACE_VALUE_OBJECT : TRACE_VALUE_ARRAY);
	while (may_nest(reader, depth) &&
	    next_numbered(reader, &message, container->value.number, &field)) {
		struct annotation part = { .bytes = field.bytes };

		parse(reader, sequence, &part);
		if (has_keys)
			trace_value_put_string(&reader->args, part.name);
		put_value(reader, sequence, &part, depth + 1);
	}
	trace_value_put_tag(&reader->args, TRACE_VALUE_CLOSE);
}

/* depth counts the containers around the value. One of a type that we cannot read is null. */
static void
put_value(struct reader *reader, const struct sequence *sequence,
    const struct annotation *annotation, unsigned depth)
{
	struct trace_buf *args = &reader->args;
	const struct trace_proto_field *field = &annotation->value;

	switch (field->number) {
	case ANNOTATION_BOOL:
		put_bool(args, field->value);
		break;
	case ANNOTATION_UINT:
		put_unsigned(args, field->value);
		break;
	case ANNOTATION_INT:
		trace_value_put_int(args, (int64_t)field->value);
		break;
	case ANNOTATION_DOUBLE:
		trace_value_put_double(args, trace_proto_double(field->value));
		break;
	case ANNOTATION_EXACT:
		if (trace_is_json_number(field->bytes))
			trace_value_put_number(args, field->bytes);
		else
			trace_value_put_tag(args, TRACE_VALUE_NULL);
		break;
	case ANNOTATION_POINTER:
		trace_value_put_string(args, trace_perfetto_hex(reader, field->value));
		break;
	case ANNOTATION_STRING:
		trace_value_put_string(args, field->bytes);
		break;
	case ANNOTATION_STRING_IID:
		trace_value_put_string(
		    args, trace_perfetto_interned(reader, sequence, INTERNED_STRING, field->value));
		break;
	case ANNOTATION_JSON:
		put_json(reader, field->bytes, depth);
		break;
	case ANNOTATION_NESTED:
		put_nested(reader, field->bytes, depth);
		break;
	case ANNOTATION_PROTO:
		trace_perfetto_look_ahead(reader);
		trace_proto_add_track_event_types(&reader->schema);
		trace_perfetto_put_message(reader, sequence,
		    trace_proto_type_key(annotation->type_name), field->bytes, depth);
		break;
	case ANNOTATION_MEMBERS:
	case ANNOTATION_ITEMS:
		put_container(reader, sequence, annotation, depth);
		break;
	default:
		trace_value_put_tag(args, TRACE_VALUE_NULL);
	}
}

void
trace_perfetto_annotation(
    struct reader *reader, const struct sequence *sequence, struct trace_str bytes, unsigned depth)
{
	struct annotation annotation = { .bytes = bytes };

	parse(reader, sequence, &annotation);
	if (reader->is_exact && trace_str_is(annotation.name, UNFINISHED_ANNOTATION))
		return;
	trace_value_put_string(&reader->args, annotation.name);
	put_value(reader, sequence, &annotation, depth);
}
