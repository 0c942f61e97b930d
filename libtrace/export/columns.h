/* The outputs with a line for each event and a column for each field. */
#ifndef TRACE_EXPORT_COLUMNS_H
#define TRACE_EXPORT_COLUMNS_H

#include "export/sink.h"

trace_sink_maker trace_text_sink_new, trace_csv_sink_new, trace_jsonl_sink_new;

#endif
