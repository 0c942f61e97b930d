#include "common/callgraph_options.h"

#include "common/choice_options.h"
#include "common/naming_options.h"

const struct cli_option cli_callgraph_options[] = {
	CLI_OPTION("root", 0, "FIELDS", cli_set_text, struct trace_callgraph_opts, root,
	    "root frames to add, or none (default: the thread's name)"),
	CLI_GROUP(cli_choice_options, struct trace_callgraph_opts, choice),
	CLI_OPTION("invert", 0, NULL, cli_set_flag, struct trace_callgraph_opts, inverts,
	    "put callees first, and their callers below them"),
	CLI_GROUP(cli_naming_options, struct trace_callgraph_opts, naming),
	{ 0 },
};
