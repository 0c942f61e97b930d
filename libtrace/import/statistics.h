/* Reads what trace-stat --json wrote, as row events, one row at a time. */
#ifndef TRACE_IMPORT_STATISTICS_H
#define TRACE_IMPORT_STATISTICS_H

#include "stream/import.h"

bool trace_statistics_recognise(struct trace_str head);
int trace_statistics_read(struct trace_import *import);

#endif
