/* The options that fill a struct trace_callgraph_opts. */
#ifndef CLI_CALLGRAPH_OPTIONS_H
#define CLI_CALLGRAPH_OPTIONS_H

#include "analysis/callgraph/callgraph.h"
#include "common/options.h"

extern const struct cli_option cli_callgraph_options[];

#endif
