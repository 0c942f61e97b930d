/* The stage that gives nested slices in the order of their starts. */
#ifndef TRACE_SORT_PARENTS_FIRST_H
#define TRACE_SORT_PARENTS_FIRST_H

#include "stream/stage.h"

/* Of events at one time, parents come before their children, and those with no depth last. */
struct trace_stage *trace_parents_first_new(void);

#endif
