#include "common/text_command.h"

#include <assert.h>
#include <getopt.h>

#include "chain/fan_out.h"

/* Most commands get --memory divided by this. One that links gets it all. */
enum { MEMORY_DIVISOR = 16 };

static void
parse(struct cli_text_command *command, const struct cli_tool *tool, struct cli_table table)
{
	TRACE_ARRAY(char *) argv = { 0 };

	command->words = trace_strdup(command->text);
	for (char *rest = command->words, *word; (word = strsep(&rest, " ")) != NULL;) {
		if (word[0] == '\'')
			*strrchr(word++, '\'') = '\0';
		*TRACE_PUSH(argv) = word;
	}
	optind = 0; /* makes getopt start afresh */
	cli_parse(tool, &table, 1, (int)argv.count, argv.items);
	free((void *)argv.items);
}

static bool
is_tool(const char *text, const char *name)
{
	return trace_str_starts_with(trace_str_of(text), trace_str_of(name));
}

bool
cli_text_is_stat(const char *text)
{
	return is_tool(text, "trace-stat");
}

struct trace_chain *
cli_text_command_branch(struct cli_text_command *command, const struct cli_tool *running_tool,
    const struct trace_chain_opts *inputs, struct cli_stat *stat)
{
	const char *text = command->text;
	bool links = is_tool(text, "trace-link") || is_tool(text, "trace-critical");
	struct trace_chain *branch = trace_branch_new(
	    trace_chain_max_bytes(inputs) / (links ? 1 : MEMORY_DIVISOR), &command->diag);

	if (cli_text_is_stat(text)) {
		parse(command, running_tool, (struct cli_table){ cli_stat_command_options, stat });
		cli_stat_check(stat);
		cli_stat_add_sink(branch, stat, inputs->same_host, &command->diag);
	} else if (is_tool(text, "trace-filter")) {
		parse(command, running_tool,
		    (struct cli_table){ cli_filter_options, &command->filter });
		cli_filter_add_stages(branch, &command->filter);
	} else if (is_tool(text, "trace-callgraph")) {
		parse(command, running_tool,
		    (struct cli_table){ cli_callgraph_options, &command->graph });
		trace_chain_add_callgraph(branch, &command->graph);
	} else if (is_tool(text, "trace-link")) {
		trace_chain_add_linker(branch);
	} else {
		assert(strcmp(text, "trace-critical") == 0);
		trace_chain_add_critical(branch, NULL);
	}
	return branch;
}

void
cli_text_command_free(struct cli_text_command *command)
{
	trace_select_opts_free(&command->filter.select);
	free(command->text);
	free(command->words);
}
