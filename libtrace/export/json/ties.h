/* Viewers nest equal spans in the order of the file, so there a parent must come first. */
#ifndef TRACE_EXPORT_JSON_TIES_H
#define TRACE_EXPORT_JSON_TIES_H

#include "stream/stage.h"

/* The stage that moves each parent ahead of the children that span just what it does. */
struct trace_stage *trace_ties_new(void);

#endif
