/* A .ninja_log: the steps of its last build, as slices on as few lanes as they need. */
#ifndef TRACE_IMPORT_NINJA_NINJA_H
#define TRACE_IMPORT_NINJA_NINJA_H

#include "model/causes.h"
#include "stream/import.h"

bool trace_ninja_recognise(struct trace_str head);
int trace_ninja_read(struct trace_import *import);

trace_cause_reader trace_ninja_causes;

#endif
