/* Orders the events of one batch. */
#ifndef TRACE_SORT_ORDER_H
#define TRACE_SORT_ORDER_H

#include "model/batch.h"
#include "sort/key.h"

/* A stable sort by trace_sort_key(). */
void trace_batch_sort(struct trace_batch *batch, enum trace_sort_by by);

#endif
