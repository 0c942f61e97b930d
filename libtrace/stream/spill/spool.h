/* Holds events, in a file if they are many, for a stage that must see the end before it acts. */
#ifndef TRACE_STREAM_SPILL_SPOOL_H
#define TRACE_STREAM_SPILL_SPOOL_H

#include "stream/stage.h"

struct trace_spool;

/* Borrows diag. The calls below give 0, or -1 after trace_fail(). */
struct trace_spool *trace_spool_new(struct trace_diagnostics *diag);
void trace_spool_free(struct trace_spool *spool); /* accepts NULL */

/* Takes over the batch. */
int trace_spool_add(struct trace_spool *spool, struct trace_batch *batch);

/* Pushes the same events in the same order to stage, as trace_external_sort_replay() does. */
int trace_spool_replay(struct trace_spool *spool, struct trace_stage *stage);

#endif
