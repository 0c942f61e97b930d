/* The stages that hang each slice under its cause. See trace-link(1) for the rules. */
#ifndef TRACE_ANALYSIS_LINK_LINKER_H
#define TRACE_ANALYSIS_LINK_LINKER_H

#include "model/causes.h"
#include "stream/stage.h"

/*
 * Gives several stages, linked in order. They leave the slices in the order of their starts, unless
 * corrects_self is set: then by their ends, with the self times of those that wait for new
 * children.
 */
struct trace_stage *trace_linker_new(
    trace_cause_reader *, bool corrects_self, size_t max_bytes, struct trace_diagnostics *);

#endif
