/* What Linux perf records: perf.data itself, and the text that `perf script` makes of it. */
#ifndef TRACE_IMPORT_PERF_PERF_H
#define TRACE_IMPORT_PERF_PERF_H

#include "stream/import.h"

bool trace_perf_data_recognise(struct trace_str head);
int trace_perf_data_read(struct trace_import *import);

bool trace_perf_script_recognise(struct trace_str head);
int trace_perf_script_read(struct trace_import *import);

#endif
