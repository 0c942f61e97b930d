/* The options for how frames are named, which trace-record shares with the readers of perf.data. */
#ifndef CLI_STACK_OPTIONS_H
#define CLI_STACK_OPTIONS_H

#include "common/options.h"

/* For a struct trace_frame_opts. */
extern const struct cli_option cli_stack_options[];

#endif
