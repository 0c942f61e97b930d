/* The stage before the first sorter. It keeps two facts that sorting would lose. */
#ifndef TRACE_SORT_PRESORT_H
#define TRACE_SORT_PRESORT_H

#include "stream/stage.h"

/*
 * 1. clang gives every async pair the same id, and writes each end directly after its begin. Such
 *    neighbours are joined into one slice.
 * 2. Of two complete events with the same start and end, only the producer's habit says which is
 *    the parent. A TRACE_CONTROL_CHILDREN_FIRST event tells the slicer each lane's habit.
 *
 * Batches that are already in order pass untouched.
 */
struct trace_stage *trace_presorter_new(void);

#endif
