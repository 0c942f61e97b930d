/* A trace lists its processes apart from its spans, and mostly after them. So the spans wait. */
#include "base/limits.h"
#include "import/spans/json.h"
#include "import/spans/spans.h"

/* Field numbers of the records. */
enum { TAG_KEY = 1, TAG_TYPE, TAG_VALUE, TAG_FIELDS };
enum { LOG_TIME = 1, LOG_TAGS, LOG_FIELDS };
enum { REFERENCE_TYPE = 1, REFERENCE_TRACE_ID, REFERENCE_SPAN_ID, REFERENCE_FIELDS };
enum { PROCESS_SERVICE = 1, PROCESS_TAGS, PROCESS_FIELDS };
enum { PROCESSES_ID = 1, PROCESSES_PROCESS };
enum { TRACE_TRACE_ID = 1, TRACE_SPANS, TRACE_PROCESSES, TRACE_FIELDS };
enum {
	SPAN_TRACE_ID = 1,
	SPAN_SPAN_ID,
	SPAN_PARENT_ID,
	SPAN_NAME,
	SPAN_START,
	SPAN_DURATION,
	SPAN_REFERENCES,
	SPAN_TAGS,
	SPAN_LOGS,
	SPAN_PROCESS_ID,
	SPAN_PROCESS,
	SPAN_FIELDS
};

enum { MICROSECONDS = 3 };

struct jaeger_reader {
	struct span_reader base;
	struct trace_buf spans; /* of the open trace */
	struct trace_map process_numbers;
	TRACE_ARRAY(struct trace_str) processes;
	struct trace_buf resource;
};

/* Some producers quote every value, and leave it to the tag's type to say what it is. */
static void
put_tag_value(struct trace_buf *buf, const struct trace_proto_field *tag)
{
	struct trace_str type = tag[TAG_TYPE].bytes, value = tag[TAG_VALUE].bytes;
	struct trace_str text = trace_value_text(value);

	if (value.len == 0)
		trace_value_put_tag(buf, TRACE_VALUE_NULL);
	else if (trace_str_is(type, "bool") && text.bytes != NULL)
		trace_value_put_tag(
		    buf, trace_str_is(text, "true") ? TRACE_VALUE_TRUE : TRACE_VALUE_FALSE);
	else if ((trace_str_is(type, "int64") || trace_str_is(type, "float64")) &&
	    trace_is_json_number(text))
		trace_value_put_number(buf, text);
	else
		trace_buf_put_str(buf, value);
}

/* Adds the tags as members, but for the one with the key `taken`, whose text it gives. */
static struct trace_str
put_tags(struct trace_buf *buf, struct trace_str record, uint32_t number, const char *taken)
{
	struct trace_cursor cursor = trace_cursor_of(record);
	struct trace_str text = TRACE_NO_STR;

	for (struct trace_str bytes; trace_span_next(&cursor, number, &bytes);) {
		struct trace_proto_field tag[TAG_FIELDS];

		trace_proto_load(bytes, tag, TAG_FIELDS);

		struct trace_str key = tag[TAG_KEY].bytes,
				 value = trace_value_text(tag[TAG_VALUE].bytes);

		if (taken != NULL && value.len > 0 && trace_str_is(key, taken)) {
			text = value;
			continue;
		}
		trace_value_put_string(buf, key);
		if (trace_str_is(key, "error") && trace_str_is(value, "true"))
			trace_value_put_tag(buf, TRACE_VALUE_TRUE);
		else
			put_tag_value(buf, tag);
	}
	return text;
}

/* The service of a span. Adds the tags of its process too. */
static struct trace_str
put_process(struct jaeger_reader *reader, const struct trace_proto_field *span)
{
	struct trace_str id = span[SPAN_PROCESS_ID].bytes, record = span[SPAN_PROCESS].bytes;
	const struct trace_map_slot *slot =
	    trace_map_find(&reader->process_numbers, trace_hash(id));
	struct trace_proto_field process[PROCESS_FIELDS];

	if (slot != NULL)
		record = reader->processes.items[slot->number];
	trace_proto_load(record, process, PROCESS_FIELDS);
	reader->resource.len = 0;
	put_tags(&reader->resource, record, PROCESS_TAGS, NULL);
	trace_span_put_resource(&reader->base.out, trace_buf_str(&reader->resource));
	return process[PROCESS_SERVICE].bytes;
}

/* As in Jaeger, the first CHILD_OF within the trace, or else the first FOLLOWS_FROM. */
static void
find_parent(struct span_output *out, struct trace_str record, struct span *span)
{
	struct trace_cursor cursor = trace_cursor_of(record);

	for (struct trace_str bytes; trace_span_next(&cursor, SPAN_REFERENCES, &bytes);) {
		struct trace_proto_field reference[REFERENCE_FIELDS];

		trace_proto_load(bytes, reference, REFERENCE_FIELDS);

		struct trace_str trace_id = reference[REFERENCE_TRACE_ID].bytes;
		bool follows = trace_str_is(reference[REFERENCE_TYPE].bytes, "FOLLOWS_FROM");

		if ((follows && span->is_detached) ||
		    (trace_id.len > 0 && !trace_span_ids_equal(out, trace_id, span->trace_id)))
			continue;
		span->parent_id = reference[REFERENCE_SPAN_ID].bytes;
		span->is_detached = follows;
		if (!follows)
			return;
	}
}

static void
add_link(struct span_output *out, struct trace_str record, const struct span *span)
{
	struct trace_proto_field reference[REFERENCE_FIELDS];

	trace_proto_load(record, reference, REFERENCE_FIELDS);

	struct trace_str trace_id = reference[REFERENCE_TRACE_ID].bytes;
	struct trace_str span_id = reference[REFERENCE_SPAN_ID].bytes;

	if (trace_id.len == 0)
		trace_id = span->trace_id;
	if (!trace_span_ids_equal(out, span_id, span->parent_id) ||
	    !trace_span_ids_equal(out, trace_id, span->trace_id))
		trace_span_add_link(out, trace_id, span_id);
}

static void
add_log(struct span_output *out, struct trace_str record)
{
	struct trace_proto_field log[LOG_FIELDS];
	int64_t ts;

	trace_proto_load(record, log, LOG_FIELDS);
	if (!trace_span_time(&log[LOG_TIME], MICROSECONDS, &ts)) {
		trace_span_damage(out, TRACE_COUNT_INVALID_EVENTS, "a log has an invalid time");
		return;
	}

	struct trace_str name = put_tags(&out->args, record, LOG_TAGS, "event");

	trace_span_add_event(out, ts, name.len > 0 ? name : TRACE_STR("log"));
}

static void
add_span(struct jaeger_reader *reader, struct trace_str record, struct trace_str trace_id)
{
	struct span_output *out = &reader->base.out;
	struct trace_proto_field fields[SPAN_FIELDS];

	trace_proto_load(record, fields, SPAN_FIELDS);

	struct span span = { .trace_id = fields[SPAN_TRACE_ID].bytes.len > 0
		    ? fields[SPAN_TRACE_ID].bytes
		    : trace_id,
		.span_id = fields[SPAN_SPAN_ID].bytes,
		.parent_id = fields[SPAN_PARENT_ID].bytes,
		.name = fields[SPAN_NAME].bytes };

	if (!trace_span_time(&fields[SPAN_START], MICROSECONDS, &span.ts) ||
	    !trace_span_time(&fields[SPAN_DURATION], MICROSECONDS, &span.dur)) {
		trace_span_damage(out, TRACE_COUNT_INVALID_EVENTS, "a span has an invalid time");
		return;
	}
	if (span.trace_id.len <= SPAN_MAX_NAME_BYTES)
		find_parent(out, record, &span);
	span.kind = trace_span_kind_named(put_tags(&out->args, record, SPAN_TAGS, "span.kind"));
	span.service = put_process(reader, fields);
	if (!trace_span_add(out, &span))
		return;

	struct trace_cursor cursor = trace_cursor_of(record);

	for (struct trace_proto_field field; trace_proto_next(&cursor, &field);) {
		if (field.number == SPAN_LOGS)
			add_log(out, field.bytes);
		else if (field.number == SPAN_REFERENCES)
			add_link(out, field.bytes, &span);
	}
	trace_span_output_pace(out);
}

static void
list_processes(struct jaeger_reader *reader, struct trace_str record)
{
	struct trace_cursor cursor = trace_cursor_of(record);
	struct trace_str id = TRACE_NO_STR;

	trace_map_free(&reader->process_numbers);
	reader->processes.count = 0;
	for (struct trace_proto_field field; trace_proto_next(&cursor, &field);) {
		if (field.number == PROCESSES_ID) {
			id = field.bytes;
			continue;
		}
		trace_map_put(&reader->process_numbers, trace_hash(id))->number =
		    reader->processes.count;
		*TRACE_PUSH(reader->processes) = field.bytes;
	}
}

static void
take_span(struct span_reader *base, struct trace_str record, const char *fault)
{
	struct trace_buf *spans = &((struct jaeger_reader *)base)->spans;

	if (trace_record_is_whole(base, fault))
		trace_buf_put_sized(spans, record);
	if (spans->len > TRACE_MAX_EVENT_BYTES)
		trace_span_refuse(&base->out, "the spans of one trace are", TRACE_MAX_EVENT_BYTES);
}

static void
take_trace(struct span_reader *base, struct trace_str record, const char *fault)
{
	struct jaeger_reader *reader = (struct jaeger_reader *)base;
	struct trace_cursor spans = trace_cursor_of(trace_buf_str(&reader->spans));
	struct trace_proto_field trace[TRACE_FIELDS];

	trace_record_is_whole(base, fault);
	trace_proto_load(record, trace, TRACE_FIELDS);
	list_processes(reader, trace[TRACE_PROCESSES].bytes);
	while (spans.at != spans.end && !base->out.has_failed)
		add_span(reader, trace_cursor_sized(&spans), trace[TRACE_TRACE_ID].bytes);
	reader->spans.len = 0;
}

static void
free_reader(struct span_reader *base)
{
	struct jaeger_reader *reader = (struct jaeger_reader *)base;

	trace_buf_free(&reader->spans);
	trace_map_free(&reader->process_numbers);
	free(reader->processes.items);
	trace_buf_free(&reader->resource);
}

static const struct record_schema trace_schema;

RECORD_SCHEMA(tag_schema, NULL, RECORD_FIELD("key", TAG_KEY, NULL),
    RECORD_FIELD("type", TAG_TYPE, NULL), RECORD_FIELD("value", TAG_VALUE, &trace_record_any));
RECORD_SCHEMA(log_schema, NULL, RECORD_FIELD("timestamp", LOG_TIME, NULL),
    RECORD_FIELD("fields", LOG_TAGS, &tag_schema));
RECORD_SCHEMA(reference_schema, NULL, RECORD_FIELD("refType", REFERENCE_TYPE, NULL),
    RECORD_FIELD("traceID", REFERENCE_TRACE_ID, NULL),
    RECORD_FIELD("spanID", REFERENCE_SPAN_ID, NULL));
RECORD_SCHEMA(process_schema, NULL, RECORD_FIELD("serviceName", PROCESS_SERVICE, NULL),
    RECORD_FIELD("tags", PROCESS_TAGS, &tag_schema));
RECORD_SCHEMA(processes_schema, NULL, RECORD_FIELD("", PROCESSES_PROCESS, &process_schema));
RECORD_SCHEMA(span_schema, take_span, RECORD_FIELD("traceID", SPAN_TRACE_ID, NULL),
    RECORD_FIELD("spanID", SPAN_SPAN_ID, NULL), RECORD_FIELD("parentSpanID", SPAN_PARENT_ID, NULL),
    RECORD_FIELD("operationName", SPAN_NAME, NULL), RECORD_FIELD("startTime", SPAN_START, NULL),
    RECORD_FIELD("duration", SPAN_DURATION, NULL),
    RECORD_FIELD("references", SPAN_REFERENCES, &reference_schema),
    RECORD_FIELD("tags", SPAN_TAGS, &tag_schema), RECORD_FIELD("logs", SPAN_LOGS, &log_schema),
    RECORD_FIELD("processID", SPAN_PROCESS_ID, NULL),
    RECORD_FIELD("process", SPAN_PROCESS, &process_schema));

/* A document is a trace, or has traces in "data". */
RECORD_SCHEMA(trace_schema, take_trace, RECORD_FIELD("traceID", TRACE_TRACE_ID, NULL),
    RECORD_FIELD("spans", TRACE_SPANS, &span_schema),
    RECORD_FIELD("processes", TRACE_PROCESSES, &processes_schema),
    RECORD_FIELD("data", 0, &trace_schema));

bool
trace_jaeger_recognise(struct trace_str head)
{
	static const char *const keys[] = { "traceEvents", "data", "spans", "processes", NULL };

	if (!trace_spans_mention(head, "\"spanID\"") ||
	    !trace_spans_mention(head, "\"operationName\""))
		return false;

	const char *key = trace_spans_first_key(head, keys);

	return key != NULL && key != keys[0];
}

int
trace_jaeger_read(struct trace_import *import)
{
	static const struct span_format format = { &trace_schema, "{\"data\"",
		sizeof(struct jaeger_reader), free_reader };

	return trace_spans_read_json(import, &format);
}
