/* What is particular to the traces of PyTorch's profiler. */
#ifndef TRACE_IMPORT_CHROME_KINETO_H
#define TRACE_IMPORT_CHROME_KINETO_H

#include "model/causes.h"

/* Whether a complete event only repeats others. */
bool trace_kineto_is_summary(const struct trace_event *slice);

trace_cause_reader trace_kineto_causes;

#endif
