/* Viewers go by the order of the file where times are equal. */
#ifndef TRACE_EXPORT_JSON_TIES_H
#define TRACE_EXPORT_JSON_TIES_H

#include "stream/stage.h"

/*
 * The stage that orders the events which end together. A parent goes before a child with the same
 * start and end, and an instant goes directly before the first flow point that is bound to it.
 */
struct trace_stage *trace_ties_new(void);

#endif
