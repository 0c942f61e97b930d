/* The formats of distributed traces. */
#ifndef TRACE_IMPORT_SPANS_SPANS_H
#define TRACE_IMPORT_SPANS_SPANS_H

#include "stream/import.h"

/* OpenTelemetry's protocol, as JSON, as protobuf, or framed as the collector writes it. */
bool trace_otlp_recognise(struct trace_str head);
int trace_otlp_read(struct trace_import *import);

/* The JSON of Jaeger's query service and its "Download" button. */
bool trace_jaeger_recognise(struct trace_str head);
int trace_jaeger_read(struct trace_import *import);

/* The JSON of version 2 of Zipkin's API. */
bool trace_zipkin_recognise(struct trace_str head);
int trace_zipkin_read(struct trace_import *import);

#endif
