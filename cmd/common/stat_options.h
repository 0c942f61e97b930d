/* The options that trace-stat and trace-diff share. */
#ifndef CLI_STAT_OPTIONS_H
#define CLI_STAT_OPTIONS_H

#include "analysis/stat/stats.h"
#include "common/options.h"

/* A group for a struct trace_stats_opts: --by, the naming options, --type and --event. */
extern const struct cli_option cli_stats_options[];

#endif
