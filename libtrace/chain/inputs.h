/*
 * The first stage of every chain, which keeps the inputs apart. It numbers them, renumbers pids
 * that clash, applies --offset, and closes each input with a TRACE_CONTROL_INPUT_END.
 */
#ifndef TRACE_CHAIN_INPUTS_H
#define TRACE_CHAIN_INPUTS_H

#include "chain/files.h"

/* Borrows opts. */
struct trace_stage *trace_inputs_new(const struct trace_chain_opts *opts);

/* Says which file the next batches come from. Its inputs bear its name if is_named. */
void trace_inputs_start_file(struct trace_stage *, const struct trace_file *file, bool is_named);

#endif
