/* What is particular to the traces of clang -ftime-trace. */
#ifndef TRACE_IMPORT_CHROME_CLANG_H
#define TRACE_IMPORT_CHROME_CLANG_H

#include "model/causes.h"

/* clang adds a complete event for each name's total, on a thread that never ran. */
bool trace_clang_is_total(const struct trace_event *slice);

trace_cause_reader trace_clang_causes;

#endif
