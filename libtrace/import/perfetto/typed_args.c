/* Protobuf messages as arguments, by the types that the schema knows. */
#include "base/base64.h"
#include "base/radix.h"
#include "import/perfetto/args.h"
#include "model/arg_keys.h"

enum { ADDRESS_MAPPING_IID = 2, ADDRESS_OFFSET = 3, ADDRESS_FIELDS };

static void
put_word(struct trace_buf *args, struct trace_str word)
{
	trace_value_put_valid(args, TRACE_VALUE_STRING, word);
}

static void
put_base64(struct reader *reader, struct trace_str bytes)
{
	reader->scratch.len = 0;
	trace_buf_put_base64(&reader->scratch, bytes);
	put_word(&reader->args, trace_buf_str(&reader->scratch));
}

static double
float_of(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static void
put_number(struct reader *reader, const struct proto_member *member, uint64_t value)
{
	struct trace_buf *args = &reader->args;
	const struct proto_member *name;

	switch (member->type) {
	case PROTO_DOUBLE:
		trace_value_put_double(args, trace_proto_double(value));
		break;
	case PROTO_FLOAT:
		trace_value_put_double(args, float_of((uint32_t)value));
		break;
	case PROTO_BOOL:
		put_bool(args, value);
		break;
	case PROTO_UINT64:
	case PROTO_FIXED64:
		put_unsigned(args, value);
		break;
	case PROTO_SINT32:
	case PROTO_SINT64:
		trace_value_put_int(args, (int64_t)((value >> 1) ^ -(value & 1)));
		break;
	case PROTO_INT32:
	case PROTO_SFIXED32:
		trace_value_put_int(args, (int32_t)value);
		break;
	case PROTO_ENUM:
		name = trace_proto_member(&reader->schema, member->type_key, (uint32_t)value);
		if (name != NULL)
			put_word(args, name->name);
		else
			trace_value_put_int(args, (int32_t)value);
		break;
	default:
		trace_value_put_int(args, (int64_t)value);
	}
}

/* Code that has no symbol is known by its library and its offset there. */
static void
put_address(struct reader *reader, const struct sequence *sequence, uint64_t iid)
{
	struct trace_proto_field address[ADDRESS_FIELDS];
	struct trace_buf *args = &reader->args;

	LOAD(reader, trace_perfetto_interned(reader, sequence, INTERNED_ADDRESS, iid), address);
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	put_word(args, TRACE_STR("native_symbol"));
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	put_word(args, TRACE_STR("mapping"));
	trace_value_put_string(args,
	    trace_perfetto_mapping_path(reader, sequence, address[ADDRESS_MAPPING_IID].value));
	put_word(args, TRACE_STR("rel_pc"));
	put_unsigned(args, address[ADDRESS_OFFSET].value);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
}

/* Writes the members of an interned SourceLocation. */
static void
put_location(struct reader *reader, const struct sequence *sequence, uint64_t iid)
{
	struct trace_proto_field location[LOCATION_FIELDS];
	struct trace_buf *args = &reader->args;

	LOAD(reader, trace_perfetto_interned(reader, sequence, INTERNED_LOCATION, iid), location);
	if (location[LOCATION_FILE].number != 0) {
		put_word(args, TRACE_STR("file_name"));
		trace_value_put_string(args, location[LOCATION_FILE].bytes);
	}
	if (location[LOCATION_FUNCTION].number != 0) {
		put_word(args, TRACE_STR("function_name"));
		trace_value_put_string(args, location[LOCATION_FUNCTION].bytes);
	}
	if (location[LOCATION_LINE].number != 0) {
		put_word(args, TRACE_STR("line_number"));
		put_unsigned(args, location[LOCATION_LINE].value);
	}
}

static void
put_interned(
    struct reader *reader, const struct sequence *sequence, enum proto_type type, uint64_t iid)
{
	static const enum interned_kind texts[PROTO_TYPES] = { [PROTO_SYMBOL_IID] =
								   INTERNED_KERNEL_SYMBOL,
		[PROTO_LOG_BODY_IID] = INTERNED_LOG_BODY,
		[PROTO_HISTOGRAM_IID] = INTERNED_HISTOGRAM_NAME,
		[PROTO_CORRELATION_IID] = INTERNED_CORRELATION };

	if (type == PROTO_ADDRESS_IID) {
		put_address(reader, sequence, iid);
	} else if (type == PROTO_LOCATION_IID) {
		trace_value_put_tag(&reader->args, TRACE_VALUE_OBJECT);
		put_location(reader, sequence, iid);
		trace_value_put_tag(&reader->args, TRACE_VALUE_CLOSE);
	} else if (type == PROTO_SYMBOL_IID) {
		trace_value_put_string(&reader->args, trace_perfetto_symbol(reader, sequence, iid));
	} else {
		trace_value_put_string(
		    &reader->args, trace_perfetto_interned(reader, sequence, texts[type], iid));
	}
}

/* Chrome's messages hold lists of annotations, which Perfetto shows as members of the message. */
static bool
holds_annotations(const struct reader *reader, const struct proto_member *member)
{
	return member->type == PROTO_MESSAGE && member->type_key == reader->annotation_type;
}

static void
put_value(struct reader *reader, const struct sequence *sequence, const struct proto_member *member,
    struct trace_proto_field field, unsigned depth)
{
	if (member->type == PROTO_MESSAGE)
		trace_perfetto_put_message(reader, sequence, member->type_key, field.bytes, depth);
	else if (member->type >= PROTO_LOCATION_IID)
		put_interned(reader, sequence, member->type, field.value);
	else if (member->type == PROTO_BYTES)
		put_base64(reader, field.bytes);
	else if (field.wire == TRACE_PROTO_BYTES)
		trace_value_put_string(&reader->args, field.bytes);
	else
		put_number(reader, member, field.value);
	check_size(reader, &reader->args);
}

/* The wire type of one value, which tells how packed ones are cut apart. */
static enum trace_proto_wire
wire_of(enum proto_type type)
{
	switch (type) {
	case PROTO_DOUBLE:
	case PROTO_FIXED64:
	case PROTO_SFIXED64:
		return TRACE_PROTO_FIXED64;
	case PROTO_FLOAT:
	case PROTO_FIXED32:
	case PROTO_SFIXED32:
		return TRACE_PROTO_FIXED32;
	case PROTO_INTEGER_OR_STRING:
	case PROTO_STRING:
	case PROTO_MESSAGE:
	case PROTO_BYTES:
		return TRACE_PROTO_BYTES;
	default:
		return TRACE_PROTO_VARINT;
	}
}

/* Writes reader->fields from first to before end, which all belong to one repeated member. */
static void
put_repeated(struct reader *reader, const struct sequence *sequence,
    const struct proto_member *member, size_t first, size_t end, unsigned depth)
{
	enum trace_proto_wire wire = wire_of(member->type);

	trace_value_put_tag(&reader->args, TRACE_VALUE_ARRAY);
	for (size_t i = first; i < end && may_nest(reader, depth); i++) {
		struct trace_proto_field field = reader->fields.items[i], item = { .wire = wire };

		if (wire == TRACE_PROTO_BYTES)
			put_value(reader, sequence, member, field, depth + 1);
		while (wire != TRACE_PROTO_BYTES && reader->fault == NULL &&
		    trace_proto_next_number(&field, wire, &item.value))
			put_value(reader, sequence, member, item, depth + 1);
	}
	trace_value_put_tag(&reader->args, TRACE_VALUE_CLOSE);
}

/* The values of a repeated field may lie anywhere in their message. This brings them together. */
static void
group_fields(struct trace_proto_field *fields, size_t count)
{
	size_t in_order = 1;

	while (in_order < count && fields[in_order - 1].number <= fields[in_order].number)
		in_order++;
	if (in_order >= count)
		return;

	struct trace_proto_field *copies = trace_realloc(NULL, count, sizeof(*copies));
	struct trace_ranked *order = trace_realloc(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		copies[i] = fields[i];
		order[i] = (struct trace_ranked){ fields[i].number, .pointer = &copies[i] };
	}
	trace_radix_sort(order, count);
	for (size_t i = 0; i < count; i++)
		fields[i] = *(struct trace_proto_field *)order[i].pointer;
	free(copies);
	free(order);
}

/* Writes a member for each number among reader->fields from first on, and takes those off. */
static void
put_members(struct reader *reader, const struct sequence *sequence, uint64_t type_key, size_t first,
    unsigned depth)
{
	size_t count = reader->fields.count;

	if (count > first)
		group_fields(reader->fields.items + first, count - first);
	for (size_t start = first, end = first; end < count && reader->fault == NULL; start = end) {
		uint32_t number = reader->fields.items[start].number;
		const struct proto_member *member =
		    trace_proto_member(&reader->schema, type_key, number);

		while (end < count && reader->fields.items[end].number == number)
			end++;

		struct trace_proto_field last = reader->fields.items[end - 1];

		if (member == NULL) {
			count_one(reader, TRACE_COUNT_UNKNOWN_ARGS);
		} else if (member->type == PROTO_LOCATION_IID && trace_str_is(member->name, ".")) {
			put_location(reader, sequence, last.value);
		} else if (holds_annotations(reader, member)) {
			for (size_t i = start; i < end && may_nest(reader, depth); i++)
				trace_perfetto_annotation(
				    reader, sequence, reader->fields.items[i].bytes, depth);
		} else {
			put_word(&reader->args, member->name);
			if (member->is_repeated)
				put_repeated(reader, sequence, member, start, end, depth);
			else
				put_value(reader, sequence, member, last, depth);
		}
	}
	reader->fields.count = first;
}

void
trace_perfetto_put_message(struct reader *reader, const struct sequence *sequence,
    uint64_t type_key, struct trace_str bytes, unsigned depth)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;
	size_t first = reader->fields.count;

	if (!may_nest(reader, depth))
		return;
	while (next_field(reader, &message, &field))
		keep_field(reader, field);
	trace_value_put_tag(&reader->args, TRACE_VALUE_OBJECT);
	put_members(reader, sequence, type_key, first, depth + 1);
	trace_value_put_tag(&reader->args, TRACE_VALUE_CLOSE);
}

void
trace_perfetto_typed_args(struct reader *reader, const struct sequence *sequence)
{
	struct trace_buf *extra = &reader->extra;

	trace_proto_add_track_event_types(&reader->schema);
	put_word(extra, TRACE_STR(TRACE_TYPED_ARGS));
	trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
	for (size_t i = 0; i < reader->fields.count; i++) {
		uint32_t number = reader->fields.items[i].number;

		if (number >= EVENT_FIRST_EXTENSION)
			trace_perfetto_look_ahead(reader);

		const struct proto_member *member =
		    trace_proto_member(&reader->schema, reader->event_type, number);

		if (member != NULL && (i == 0 || number != reader->fields.items[i - 1].number)) {
			put_word(extra, member->name);
			trace_value_put_tag(extra, TRACE_VALUE_TRUE);
		}
	}
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	put_members(reader, sequence, reader->event_type, 0, 1);
}
