/* A stable sort of any number of events in bounded memory. What does not fit goes to a file. */
#ifndef TRACE_STREAM_SPILL_EXTERNAL_SORT_H
#define TRACE_STREAM_SPILL_EXTERNAL_SORT_H

#include "stream/spill/order.h"
#include "stream/stage.h"

struct trace_external_sort;

/* Borrows diag. The calls below give 0, or -1 after trace_fail(); then it can only be freed. */
struct trace_external_sort *trace_external_sort_new(
    trace_sort_order *order, size_t max_bytes, struct trace_diagnostics *diag);
void trace_external_sort_free(struct trace_external_sort *sort); /* accepts NULL */

/* Takes over the batch. Only its events are kept, and not its marks. */
int trace_external_sort_add(struct trace_external_sort *sort, struct trace_batch *batch);

/*
 * Pushes all that it holds to stage, which it does not finish, in batches that state the given
 * order and have no other marks.
 * Afterwards the sort is empty and can be used again.
 */
int trace_external_sort_replay(
    struct trace_external_sort *, struct trace_stage *, enum trace_order);

/* The same for the events with keys up to `until`. The rest stay, and more may be added. */
int trace_external_sort_replay_until(struct trace_external_sort *, struct trace_sort_key until,
    struct trace_stage *, enum trace_order);

/* Puts the batches that follow in a group, for the call below. At first the group is 0. */
int trace_external_sort_set_group(struct trace_external_sort *sort, uint32_t group);

/* Moves the events of each group in time. The keys must be times, and none may have left yet. */
int trace_external_sort_shift(struct trace_external_sort *sort, const int64_t *shift_ns_of_group);

#endif
