/* --type and --event, which are the same in every tool. */
#ifndef CLI_CHOICE_OPTIONS_H
#define CLI_CHOICE_OPTIONS_H

#include "common/options.h"
#include "model/choice.h"

/* For a struct trace_choice. */
extern const struct cli_option cli_choice_options[];

#endif
