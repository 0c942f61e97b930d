/* pprof's Profile message, which Go, gperftools' converter and continuous profilers write. */
#ifndef TRACE_IMPORT_PPROF_PPROF_H
#define TRACE_IMPORT_PPROF_PPROF_H

#include "stream/import.h"

bool trace_pprof_recognise(struct trace_str head);
int trace_pprof_read(struct trace_import *import);

#endif
