/* Chrome trace JSON: an object, with an event a line. */
#ifndef TRACE_EXPORT_JSON_H
#define TRACE_EXPORT_JSON_H

#include "export/sink.h"

trace_sink_maker trace_json_sink_new;

#endif
