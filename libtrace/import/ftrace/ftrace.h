/* ftrace's text: the trace and trace_pipe files, and the output of trace-cmd report. */
#ifndef TRACE_IMPORT_FTRACE_FTRACE_H
#define TRACE_IMPORT_FTRACE_FTRACE_H

#include "stream/import.h"

bool trace_ftrace_recognise(struct trace_span head);
int trace_ftrace_read(struct trace_import *import);

#endif
