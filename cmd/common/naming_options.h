/* The options of every tool that aggregates by name. */
#ifndef CLI_NAMING_OPTIONS_H
#define CLI_NAMING_OPTIONS_H

#include "analysis/naming/naming.h"
#include "common/options.h"

/* A group for a struct trace_naming_opts: --name-by, --simplify and --rename. */
extern const struct cli_option cli_naming_options[];

#endif
