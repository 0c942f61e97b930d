/* Chooses among the output formats. */
#ifndef TRACE_EXPORT_EXPORT_H
#define TRACE_EXPORT_EXPORT_H

#include "export/sink.h"

/* The sink for opts->format, perhaps with stages linked in front of it. */
trace_sink_maker trace_export_new;

bool trace_export_shows_tree(const struct trace_export_opts *opts);

/* The sink of the binary stream, or of readable text if the output is a terminal. */
struct trace_stage *trace_stream_sink_new(
    struct trace_output *output, struct trace_diagnostics *diag);

#endif
