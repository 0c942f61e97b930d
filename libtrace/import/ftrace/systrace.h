/* The HTML page that Android's systrace writes: a viewer, and then ftrace's text. */
#ifndef TRACE_IMPORT_FTRACE_SYSTRACE_H
#define TRACE_IMPORT_FTRACE_SYSTRACE_H

#include "stream/import.h"

bool trace_systrace_recognise(struct trace_str head);
int trace_systrace_read(struct trace_import *import);

#endif
