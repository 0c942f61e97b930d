#include "import/perfetto/schema.h"

#include "base/embed.h"
#include "base/protobuf.h"
#include "base/text.h"

TRACE_EMBED(
    trace_track_event_types, TRACE_FILE_TEXT("libtrace/import/perfetto/track_event_types.txt"));
TRACE_EMBED(trace_ftrace_types, TRACE_FILE_TEXT("libtrace/import/perfetto/ftrace_types.txt"));

/* From protobuf's descriptor.proto. */
enum { SET_FILES = 1 };
enum { FILE_PACKAGE = 2, FILE_MESSAGES = 4, FILE_ENUMS = 5, FILE_EXTENSIONS = 7 };
enum { TYPE_NAME = 1, TYPE_MEMBERS = 2 };
enum { MESSAGE_MESSAGES = 3, MESSAGE_ENUMS = 4, MESSAGE_EXTENSIONS = 6 };
enum { FIELD_NAME = 1, FIELD_EXTENDEE, FIELD_NUMBER, FIELD_LABEL, FIELD_TYPE, FIELD_TYPE_NAME };
enum { VALUE_NAME = 1, VALUE_NUMBER = 2 };
enum { LABEL_REPEATED = 3 };
enum { MAX_TYPE_NESTING = 100 };

static const char *const scalar_names[PROTO_TYPES] = { [PROTO_INT32] = "int32",
	[PROTO_INT64] = "int64",
	[PROTO_UINT64] = "uint64",
	[PROTO_FIXED64] = "fixed64",
	[PROTO_BOOL] = "bool",
	[PROTO_BYTES] = "bytes",
	[PROTO_LOCATION_IID] = "location",
	[PROTO_ADDRESS_IID] = "address",
	[PROTO_SYMBOL_IID] = "symbol",
	[PROTO_LOG_BODY_IID] = "log_body",
	[PROTO_HISTOGRAM_IID] = "histogram_name",
	[PROTO_CORRELATION_IID] = "correlation" };

static uint64_t
key_within(uint64_t scope_key, struct trace_str name)
{
	for (struct trace_str part; trace_str_split(&name, '.', &part);) {
		if (part.len > 0)
			scope_key = trace_hash_mix(scope_key, trace_hash(part));
	}
	return scope_key;
}

uint64_t
trace_proto_type_key(struct trace_str name)
{
	return key_within(0, name);
}

static struct proto_member *
add_member(struct proto_schema *schema, uint64_t type_key, uint64_t number, struct trace_str name)
{
	if (schema->arena == NULL)
		schema->arena = trace_arena_new(4096);

	struct proto_member *member = trace_arena_alloc(schema->arena, sizeof(*member));

	*member = (struct proto_member){
		.name = trace_text_str(trace_text_new(
		    schema->arena, name.len > 0 && trace_is_utf8(name) ? name : TRACE_STR("?")))
	};
	return trace_map_put(&schema->members, trace_hash_mix(type_key, number))->pointer = member;
}

/* Takes the next word of a .txt file. It is empty at the end. */
static struct trace_str
take_word(const char **text)
{
	while (*(*text += strspn(*text, " \n")) == '#')
		*text += strcspn(*text, "\n");

	const char *start = *text;

	*text += strcspn(start, " \n");
	return trace_str_between(start, *text);
}

static uint64_t
perfetto_type_key(struct trace_str name)
{
	return key_within(trace_proto_type_key(TRACE_STR("perfetto.protos")), name);
}

static void
set_type(struct proto_member *member, struct trace_str name)
{
	for (enum proto_type type = 0; type < PROTO_TYPES; type++) {
		if (scalar_names[type] != NULL && trace_str_is(name, scalar_names[type])) {
			member->type = type;
			return;
		}
	}
	member->type = PROTO_MESSAGE;
	member->type_key = perfetto_type_key(name);
}

static struct proto_member *
parse_member(
    struct proto_schema *schema, uint64_t type_key, struct trace_str word, uint64_t *number)
{
	bool is_repeated = word.bytes[word.len - 1] == '*';
	struct trace_str part = TRACE_NO_STR;

	word.len -= is_repeated;
	if (memchr(word.bytes, '=', word.len) != NULL && trace_str_split(&word, '=', &part))
		trace_parse_unsigned(part, 10, number);
	trace_str_split(&word, ':', &part);

	struct proto_member *member = add_member(schema, type_key, *number, part);

	member->is_repeated = is_repeated;
	member->type_key = trace_hash_mix(~type_key, *number);
	if (word.len > 0)
		set_type(member, word);
	return member;
}

/* Reads up to the bracket that closes the type. */
static void
parse_members(struct proto_schema *schema, uint64_t type_key, uint64_t number, const char **text)
{
	for (struct trace_str word = take_word(text); strchr("})", word.bytes[0]) == NULL;
	     number++) {
		struct proto_member *member = parse_member(schema, type_key, word, &number);

		word = take_word(text);
		if (trace_str_is(word, "{") || trace_str_is(word, "(")) {
			member->type = trace_str_is(word, "{") ? PROTO_MESSAGE : PROTO_ENUM;
			parse_members(
			    schema, member->type_key, member->type == PROTO_MESSAGE, text);
			word = take_word(text);
		}
	}
}

static void
parse_types(struct proto_schema *schema, const char *text, bool *is_done)
{
	for (struct trace_str name; !*is_done && (name = take_word(&text)).len > 0;) {
		take_word(&text);
		parse_members(schema, perfetto_type_key(name), 1, &text);
	}
	*is_done = true;
}

void
trace_proto_add_track_event_types(struct proto_schema *schema)
{
	parse_types(schema, trace_track_event_types, &schema->has_track_event_types);
}

void
trace_proto_add_ftrace_types(struct proto_schema *schema)
{
	parse_types(schema, trace_ftrace_types, &schema->has_ftrace_types);
}

/* An extension names the message that it belongs to. */
static bool
add_field(struct proto_schema *schema, uint64_t message_key, struct trace_str descriptor)
{
	struct trace_proto_field fields[FIELD_TYPE_NAME + 1];

	if (!trace_proto_load(descriptor, fields, TRACE_COUNT_OF(fields)) ||
	    fields[FIELD_TYPE].value > PROTO_SINT64)
		return false;
	if (fields[FIELD_EXTENDEE].number != 0)
		message_key = trace_proto_type_key(fields[FIELD_EXTENDEE].bytes);

	struct proto_member *member =
	    add_member(schema, message_key, fields[FIELD_NUMBER].value, fields[FIELD_NAME].bytes);

	member->type = (enum proto_type)fields[FIELD_TYPE].value;
	member->type_key = trace_proto_type_key(fields[FIELD_TYPE_NAME].bytes);
	member->is_repeated = fields[FIELD_LABEL].value == LABEL_REPEATED;
	return true;
}

static struct trace_str
name_in(struct trace_str descriptor, uint32_t number)
{
	struct trace_proto_field fields[FILE_PACKAGE + 1];

	trace_proto_load(descriptor, fields, TRACE_COUNT_OF(fields));
	return fields[number].bytes;
}

static bool
add_enum(struct proto_schema *schema, uint64_t scope_key, struct trace_str descriptor)
{
	uint64_t key = key_within(scope_key, name_in(descriptor, TYPE_NAME));
	struct trace_cursor message = trace_cursor_of(descriptor);
	struct trace_proto_field field, value[VALUE_NUMBER + 1];

	while (trace_proto_next(&message, &field)) {
		if (field.number != TYPE_MEMBERS)
			continue;
		if (!trace_proto_load(field.bytes, value, TRACE_COUNT_OF(value)))
			return false;
		add_member(
		    schema, key, (uint32_t)value[VALUE_NUMBER].value, value[VALUE_NAME].bytes);
	}
	return !message.failed;
}

static bool
add_message(struct proto_schema *schema, uint64_t key, struct trace_str descriptor, unsigned depth)
{
	struct trace_cursor message = trace_cursor_of(descriptor);
	struct trace_proto_field field;
	bool is_sound = depth < MAX_TYPE_NESTING;

	while (is_sound && trace_proto_next(&message, &field)) {
		if (field.number == TYPE_MEMBERS || field.number == MESSAGE_EXTENSIONS)
			is_sound = add_field(schema, key, field.bytes);
		else if (field.number == MESSAGE_ENUMS)
			is_sound = add_enum(schema, key, field.bytes);
		else if (field.number == MESSAGE_MESSAGES)
			is_sound =
			    add_message(schema, key_within(key, name_in(field.bytes, TYPE_NAME)),
				field.bytes, depth + 1);
	}
	return is_sound && !message.failed;
}

static bool
add_file(struct proto_schema *schema, struct trace_str descriptor)
{
	uint64_t package = trace_proto_type_key(name_in(descriptor, FILE_PACKAGE));
	struct trace_cursor message = trace_cursor_of(descriptor);
	struct trace_proto_field field;
	bool is_sound = true;

	while (is_sound && trace_proto_next(&message, &field)) {
		if (field.number == FILE_EXTENSIONS)
			is_sound = add_field(schema, 0, field.bytes);
		else if (field.number == FILE_ENUMS)
			is_sound = add_enum(schema, package, field.bytes);
		else if (field.number == FILE_MESSAGES)
			is_sound = add_message(schema,
			    key_within(package, name_in(field.bytes, TYPE_NAME)), field.bytes, 0);
	}
	return is_sound && !message.failed;
}

/* False the second time for the same bytes. */
static bool
is_new(struct proto_schema *schema, uint64_t key, struct trace_str descriptor)
{
	return trace_map_put(
		   &schema->descriptor_hashes, trace_hash_mix(key, trace_hash(descriptor)))
		   ->number++ == 0;
}

bool
trace_proto_add_files(struct proto_schema *schema, struct trace_str files)
{
	struct trace_cursor message = trace_cursor_of(files);
	struct trace_proto_field field;

	/* First, so that they replace nothing that the trace says. */
	trace_proto_add_track_event_types(schema);
	while (trace_proto_next(&message, &field)) {
		if (field.number == SET_FILES && is_new(schema, 0, field.bytes) &&
		    !add_file(schema, field.bytes))
			return false;
	}
	return !message.failed;
}

bool
trace_proto_add_message_field(
    struct proto_schema *schema, uint64_t owner_key, uint32_t number, struct trace_str descriptor)
{
	uint64_t key = trace_hash_mix(~owner_key, number);

	if (!is_new(schema, key, descriptor))
		return true;

	struct proto_member *member =
	    add_member(schema, owner_key, number, name_in(descriptor, TYPE_NAME));

	member->type = PROTO_MESSAGE;
	member->type_key = key;
	return add_message(schema, key, descriptor, 0);
}

void
trace_proto_schema_free(struct proto_schema *schema)
{
	trace_map_free(&schema->members);
	trace_map_free(&schema->descriptor_hashes);
	trace_arena_release(schema->arena);
}
