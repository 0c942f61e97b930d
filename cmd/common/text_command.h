/* A command of a pipeline that is given as text, and runs as stages of this process. */
#ifndef CLI_TEXT_COMMAND_H
#define CLI_TEXT_COMMAND_H

#include "common/callgraph_options.h"
#include "common/cli.h"
#include "common/filter_command.h"
#include "common/stat_command.h"

/* Set text, which it then owns; the rest starts as zeros. */
struct cli_text_command {
	char *text;
	char *words; /* a copy of the text, with a NUL after each word */
	struct cli_filter filter;
	struct trace_callgraph_opts graph;
	struct trace_diagnostics diag; /* drops its notes, such as that a filter matched nothing */
};

/* Whether the text is a call of trace-stat, which ends a pipeline. */
bool cli_text_is_stat(const char *text);

/*
 * Parses the command with its tool's own table of options, and gives a branch with its stages.
 * They borrow the command. Only trace-stat has a sink, which fills stat.
 */
struct trace_chain *cli_text_command_branch(struct cli_text_command *command,
    const struct cli_tool *running_tool, const struct trace_chain_opts *inputs,
    struct cli_stat *stat);

void cli_text_command_free(struct cli_text_command *command);

#endif
