/* The extra pass for input so shuffled that too many pieces would be open at once. */
#ifndef TRACE_SORT_REDUCE_H
#define TRACE_SORT_REDUCE_H

#include "sort/merge.h"

/*
 * Merges neighbours in the input into fewer, longer runs, with up to max_open_bytes open at once.
 * It works on all that the shelf holds, and on `taken`, which it puts back. 0, or -1 on failure.
 */
int trace_shelf_reduce(struct trace_shelf *, struct trace_piece_list *taken, size_t max_open_bytes);

#endif
