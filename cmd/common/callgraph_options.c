#include "common/callgraph_options.h"

#include "common/naming_options.h"
#include "model/tree.h"

/* The word of trace-stat and trace-filter for what --event picks. */
static void
set_type(const struct cli_option *option, const char *text, void *target)
{
	const char **event = target;

	if (strcmp(text, "slice") == 0)
		*event = TRACE_TREE_OF_SLICES;
	else if (strcmp(text, "sample") != 0)
		cli_usage(
		    "--%s %s: a call tree is made of the type slice or sample", option->name, text);
	else if (*event == NULL)
		*event = "";
}

const struct cli_option cli_callgraph_options[] = {
	CLI_OPTION("root", 0, "FIELDS", cli_set_text, struct trace_callgraph_opts, root,
	    "the frames above each stack, or none (default: the thread's name)"),
	CLI_OPTION("event", 'e', "PREFIX", cli_set_text, struct trace_callgraph_opts, event,
	    "the sampled event to fold, or slices (default: the first sampled)"),
	CLI_OPTION("type", 0, "TYPE", set_type, struct trace_callgraph_opts, event,
	    "fold slice or sample events"),
	CLI_OPTION("invert", 0, NULL, cli_set_flag, struct trace_callgraph_opts, inverts,
	    "put callees first, and their callers below them"),
	CLI_GROUP(cli_naming_options, struct trace_callgraph_opts, naming),
	{ 0 },
};
