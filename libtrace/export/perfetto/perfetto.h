/* Perfetto's protobuf, for its viewer and its trace processor. */
#ifndef TRACE_EXPORT_PERFETTO_PERFETTO_H
#define TRACE_EXPORT_PERFETTO_PERFETTO_H

#include "export/sink.h"

struct trace_stage *trace_perfetto_sink_new(const struct trace_export_opts *opts,
    struct trace_output *output, struct trace_diagnostics *diag);

#endif
