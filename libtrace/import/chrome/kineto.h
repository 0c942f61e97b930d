/* What is particular to the traces of PyTorch's profiler. */
#ifndef TRACE_IMPORT_CHROME_KINETO_H
#define TRACE_IMPORT_CHROME_KINETO_H

#include "model/causes.h"

trace_cause_reader trace_kineto_causes;
trace_wait_reader trace_kineto_waits;

#endif
