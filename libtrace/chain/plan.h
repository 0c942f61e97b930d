/* Works out which stages a chain must add, so that each stage of the tool gets what it needs. */
#ifndef TRACE_CHAIN_PLAN_H
#define TRACE_CHAIN_PLAN_H

#include "chain/opts.h"
#include "stream/stage.h"

/* A stage of the caller's with its needs, or needs alone. */
struct trace_request {
	struct trace_stage *stage;
	unsigned needs;
	struct trace_stage *shortcut; /* may be NULL; it goes first, if no order is needed before */
};

/* What is known of the inputs before they are read. A file or a pipe may hold joined streams. */
enum trace_input_count { TRACE_ONE_STREAM, TRACE_ONE_FILE, TRACE_MANY_FILES };

/* Takes over the stages, and gives them linked in order with those that it adds. */
struct trace_stage *trace_plan_stages(const struct trace_request *requests, size_t count,
    const struct trace_chain_opts *opts, enum trace_input_count inputs,
    struct trace_diagnostics *diag);

#endif
