/* The conventions of every producer that has some. */
#ifndef TRACE_IMPORT_CAUSES_H
#define TRACE_IMPORT_CAUSES_H

#include "model/causes.h"

trace_cause_reader trace_read_causes;
trace_wait_reader trace_read_waits;

#endif
