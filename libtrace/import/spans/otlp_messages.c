#include "import/spans/otlp_messages.h"

#include "base/base64.h"
#include "base/limits.h"

/* Field numbers, by message. */
enum { PAIR_KEY = 1, PAIR_VALUE, PAIR_FIELDS };
enum { ANY_STRING = 1, ANY_BOOL, ANY_INT, ANY_DOUBLE, ANY_ARRAY, ANY_PAIRS, ANY_BYTES };
enum { LIST_VALUES = 1, RESOURCE_ATTRIBUTES = 1 };
enum { SCOPE_NAME = 1, SCOPE_VERSION, SCOPE_FIELDS };
enum { EVENT_TIME = 1, EVENT_NAME, EVENT_ATTRIBUTES, EVENT_FIELDS };
enum { LINK_TRACE_ID = 1, LINK_SPAN_ID, LINK_ATTRIBUTES = 4, LINK_FIELDS };
enum { STATUS_MESSAGE = 2, STATUS_CODE, STATUS_FIELDS };
enum {
	SPAN_TRACE_ID = 1,
	SPAN_SPAN_ID,
	SPAN_PARENT_ID = 4,
	SPAN_NAME,
	SPAN_KIND,
	SPAN_START,
	SPAN_END,
	SPAN_ATTRIBUTES,
	SPAN_EVENTS = 11,
	SPAN_LINKS = 13,
	SPAN_STATUS = 15,
	SPAN_FIELDS
};

enum { STATUS_ERROR = 2, MAX_VALUE_DEPTH = 100 };

static bool put_pairs(struct otlp_reader *, struct trace_buf *, struct trace_str, uint32_t, int);

/* JSON may quote a number, and has to quote "NaN". */
static void
put_number_text(struct trace_buf *buf, struct trace_str text)
{
	if (trace_is_json_number(text))
		trace_value_put_number(buf, text);
	else
		trace_value_put_string(buf, text);
}

/* Adds an AnyValue. Like the functions below, it gives false if the message is malformed. */
static bool
put_value(struct otlp_reader *reader, struct trace_buf *buf, struct trace_str message, int depth)
{
	struct trace_cursor cursor = trace_cursor_of(message);
	struct trace_proto_field value = { 0 };
	bool is_sound = depth < MAX_VALUE_DEPTH;

	for (struct trace_proto_field field; trace_proto_next(&cursor, &field);)
		value = field.number <= ANY_BYTES ? field : value;
	if (value.number == ANY_STRING || (value.number == ANY_BYTES && !reader->is_protobuf)) {
		trace_value_put_string(buf, value.bytes);
	} else if (value.number == ANY_BYTES) {
		reader->scratch.len = 0;
		trace_buf_put_base64(&reader->scratch, value.bytes);
		trace_value_put_string(buf, trace_buf_str(&reader->scratch));
	} else if (value.number == ANY_BOOL) {
		trace_value_put_tag(buf,
		    value.value != 0 || trace_str_is(value.bytes, "true") ? TRACE_VALUE_TRUE
									  : TRACE_VALUE_FALSE);
	} else if (value.number == ANY_INT || value.number == ANY_DOUBLE) {
		if (value.wire == TRACE_PROTO_BYTES)
			put_number_text(buf, value.bytes);
		else if (value.number == ANY_INT)
			trace_value_put_int(buf, (int64_t)value.value);
		else
			trace_value_put_double(buf, trace_proto_double(value.value));
	} else if (value.number == ANY_ARRAY) {
		struct trace_cursor items = trace_cursor_of(value.bytes);

		trace_value_put_tag(buf, TRACE_VALUE_ARRAY);
		for (struct trace_str item;
		     is_sound && trace_span_next(&items, LIST_VALUES, &item);)
			is_sound = put_value(reader, buf, item, depth + 1);
		trace_value_put_tag(buf, TRACE_VALUE_CLOSE);
		is_sound &= !items.failed;
	} else if (value.number == ANY_PAIRS) {
		trace_value_put_tag(buf, TRACE_VALUE_OBJECT);
		is_sound = is_sound && put_pairs(reader, buf, value.bytes, LIST_VALUES, depth + 1);
		trace_value_put_tag(buf, TRACE_VALUE_CLOSE);
	} else {
		trace_value_put_tag(buf, TRACE_VALUE_NULL);
	}
	return is_sound && !cursor.failed;
}

static bool
put_pair(struct otlp_reader *reader, struct trace_buf *buf, struct trace_str message, int depth)
{
	struct trace_proto_field pair[PAIR_FIELDS];
	bool is_sound = trace_proto_load(message, pair, PAIR_FIELDS);

	trace_value_put_string(buf, pair[PAIR_KEY].bytes);
	return put_value(reader, buf, pair[PAIR_VALUE].bytes, depth) && is_sound;
}

/* Adds the KeyValues that are the message's fields of that number, as members. */
static bool
put_pairs(struct otlp_reader *reader, struct trace_buf *buf, struct trace_str message,
    uint32_t number, int depth)
{
	struct trace_cursor cursor = trace_cursor_of(message);

	for (struct trace_str pair; trace_span_next(&cursor, number, &pair);) {
		if (!put_pair(reader, buf, pair, depth))
			return false;
	}
	return !cursor.failed;
}

/* Gives the id in hex. OTLP's JSON has that already, but generic printers of protobuf use base64.
 */
static struct trace_str
id_text(struct otlp_reader *reader, struct trace_str id, struct trace_buf *text)
{
	if (!reader->is_protobuf) {
		reader->scratch.len = 0;
		if (id.len == 0 || id.bytes[id.len - 1] != '=' ||
		    !trace_base64_decode(id, &reader->scratch))
			return id;
		id = trace_buf_str(&reader->scratch);
	}
	text->len = 0;

	char *out = trace_buf_room(text, 2 * id.len);

	for (size_t i = 0; i < id.len; i++) {
		*out++ = "0123456789abcdef"[(uint8_t)id.bytes[i] >> 4];
		*out++ = "0123456789abcdef"[id.bytes[i] & 15];
	}
	trace_buf_commit(text, out);
	return trace_buf_str(text);
}

/* Protobuf cannot tell a time of 0 from none. */
static bool
read_time(const struct trace_proto_field *field, int64_t *ns)
{
	bool is_sound = trace_span_time(field, 0, ns);

	*ns = *ns != 0 ? *ns : TRACE_NONE;
	return is_sound;
}

static enum span_kind
kind_of(const struct trace_proto_field *field)
{
	if (field->wire != TRACE_PROTO_BYTES)
		return (enum span_kind)TRACE_MIN(field->value, SPAN_CONSUMER + 1);
	if (field->bytes.len == 1 && trace_is_digit(field->bytes.bytes[0]))
		return (enum span_kind)(field->bytes.bytes[0] - '0');
	return trace_span_kind_named(field->bytes);
}

static bool
put_status(struct span_output *out, struct trace_str message)
{
	struct trace_proto_field status[STATUS_FIELDS];
	bool is_sound = trace_proto_load(message, status, STATUS_FIELDS);
	const struct trace_proto_field *code = &status[STATUS_CODE];

	if (code->value == STATUS_ERROR || trace_str_is(code->bytes, "2") ||
	    trace_str_is(code->bytes, "STATUS_CODE_ERROR"))
		trace_span_put_error(out, status[STATUS_MESSAGE].bytes);
	return is_sound;
}

static bool
add_event(struct otlp_reader *reader, struct trace_str message)
{
	struct span_output *out = &reader->base.out;
	struct trace_proto_field event[EVENT_FIELDS];
	int64_t ts;

	if (!trace_proto_load(message, event, EVENT_FIELDS) ||
	    !read_time(&event[EVENT_TIME], &ts) ||
	    !put_pairs(reader, &out->args, message, EVENT_ATTRIBUTES, 0))
		return false;
	trace_span_add_event(out, ts, event[EVENT_NAME].bytes);
	return true;
}

static bool
add_link(struct otlp_reader *reader, struct trace_str message)
{
	struct span_output *out = &reader->base.out;
	struct trace_proto_field link[LINK_FIELDS];

	if (!trace_proto_load(message, link, LINK_FIELDS) ||
	    !put_pairs(reader, &out->args, message, LINK_ATTRIBUTES, 0))
		return false;
	trace_span_add_link(out, id_text(reader, link[LINK_TRACE_ID].bytes, &reader->ids[0]),
	    id_text(reader, link[LINK_SPAN_ID].bytes, &reader->ids[1]));
	return true;
}

static void
add_events_and_links(struct otlp_reader *reader, struct trace_str message)
{
	struct trace_cursor cursor = trace_cursor_of(message);

	for (struct trace_proto_field field; trace_proto_next(&cursor, &field);) {
		if ((field.number == SPAN_EVENTS && !add_event(reader, field.bytes)) ||
		    (field.number == SPAN_LINKS && !add_link(reader, field.bytes)))
			trace_span_damage(&reader->base.out, TRACE_COUNT_INVALID_EVENTS,
			    "an event or a link of a span is malformed");
	}
}

/* A span that ends before it starts has no end that can be used. */
static bool
read_times(const struct trace_proto_field *fields, struct span *span)
{
	int64_t end;

	if (!trace_span_time(&fields[SPAN_START], 0, &span->ts) ||
	    !read_time(&fields[SPAN_END], &end))
		return false;
	/* A start that is left out is 0. That is a time only where the end is near it, as in tests.
	 */
	if (span->ts <= 0)
		span->ts = end != TRACE_NONE && end < INT64_C(1) << 56 ? 0 : TRACE_NONE;
	span->dur = span->ts != TRACE_NONE && end >= span->ts ? end - span->ts : TRACE_NONE;
	return true;
}

static void
add_span(struct otlp_reader *reader, struct trace_str message, struct trace_str scope)
{
	struct span_output *out = &reader->base.out;
	struct trace_proto_field fields[SPAN_FIELDS];
	struct span span = { .service = trace_buf_str(&reader->service) };

	if (!trace_proto_load(message, fields, SPAN_FIELDS) ||
	    !put_pairs(reader, &out->args, message, SPAN_ATTRIBUTES, 0) ||
	    !put_status(out, fields[SPAN_STATUS].bytes)) {
		trace_span_damage(out, TRACE_COUNT_INVALID_EVENTS, "a span is malformed");
		return;
	}
	if (!read_times(fields, &span)) {
		trace_span_damage(out, TRACE_COUNT_INVALID_EVENTS, "a span has an invalid time");
		return;
	}
	span.trace_id = id_text(reader, fields[SPAN_TRACE_ID].bytes, &reader->ids[0]);
	span.span_id = id_text(reader, fields[SPAN_SPAN_ID].bytes, &reader->ids[1]);
	span.parent_id = id_text(reader, fields[SPAN_PARENT_ID].bytes, &reader->ids[2]);
	span.name = fields[SPAN_NAME].bytes;
	span.kind = kind_of(&fields[SPAN_KIND]);
	trace_buf_put_str(&out->args, scope);
	trace_span_put_resource(out, trace_buf_str(&reader->resource));
	if (trace_span_add(out, &span) &&
	    (fields[SPAN_EVENTS].number != 0 || fields[SPAN_LINKS].number != 0))
		add_events_and_links(reader, message);
	trace_span_output_pace(out);
}

static void
add_spans(struct otlp_reader *reader, struct trace_str spans, struct trace_str scope)
{
	struct trace_cursor cursor = trace_cursor_of(spans);

	while (cursor.at != cursor.end && !reader->base.out.has_failed)
		add_span(reader, trace_cursor_sized(&cursor), scope);
}

void
trace_otlp_take_resource(struct span_reader *base, struct trace_str message, const char *fault)
{
	struct otlp_reader *reader = (struct otlp_reader *)base;
	struct trace_cursor cursor = trace_cursor_of(message);
	struct trace_buf *members = &reader->resource;

	trace_record_is_whole(base, fault);
	reader->has_resource = true;
	for (struct trace_str pair; trace_span_next(&cursor, RESOURCE_ATTRIBUTES, &pair);) {
		size_t start = members->len;

		if (!put_pair(reader, members, pair, 0)) {
			members->len = start;
			trace_cursor_fail(&cursor);
			break;
		}

		struct trace_cursor member =
		    trace_cursor_of(trace_str_after(trace_buf_str(members), start + 1));

		if (trace_str_is(trace_cursor_sized(&member), "service.name")) {
			reader->service.len = 0;
			trace_buf_put_str(&reader->service,
			    trace_value_text(trace_str_between(member.at, member.end)));
			members->len = start;
		}
	}
	if (cursor.failed)
		trace_span_damage(
		    &base->out, TRACE_COUNT_INVALID_EVENTS, "a resource is malformed");
}

void
trace_otlp_take_scope(struct span_reader *base, struct trace_str message, const char *fault)
{
	struct otlp_reader *reader = (struct otlp_reader *)base;
	struct trace_proto_field scope[SCOPE_FIELDS];

	trace_record_is_whole(
	    base, trace_proto_load(message, scope, SCOPE_FIELDS) ? fault : "a scope is malformed");
	reader->has_scope = true;
	reader->scope.len = 0;
	if (scope[SCOPE_NAME].bytes.len > 0) {
		SPAN_PUT_KEY(&reader->scope, "otel.scope.name");
		trace_value_put_string(&reader->scope, scope[SCOPE_NAME].bytes);
	}
	if (scope[SCOPE_VERSION].bytes.len > 0) {
		SPAN_PUT_KEY(&reader->scope, "otel.scope.version");
		trace_value_put_string(&reader->scope, scope[SCOPE_VERSION].bytes);
	}
	if (reader->scope.len > SPAN_MAX_NAME_BYTES)
		trace_span_refuse(&base->out, "the name of a scope is", SPAN_MAX_NAME_BYTES);
}

/* A scope is optional, and so spans wait for it only while they are not too many. */
static void
release_spans(struct otlp_reader *reader)
{
	struct trace_str spans = trace_buf_str(&reader->waiting_spans);

	if (reader->has_resource) {
		add_spans(reader, spans, trace_buf_str(&reader->scope));
	} else if (spans.len > 0) {
		trace_buf_put_sized(&reader->waiting_groups, trace_buf_str(&reader->scope));
		trace_buf_put_sized(&reader->waiting_groups, spans);
	}
	reader->waiting_spans.len = 0;
	if (reader->waiting_groups.len > TRACE_MAX_EVENT_BYTES)
		trace_span_refuse(&reader->base.out, "the spans that precede their resource are",
		    TRACE_MAX_EVENT_BYTES);
}

void
trace_otlp_take_span(struct span_reader *base, struct trace_str message, const char *fault)
{
	struct otlp_reader *reader = (struct otlp_reader *)base;

	if (!trace_record_is_whole(base, fault))
		return;
	if (reader->has_resource && reader->has_scope) {
		add_span(reader, message, trace_buf_str(&reader->scope));
		return;
	}
	trace_buf_put_sized(&reader->waiting_spans, message);
	if (reader->waiting_spans.len > TRACE_MAX_EVENT_BYTES / 4)
		release_spans(reader);
}

void
trace_otlp_end_scope(struct span_reader *base, struct trace_str message, const char *fault)
{
	struct otlp_reader *reader = (struct otlp_reader *)base;

	(void)message;
	trace_record_is_whole(base, fault);
	release_spans(reader);
	reader->has_scope = false;
	reader->scope.len = 0;
}

void
trace_otlp_end_resource(struct span_reader *base, struct trace_str message, const char *fault)
{
	struct otlp_reader *reader = (struct otlp_reader *)base;
	struct trace_cursor groups = trace_cursor_of(trace_buf_str(&reader->waiting_groups));

	(void)message;
	trace_record_is_whole(base, fault);
	while (groups.at != groups.end) {
		struct trace_str scope = trace_cursor_sized(&groups);

		add_spans(reader, trace_cursor_sized(&groups), scope);
	}
	reader->has_resource = false;
	reader->waiting_groups.len = reader->service.len = reader->resource.len = 0;
}

static void
end_document(struct span_reader *base, struct trace_str message, const char *fault)
{
	(void)message;
	trace_record_is_whole(base, fault);
}

void
trace_otlp_reader_free(struct span_reader *base)
{
	struct otlp_reader *reader = (struct otlp_reader *)base;
	struct trace_buf *bufs[] = { &reader->service, &reader->resource, &reader->scope,
		&reader->waiting_spans, &reader->waiting_groups, &reader->ids[0], &reader->ids[1],
		&reader->ids[2], &reader->scratch };

	for (size_t i = 0; i < TRACE_COUNT_OF(bufs); i++)
		trace_buf_free(bufs[i]);
}

/* The JSON form. */

static const struct record_schema value_schema;

RECORD_SCHEMA(pair_schema, NULL, RECORD_FIELD("key", PAIR_KEY, NULL),
    RECORD_FIELD("value", PAIR_VALUE, &value_schema));
RECORD_SCHEMA(array_schema, NULL, RECORD_FIELD("values", LIST_VALUES, &value_schema));
RECORD_SCHEMA(pairs_schema, NULL, RECORD_FIELD("values", LIST_VALUES, &pair_schema));
RECORD_SCHEMA(value_schema, NULL, RECORD_FIELD("stringValue", ANY_STRING, NULL),
    RECORD_FIELD("intValue", ANY_INT, NULL), RECORD_FIELD("boolValue", ANY_BOOL, NULL),
    RECORD_FIELD("doubleValue", ANY_DOUBLE, NULL),
    RECORD_FIELD("arrayValue", ANY_ARRAY, &array_schema),
    RECORD_FIELD("kvlistValue", ANY_PAIRS, &pairs_schema),
    RECORD_FIELD("bytesValue", ANY_BYTES, NULL));
RECORD_SCHEMA(event_schema, NULL, RECORD_FIELD("timeUnixNano", EVENT_TIME, NULL),
    RECORD_FIELD("name", EVENT_NAME, NULL),
    RECORD_FIELD("attributes", EVENT_ATTRIBUTES, &pair_schema));
RECORD_SCHEMA(link_schema, NULL, RECORD_FIELD("traceId", LINK_TRACE_ID, NULL),
    RECORD_FIELD("spanId", LINK_SPAN_ID, NULL),
    RECORD_FIELD("attributes", LINK_ATTRIBUTES, &pair_schema));
RECORD_SCHEMA(status_schema, NULL, RECORD_FIELD("code", STATUS_CODE, NULL),
    RECORD_FIELD("message", STATUS_MESSAGE, NULL));
RECORD_SCHEMA(span_schema, trace_otlp_take_span, RECORD_FIELD("traceId", SPAN_TRACE_ID, NULL),
    RECORD_FIELD("spanId", SPAN_SPAN_ID, NULL), RECORD_FIELD("parentSpanId", SPAN_PARENT_ID, NULL),
    RECORD_FIELD("name", SPAN_NAME, NULL), RECORD_FIELD("kind", SPAN_KIND, NULL),
    RECORD_FIELD("startTimeUnixNano", SPAN_START, NULL),
    RECORD_FIELD("endTimeUnixNano", SPAN_END, NULL),
    RECORD_FIELD("attributes", SPAN_ATTRIBUTES, &pair_schema),
    RECORD_FIELD("status", SPAN_STATUS, &status_schema),
    RECORD_FIELD("events", SPAN_EVENTS, &event_schema),
    RECORD_FIELD("links", SPAN_LINKS, &link_schema));
RECORD_SCHEMA(scope_schema, trace_otlp_take_scope, RECORD_FIELD("name", SCOPE_NAME, NULL),
    RECORD_FIELD("version", SCOPE_VERSION, NULL));
RECORD_SCHEMA(resource_schema, trace_otlp_take_resource,
    RECORD_FIELD("attributes", RESOURCE_ATTRIBUTES, &pair_schema));

/* Before version 0.15, a scope was an instrumentation library. */
RECORD_SCHEMA(scope_spans_schema, trace_otlp_end_scope, RECORD_FIELD("spans", 0, &span_schema),
    RECORD_FIELD("scope", 0, &scope_schema),
    RECORD_FIELD("instrumentationLibrary", 0, &scope_schema));
RECORD_SCHEMA(resource_spans_schema, trace_otlp_end_resource,
    RECORD_FIELD("resource", 0, &resource_schema),
    RECORD_FIELD("scopeSpans", 0, &scope_spans_schema),
    RECORD_FIELD("instrumentationLibrarySpans", 0, &scope_spans_schema));

/* Tempo calls the list "batches", or wraps the document in "trace". Jaeger wraps it in "result". */
const struct record_schema trace_otlp_document = {
	(const struct record_field[]){ RECORD_FIELD("resourceSpans", 0, &resource_spans_schema),
	    RECORD_FIELD("batches", 0, &resource_spans_schema),
	    RECORD_FIELD("trace", 0, &trace_otlp_document),
	    RECORD_FIELD("result", 0, &trace_otlp_document), { 0 } },
	end_document
};
