/* The payloads of scheduler tracepoints, whose layout each recording describes for its kernel. */
#ifndef TRACE_IMPORT_PERF_TRACEPOINTS_H
#define TRACE_IMPORT_PERF_TRACEPOINTS_H

#include "import/perf/layout.h"

/*
 * Finds the fields of the layout's scheduler events in perf's tracing data. An event's tid, comm
 * and priority are those of the thread that is switched to, or woken.
 */
void trace_perf_describe_tracepoints(struct trace_perf_layout *layout, struct trace_str data);

/* Each is 0 or empty for a field that the payload does not hold. */
uint64_t trace_perf_field_number(struct trace_perf_field field, struct trace_str payload);
struct trace_str trace_perf_field_text(struct trace_perf_field field, struct trace_str payload);

#endif
