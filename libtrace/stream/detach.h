/* Frees a few surviving events from all that their batch keeps alive. */
#ifndef TRACE_STREAM_DETACH_H
#define TRACE_STREAM_DETACH_H

#include "stream/batch.h"

/* Takes over batch. Gives one with the same events and marks that holds only what they point to. */
struct trace_batch *trace_batch_detach(struct trace_batch *batch);

#endif
