/* The stage that counts times from the trace's first event. */
#ifndef TRACE_EXPORT_RELATIVE_H
#define TRACE_EXPORT_RELATIVE_H

#include "stream/stage.h"

/* Goes in front of the sink, which it takes over. */
struct trace_stage *trace_relative_new(struct trace_stage *sink);

#endif
