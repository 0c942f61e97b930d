/* What Android's `atrace -z` writes: the line "TRACE:", then ftrace text as a zlib stream. */
#ifndef TRACE_IMPORT_FTRACE_ATRACE_H
#define TRACE_IMPORT_FTRACE_ATRACE_H

#include "stream/import.h"

bool trace_atrace_recognise(struct trace_str head);
int trace_atrace_read(struct trace_import *import);

#endif
