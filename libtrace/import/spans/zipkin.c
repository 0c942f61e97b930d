#include "import/spans/json.h"
#include "import/spans/spans.h"

/* Field numbers of the records. */
enum { ENDPOINT_SERVICE = 1, ENDPOINT_IPV4, ENDPOINT_IPV6, ENDPOINT_PORT, ENDPOINT_FIELDS };
enum { ANNOTATION_TIME = 1, ANNOTATION_VALUE, ANNOTATION_FIELDS };
enum { TAGS_KEY = 1, TAGS_VALUE };
enum {
	SPAN_TRACE_ID = 1,
	SPAN_SPAN_ID,
	SPAN_PARENT_ID,
	SPAN_NAME,
	SPAN_KIND,
	SPAN_START,
	SPAN_DURATION,
	SPAN_LOCAL,
	SPAN_REMOTE,
	SPAN_TAGS,
	SPAN_ANNOTATIONS,
	SPAN_SHARED,
	SPAN_VERSION_1,
	SPAN_FIELDS
};

enum { MICROSECONDS = 3 };

/* Adds those members of an endpoint that have a key here, and gives its service. */
static struct trace_str
put_endpoint(struct trace_buf *args, struct trace_str record, const char *const *keys)
{
	struct trace_proto_field endpoint[ENDPOINT_FIELDS];

	trace_proto_load(record, endpoint, ENDPOINT_FIELDS);
	for (size_t i = ENDPOINT_SERVICE; i < ENDPOINT_FIELDS; i++) {
		if (keys[i] != NULL && endpoint[i].bytes.len > 0) {
			trace_value_put_string(args, trace_str_of(keys[i]));
			trace_buf_put_str(args, endpoint[i].bytes);
		}
	}
	return trace_value_text(endpoint[ENDPOINT_SERVICE].bytes);
}

/* The tag "error" marks a failure by being there. Its value is a message, if anything. */
static void
put_tags(struct span_output *out, struct trace_str record)
{
	struct trace_cursor cursor = trace_cursor_of(record);
	struct trace_str key = TRACE_NO_STR;

	for (struct trace_proto_field field; trace_proto_next(&cursor, &field);) {
		if (field.number == TAGS_KEY) {
			key = field.bytes;
		} else if (trace_str_is(key, "error")) {
			struct trace_str message = trace_value_text(field.bytes);

			trace_span_put_error(
			    out, trace_str_is(message, "true") ? TRACE_NO_STR : message);
		} else if (field.bytes.len > 0) {
			trace_value_put_string(&out->args, key);
			trace_buf_put_str(&out->args, field.bytes);
		}
	}
}

static void
add_annotations(struct span_output *out, struct trace_str record)
{
	struct trace_cursor cursor = trace_cursor_of(record);

	for (struct trace_str bytes; trace_span_next(&cursor, SPAN_ANNOTATIONS, &bytes);) {
		struct trace_proto_field annotation[ANNOTATION_FIELDS];
		int64_t ts;

		trace_proto_load(bytes, annotation, ANNOTATION_FIELDS);
		if (trace_span_time(&annotation[ANNOTATION_TIME], MICROSECONDS, &ts))
			trace_span_add_event(out, ts, annotation[ANNOTATION_VALUE].bytes);
		else
			trace_span_damage(
			    out, TRACE_COUNT_INVALID_EVENTS, "an annotation has an invalid time");
	}
}

static void
take_span(struct span_reader *reader, struct trace_str record, const char *fault)
{
	static const char *const local_keys[ENDPOINT_FIELDS] = {
		[ENDPOINT_IPV4] = "local.ipv4", "local.ipv6", "local.port"
	};
	static const char *const remote_keys[ENDPOINT_FIELDS] = {
		[ENDPOINT_SERVICE] = "peer.service", "peer.ipv4", "peer.ipv6", "peer.port"
	};
	struct span_output *out = &reader->out;
	struct trace_proto_field fields[SPAN_FIELDS];

	if (!trace_record_is_whole(reader, fault))
		return;
	trace_proto_load(record, fields, SPAN_FIELDS);

	struct span span = { .trace_id = fields[SPAN_TRACE_ID].bytes,
		.span_id = fields[SPAN_SPAN_ID].bytes,
		.parent_id = fields[SPAN_PARENT_ID].bytes,
		.name = fields[SPAN_NAME].bytes,
		.kind = trace_span_kind_named(fields[SPAN_KIND].bytes) };

	/* Only a server shares the id of its client. */
	if (span.kind == 0 && fields[SPAN_SHARED].value != 0)
		span.kind = SPAN_SERVER;
	if (fields[SPAN_VERSION_1].number != 0) {
		trace_span_damage(out, TRACE_COUNT_INVALID_EVENTS,
		    "a span has the form of Zipkin's API version 1; fetch it from /api/v2");
		return;
	}
	if (!trace_span_time(&fields[SPAN_START], MICROSECONDS, &span.ts) ||
	    !trace_span_time(&fields[SPAN_DURATION], MICROSECONDS, &span.dur)) {
		trace_span_damage(out, TRACE_COUNT_INVALID_EVENTS, "a span has an invalid time");
		return;
	}
	put_tags(out, fields[SPAN_TAGS].bytes);
	span.service = put_endpoint(&out->args, fields[SPAN_LOCAL].bytes, local_keys);
	put_endpoint(&out->args, fields[SPAN_REMOTE].bytes, remote_keys);
	if (trace_span_add(out, &span))
		add_annotations(out, record);
	trace_span_output_pace(out);
}

RECORD_SCHEMA(endpoint_schema, NULL,
    RECORD_FIELD("serviceName", ENDPOINT_SERVICE, &trace_record_any),
    RECORD_FIELD("ipv4", ENDPOINT_IPV4, &trace_record_any),
    RECORD_FIELD("ipv6", ENDPOINT_IPV6, &trace_record_any),
    RECORD_FIELD("port", ENDPOINT_PORT, &trace_record_any));
RECORD_SCHEMA(annotation_schema, NULL, RECORD_FIELD("timestamp", ANNOTATION_TIME, NULL),
    RECORD_FIELD("value", ANNOTATION_VALUE, NULL));
RECORD_SCHEMA(tags_schema, NULL, RECORD_FIELD("", TAGS_VALUE, &trace_record_any));
RECORD_SCHEMA(span_schema, take_span, RECORD_FIELD("traceId", SPAN_TRACE_ID, NULL),
    RECORD_FIELD("id", SPAN_SPAN_ID, NULL), RECORD_FIELD("parentId", SPAN_PARENT_ID, NULL),
    RECORD_FIELD("name", SPAN_NAME, NULL), RECORD_FIELD("kind", SPAN_KIND, NULL),
    RECORD_FIELD("timestamp", SPAN_START, NULL), RECORD_FIELD("duration", SPAN_DURATION, NULL),
    RECORD_FIELD("localEndpoint", SPAN_LOCAL, &endpoint_schema),
    RECORD_FIELD("remoteEndpoint", SPAN_REMOTE, &endpoint_schema),
    RECORD_FIELD("tags", SPAN_TAGS, &tags_schema),
    RECORD_FIELD("annotations", SPAN_ANNOTATIONS, &annotation_schema),
    RECORD_FIELD("shared", SPAN_SHARED, NULL),
    RECORD_FIELD("binaryAnnotations", SPAN_VERSION_1, &trace_record_any));

bool
trace_zipkin_recognise(struct trace_str head)
{
	return trace_spans_mention(head, "\"traceId\"") &&
	    trace_spans_first_key(head, (const char *const[]){ "traceId", NULL }) != NULL &&
	    trace_spans_first_key(head, (const char *const[]){ "id", NULL }) != NULL &&
	    trace_spans_first_key(head, (const char *const[]){ "ph", NULL }) == NULL;
}

int
trace_zipkin_read(struct trace_import *import)
{
	static const struct span_format format = { &span_schema, NULL, sizeof(struct span_reader),
		NULL };

	return trace_spans_read_json(import, &format);
}
