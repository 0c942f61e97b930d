/* The text of strace, from its -o files or from its standard error. */
#ifndef TRACE_IMPORT_STRACE_STRACE_H
#define TRACE_IMPORT_STRACE_STRACE_H

#include "stream/import.h"

bool trace_strace_recognise(struct trace_str head);
int trace_strace_read(struct trace_import *import);

#endif
