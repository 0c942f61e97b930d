/* Adds the meta events of model/merged_input.h, where several of PyTorch's traces are written. */
#ifndef TRACE_EXPORT_STATE_INPUTS_H
#define TRACE_EXPORT_STATE_INPUTS_H

#include "stream/stage.h"

/* Takes over the sink, and goes in front of it. */
struct trace_stage *trace_state_inputs_new(struct trace_stage *sink);

#endif
