/* The stage that puts on each track the names that meta events gave its thread and process. */
#ifndef TRACE_STREAM_NAMES_H
#define TRACE_STREAM_NAMES_H

#include "stream/stage.h"

/* A name that a track already has stays. Memory follows the number of named threads. */
struct trace_stage *trace_namer_new(void);

#endif
