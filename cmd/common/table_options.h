/* The options of every tool that prints a table. */
#ifndef CLI_TABLE_OPTIONS_H
#define CLI_TABLE_OPTIONS_H

#include "common/options.h"
#include "report/table.h"

/* A group for a struct trace_table_opts: -n, --tsv, --csv, --markdown and --json. */
extern const struct cli_option cli_table_options[];

#endif
