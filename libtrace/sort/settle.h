/* The stage that settles what only the order of the input can tell, before the sort loses it. */
#ifndef TRACE_SORT_SETTLE_H
#define TRACE_SORT_SETTLE_H

#include "stream/stage.h"

/*
 * Joins the async pairs that belong together only because they stand together, and tells which
 * tracks write children first. Ordered batches pass untouched.
 */
struct trace_stage *trace_settler_new(void);

#endif
