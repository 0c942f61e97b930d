/*
 * Decodes the messages of OTLP, which come from a protobuf or as the records of its JSON. Spans lie
 * in groups by scope, and those lie in groups by resource:
 *
 *     TracesData { ResourceSpans { Resource, ScopeSpans { Scope, Span ... } ... } ... }
 */
#ifndef TRACE_IMPORT_SPANS_OTLP_MESSAGES_H
#define TRACE_IMPORT_SPANS_OTLP_MESSAGES_H

#include "import/spans/records.h"

/* Field numbers. */
enum { OTLP_RESOURCE_SPANS = 1 };
enum { OTLP_RESOURCE = 1, OTLP_SCOPE_SPANS = 2, OTLP_OLD_SCOPE_SPANS = 1000 };
enum { OTLP_SCOPE = 1, OTLP_SPANS = 2 };

/* All zeros is ready for use. */
struct otlp_reader {
	struct span_reader base;
	bool is_protobuf; /* so ids and bytes are not text */

	bool has_resource, has_scope;
	struct trace_buf service, resource, scope; /* the last two are members of arguments */

	/* Spans that came before their scope, and groups that came before their resource. */
	struct trace_buf waiting_spans, waiting_groups;
	struct trace_buf ids[3], scratch;
};

/* The JSON of TracesData. */
extern const struct record_schema trace_otlp_document;

/* Each has the form of record_schema.take. The last two end a group, and ignore the message. */
void trace_otlp_take_resource(struct span_reader *, struct trace_str message, const char *fault);
void trace_otlp_take_scope(struct span_reader *, struct trace_str message, const char *fault);
void trace_otlp_take_span(struct span_reader *, struct trace_str message, const char *fault);
void trace_otlp_end_scope(struct span_reader *, struct trace_str message, const char *fault);
void trace_otlp_end_resource(struct span_reader *, struct trace_str message, const char *fault);

void trace_otlp_reader_free(struct span_reader *reader); /* its own members only */

#endif
