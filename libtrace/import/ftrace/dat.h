/* trace-cmd's trace.dat, read through libtracecmd. */
#ifndef TRACE_IMPORT_FTRACE_DAT_H
#define TRACE_IMPORT_FTRACE_DAT_H

#include "stream/import.h"

bool trace_dat_recognise(struct trace_str head);
int trace_dat_read(struct trace_import *import);

#endif
