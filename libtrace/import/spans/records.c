#include "import/spans/records.h"

#include <stdio.h>

#include "base/limits.h"

const struct record_schema trace_record_any = { NULL, NULL };

/* An open object or array. */
struct frame {
	const struct record_schema *schema; /* NULL for an array */
	const struct record_field *field;   /* that its next value belongs to; NULL to skip that */
	size_t start;                       /* of an object's content in the record */
	const char *outer_fault;
	bool has_keys, has_known_keys;
};

struct record_parser {
	yajl_handle yajl;
	struct span_reader *reader;
	struct record_field document;
	struct trace_buf record;
	const char *fault; /* of the innermost object that will be taken */

	TRACE_ARRAY(struct frame) frames; /* the first is the input, as an array of documents */
	struct frame *top;

	/* A value that is being skipped or kept whole has no frames. */
	size_t inner_depth, kept_start;
	bool is_kept;

	uint64_t offset;     /* of the text being parsed */
	size_t silent_bytes; /* that have been parsed since the last key */
};

static const char wrong_type[] = "a member has a value of the wrong type";

/* Generic printers of protobuf may spell "traceId" as "trace_id". */
static bool
is_snake_case_of(struct trace_str key, const char *name)
{
	for (size_t i = 0; i < key.len; i++, name++) {
		char letter = key.bytes[i];

		if (letter == '_' && i + 1 < key.len)
			letter = (char)(key.bytes[++i] - ('a' - 'A'));
		if (*name == '\0' || letter != *name)
			return false;
	}
	return *name == '\0';
}

/* Keys are short, so a call of memcmp() would cost more than the comparison. */
static inline bool
has_same_bytes(const char *name, struct trace_str key)
{
	if (key.len < 4)
		return name[0] == key.bytes[0] && name[key.len / 2] == key.bytes[key.len / 2] &&
		    name[key.len - 1] == key.bytes[key.len - 1];
	for (size_t at = 0; at + 4 < key.len; at += 4) {
		if (trace_load(name + at, 4) != trace_load(key.bytes + at, 4))
			return false;
	}
	return trace_load(name + key.len - 4, 4) == trace_load(key.bytes + key.len - 4, 4);
}

static const struct record_field *
find_field(const struct record_schema *schema, struct trace_str key)
{
	for (const struct record_field *field = schema->fields; field->key != NULL; field++) {
		if (field->key_len == key.len && key.len > 0 && has_same_bytes(field->key, key))
			return field;
	}
	for (const struct record_field *field = schema->fields; field->key != NULL; field++) {
		if (field->key_len == 0 ||
		    (field->key_len < key.len && is_snake_case_of(key, field->key)))
			return field;
	}
	return NULL;
}

static int
on_key(void *context, const unsigned char *bytes, size_t len)
{
	struct record_parser *parser = context;
	struct trace_str key = { (const char *)bytes, len };
	struct frame *top = parser->top;

	parser->silent_bytes = 0;
	if (parser->inner_depth > 0) {
		if (parser->is_kept)
			trace_value_put_string(&parser->record, key);
		return 1;
	}
	top->field = find_field(top->schema, key);
	top->has_keys = true;
	if (top->field != NULL) {
		top->has_known_keys = true;
		if (top->field->key_len == 0)
			trace_proto_put_bytes(&parser->record, 1, key);
	}
	return 1;
}

/* Adds a token of a value that is kept whole. */
static void
keep_token(struct record_parser *parser, enum trace_value_tag tag, struct trace_str text)
{
	if (tag == TRACE_VALUE_STRING)
		trace_value_put_string(&parser->record, text);
	else if (tag == TRACE_VALUE_NUMBER)
		trace_value_put_number(&parser->record, text);
	else
		trace_value_put_tag(&parser->record, tag);
}

/* Callbacks give 0 to stop yajl. */
static int
stop_with(struct record_parser *parser, const char *fault)
{
	parser->fault = fault;
	return 0;
}

static inline int
take_scalar(struct record_parser *parser, enum trace_value_tag tag, struct trace_str text)
{
	const struct record_field *field = parser->top->field;

	if (parser->inner_depth > 0) {
		if (parser->is_kept)
			keep_token(parser, tag, text);
	} else if (field == NULL || (tag == TRACE_VALUE_NULL && parser->frames.count > 1)) {
		return 1;
	} else if (field->schema == NULL && text.bytes != NULL) {
		trace_proto_put_bytes(&parser->record, field->number, text);
	} else if (field->schema == NULL) {
		trace_proto_put_varint(&parser->record, field->number, tag == TRACE_VALUE_TRUE);
	} else if (field->schema == &trace_record_any) {
		size_t start = trace_proto_open(&parser->record, field->number);

		keep_token(parser, tag, text);
		trace_proto_close(&parser->record, start);
	} else if (field == &parser->document) {
		return stop_with(parser, "an object was expected");
	} else {
		parser->fault = wrong_type;
	}
	return 1;
}

static int
on_null(void *context)
{
	return take_scalar(context, TRACE_VALUE_NULL, TRACE_NO_STR);
}

static int
on_boolean(void *context, int value)
{
	return take_scalar(context, value ? TRACE_VALUE_TRUE : TRACE_VALUE_FALSE, TRACE_NO_STR);
}

static int
on_number(void *context, const char *text, size_t len)
{
	return take_scalar(context, TRACE_VALUE_NUMBER, (struct trace_str){ text, len });
}

static int
on_string(void *context, const unsigned char *text, size_t len)
{
	return take_scalar(
	    context, TRACE_VALUE_STRING, (struct trace_str){ (const char *)text, len });
}

static void
open_frame(struct record_parser *parser, const struct record_field *field, bool is_object)
{
	struct frame *frame = parser->top = TRACE_PUSH(parser->frames);

	if (!is_object) {
		*frame = (struct frame){ .field = field };
	} else if (field->schema->take == NULL) {
		*frame = (struct frame){ .schema = field->schema,
			.start = trace_proto_open(&parser->record, field->number) };
	} else {
		*frame = (struct frame){ .schema = field->schema,
			.start = parser->record.len,
			.outer_fault = parser->fault };
		parser->fault = NULL;
	}
}

static inline int
open_value(struct record_parser *parser, enum trace_value_tag tag)
{
	const struct record_field *field = parser->top->field;

	if (parser->frames.count + parser->inner_depth >= TRACE_MAX_ARG_NESTING)
		return stop_with(parser, "values are nested too deeply");
	if (parser->inner_depth == 0) {
		parser->is_kept = field != NULL && field->schema == &trace_record_any;
		if (parser->is_kept) {
			parser->kept_start = trace_proto_open(&parser->record, field->number);
		} else if (field != NULL && field->schema != NULL) {
			open_frame(parser, field, tag == TRACE_VALUE_OBJECT);
			return 1;
		} else if (field != NULL) {
			parser->fault = wrong_type;
		}
	}
	parser->inner_depth++;
	if (parser->is_kept)
		trace_value_put_tag(&parser->record, tag);
	return 1;
}

static int
on_object(void *context)
{
	return open_value(context, TRACE_VALUE_OBJECT);
}

static int
on_array(void *context)
{
	return open_value(context, TRACE_VALUE_ARRAY);
}

/* The collector writes its logs and metrics in the same way as its spans, maybe to the same file.
 */
static void
pass_over_document(struct span_output *out)
{
	if (out->import != NULL)
		trace_diagnostics_count(out->import->diag, TRACE_COUNT_FOREIGN_LINES, 1);
	else
		out->has_failed = true;
}

static void
close_frame(struct record_parser *parser)
{
	const struct frame *frame = parser->top--;
	struct span_output *out = &parser->reader->out;

	parser->frames.count--;
	if (frame->schema == NULL)
		return;
	if (frame->schema->take == NULL) {
		trace_proto_close(&parser->record, frame->start);
		return;
	}
	out->offset = parser->offset + yajl_get_bytes_consumed(parser->yajl);
	if (parser->top->field == &parser->document && frame->has_keys && !frame->has_known_keys)
		pass_over_document(out);
	else
		frame->schema->take(parser->reader,
		    trace_str_between(parser->record.bytes + frame->start,
			parser->record.bytes + parser->record.len),
		    parser->fault);
	parser->record.len = frame->start;
	parser->fault = frame->outer_fault;
}

static int
on_close(void *context)
{
	struct record_parser *parser = context;

	if (parser->inner_depth == 0) {
		close_frame(parser);
		return !parser->reader->out.has_failed;
	}
	parser->inner_depth--;
	if (parser->is_kept) {
		trace_value_put_tag(&parser->record, TRACE_VALUE_CLOSE);
		if (parser->inner_depth == 0)
			trace_proto_close(&parser->record, parser->kept_start);
	}
	return 1;
}

static void
start_yajl(struct record_parser *parser)
{
	static const yajl_callbacks callbacks = { on_null, on_boolean, NULL, NULL, on_number,
		on_string, on_object, on_key, on_close, on_array, on_close };

	parser->yajl = trace_json_parser_new(&callbacks, parser);
}

struct record_parser *
trace_record_parser_new(const struct record_schema *schema, struct span_reader *reader)
{
	struct record_parser *parser = TRACE_NEW(struct record_parser);

	parser->reader = reader;
	trace_buf_room(&parser->record, 1); /* so that even an empty record has an address */
	parser->document.schema = schema;
	open_frame(parser, &parser->document, false);
	start_yajl(parser);
	return parser;
}

void
trace_record_parser_free(struct record_parser *parser)
{
	if (parser == NULL)
		return;
	yajl_free(parser->yajl);
	trace_buf_free(&parser->record);
	free(parser->frames.items);
	free(parser);
}

bool
trace_record_parser_is_between_documents(const struct record_parser *parser)
{
	return parser->frames.count == 1;
}

void
trace_record_parser_abandon(struct record_parser *parser)
{
	if (parser->inner_depth > 0 && parser->is_kept) {
		parser->record.len = parser->kept_start;
		trace_proto_close(&parser->record, parser->kept_start);
	}
	parser->inner_depth = parser->silent_bytes = 0;
	while (parser->frames.count > 1) {
		parser->fault = "";
		parser->top->has_keys = false;
		close_frame(parser);
	}
	parser->fault = NULL;
	yajl_free(parser->yajl);
	start_yajl(parser);
}

size_t
trace_record_parser_feed(struct record_parser *parser, struct trace_str text, uint64_t offset)
{
	struct span_output *out = &parser->reader->out;

	parser->offset = offset;
	parser->silent_bytes += text.len;

	yajl_status status = trace_json_feed(parser->yajl, text);

	if (status == yajl_status_ok) {
		out->offset = offset + text.len;
		if (trace_record_parser_is_between_documents(parser))
			parser->silent_bytes = 0;
		if (parser->record.len > TRACE_MAX_EVENT_BYTES ||
		    parser->silent_bytes > TRACE_MAX_EVENT_BYTES)
			trace_span_refuse(out, "a span or a value is", TRACE_MAX_EVENT_BYTES);
		return text.len;
	}

	size_t place = TRACE_MIN(yajl_get_bytes_consumed(parser->yajl), text.len - 1);
	char cause[80], what[120];

	if (status == yajl_status_error)
		trace_json_describe_error(parser->yajl, cause, sizeof(cause));
	if (!out->has_failed) {
		(void)snprintf(what, sizeof(what), "invalid JSON: %s",
		    status == yajl_status_error ? cause : parser->fault);
		out->offset = offset + place;
		trace_span_damage(out, TRACE_COUNT_DAMAGED_BLOCKS, what);
	}
	trace_record_parser_abandon(parser);
	return place;
}
