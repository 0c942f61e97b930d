/* Turns the spans of any format into the raw events of model/spans.h. */
#ifndef TRACE_IMPORT_SPANS_OUTPUT_H
#define TRACE_IMPORT_SPANS_OUTPUT_H

#include "base/protobuf.h"
#include "model/builder.h"
#include "model/value.h"
#include "stream/import.h"

/* By OTLP's numbers. */
enum span_kind { SPAN_INTERNAL = 1, SPAN_SERVER, SPAN_CLIENT, SPAN_PRODUCER, SPAN_CONSUMER };

/* Of a service, a scope or a trace id. Many spans may share one, so its cost multiplies. */
enum { SPAN_MAX_NAME_BYTES = 4 << 10 };

struct span {
	struct trace_str trace_id, span_id, parent_id; /* as text; a root's parent_id is empty */
	struct trace_str service, name;                /* each may be absent */
	enum span_kind kind;
	int64_t ts, dur;  /* each may be TRACE_NONE */
	bool is_detached; /* its parent did not wait for it */
};

/* All zeros but for the builder and the import is ready for use. */
struct span_output {
	struct trace_builder *builder;
	/* NULL on a trial, which passes nothing on and reports nothing. It fails instead. */
	struct trace_import *import;
	uint64_t offset; /* how far the input has been read, for messages */
	bool has_failed;

	/* The members of the next event's arguments, which that event takes. */
	struct trace_buf args;

	struct trace_event span; /* the last, which events and links are added to */
	uint64_t event_count;    /* of that span */
	struct trace_buf object, scratch;
};

/* False, after reporting the damage, if the span is not valid. */
bool trace_span_add(struct span_output *out, const struct span *span);

/* These add to the last span. ts may be TRACE_NONE. */
void trace_span_add_event(struct span_output *out, int64_t ts, struct trace_str name);
void trace_span_add_link(struct span_output *, struct trace_str trace_id, struct trace_str span_id);

/* Passes the batch on if it is full. Call it only between spans. */
void trace_span_output_pace(struct span_output *out);

/* Passes on what is left, with the origin of the times. 0, or -1 if anything has failed. */
int trace_span_output_finish(struct span_output *out);
void trace_span_output_free(struct span_output *out);

void trace_span_damage(struct span_output *out, enum trace_count kind, const char *what);

/* Fails, because `what` is longer than max_bytes. */
void trace_span_refuse(struct span_output *out, const char *what, size_t max_bytes);

/* "server", "SERVER" and "SPAN_KIND_SERVER" all name the one kind. 0 if it is none. */
enum span_kind trace_span_kind_named(struct trace_str name);

/* Adds the argument "error", and the message if there is one. */
void trace_span_put_error(struct span_output *out, struct trace_str message);

/* Adds the argument "resource", an object of these members, unless there are none. */
void trace_span_put_resource(struct span_output *out, struct trace_str members);

/* Reads a field that is a number or its text, times ten to the power of scale. */
bool trace_span_time(const struct trace_proto_field *field, int scale, int64_t *ns);

/* Whether two trace ids, or two span ids, are the same, however they are spelled. */
bool trace_span_ids_equal(struct span_output *out, struct trace_str a, struct trace_str b);

#define SPAN_PUT_KEY(buf, literal) \
	trace_value_put_valid(buf, TRACE_VALUE_STRING, TRACE_STR(literal))

/* Steps through the fields of a message that have one number. */
static inline bool
trace_span_next(struct trace_cursor *message, uint32_t number, struct trace_str *bytes)
{
	for (struct trace_proto_field field; trace_proto_next(message, &field);) {
		if (field.number == number) {
			*bytes = field.bytes;
			return true;
		}
	}
	return false;
}

#endif
