/*
 * The stage that lets a filtered trace keep its stacks in a format that has only slices. It adds a
 * stand-in for each ancestor that is missing, or that is not open when a descendant starts. A
 * stand-in is a nested slice flagged TRACE_FLAG_IMPLIED, which lasts from the first such start to
 * the last. A reader gives it back as an event that states its depth and ids, and the slicer then
 * uses it as a parent and leaves it out.
 */
#ifndef TRACE_EXPORT_STAND_INS_H
#define TRACE_EXPORT_STAND_INS_H

#include "stream/stage.h"

/* Stand-ins come in no order, so only a sink or a sort may follow. A whole trace passes untouched.
 */
struct trace_stage *trace_stand_ins_new(void);

#endif
