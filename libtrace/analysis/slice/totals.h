/* The summaries of trace-slice --totals. Memory follows the number of names. */
#ifndef TRACE_ANALYSIS_SLICE_TOTALS_H
#define TRACE_ANALYSIS_SLICE_TOTALS_H

#include "model/batch.h"

struct trace_totals;

struct trace_totals *trace_totals_new(void);
void trace_totals_free(struct trace_totals *totals); /* accepts NULL */

/* Counts a nested slice, unless an ancestor has its name. */
void trace_totals_add(struct trace_totals *totals, const struct trace_event *slice);

/* Adds a "Total NAME" slice for each name, the largest first, each on a track of its own. */
void trace_totals_write(struct trace_totals *totals, struct trace_batch *out);

#endif
