/* The maps that bpftrace prints, where their keys hold stacks. */
#ifndef TRACE_IMPORT_BPFTRACE_H
#define TRACE_IMPORT_BPFTRACE_H

#include "stream/import.h"

bool trace_bpftrace_recognise(struct trace_str head);
int trace_bpftrace_read(struct trace_import *import);

#endif
