/* trace-fmt's --split. */
#ifndef CLI_SPLIT_H
#define CLI_SPLIT_H

#include "common/cli.h"
#include "export/export.h"
#include "export/json/split.h"

extern const struct cli_option cli_split_options[]; /* for a struct trace_split_opts */

/* Ends the chain in the parts that -o names. Options that do not suit them end the tool. */
void cli_add_split(struct cli *cli, struct trace_chain *chain, const struct trace_split_opts *split,
    const struct trace_export_opts *export);

#endif
