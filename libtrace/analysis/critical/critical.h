/* Keeps the slices on the critical paths, and sets their self to the time that they own there. */
#ifndef TRACE_ANALYSIS_CRITICAL_CRITICAL_H
#define TRACE_ANALYSIS_CRITICAL_CRITICAL_H

#include "model/causes.h"
#include "stream/stage.h"

/*
 * It takes what the linker gives. The targets are the outermost slices whose names match the glob,
 * which it borrows, or the roots if that is NULL.
 */
struct trace_stage *trace_critical_new(
    const char *glob, trace_wait_reader *, size_t max_bytes, struct trace_diagnostics *);

#endif
