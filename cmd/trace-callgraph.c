#include "common/cli.h"
#include "common/naming_options.h"
#include "common/select.h"
#include "model/tree.h"

struct config {
	struct trace_callgraph_opts graph;
	struct trace_select_opts scope;
};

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

static const struct cli_option options[] = {
	CLI_OPTION("root", 0, "FIELDS", cli_set_text, struct config, graph.root,
	    "the frames above each stack, or none (default: the thread's name)"),
	CLI_OPTION("event", 'e', "PREFIX", cli_set_text, struct config, graph.event,
	    "the sampled event to fold, or slices (default: the first sampled)"),
	CLI_OPTION(
	    "type", 0, "TYPE", set_type, struct config, graph.event, "fold slice or sample events"),
	CLI_OPTION("invert", 0, NULL, cli_set_flag, struct config, graph.inverts,
	    "put callees first, and their callers below them"),
	CLI_GROUP(cli_scope_options, struct config, scope),
	CLI_GROUP(cli_naming_options, struct config, graph.naming),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-callgraph",
	.operands = "[FILE...]",
	.summary = "Folds samples, slices or other trees into a call tree, for trace-fmt to draw.",
	.options = options,
	.examples =
	    "trace-callgraph perf.data | trace-fmt --html -o flame.html\n"
	    "trace-callgraph --invert --root none --since 2s trace.json | trace-fmt --tree\n"
	    "cat host-*.tree | trace-callgraph | trace-fmt --folded\n",
};

int
main(int argc, char *argv[])
{
	struct config config = { .scope.clips = true };
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);

	struct trace_chain *chain = cli_chain(&cli);

	if (trace_select_has_tests(&config.scope))
		trace_chain_add(chain, trace_select_new(&config.scope));
	trace_chain_add_callgraph(chain, &config.graph);
	trace_chain_add(chain, cli_stream_sink(&cli));

	int status = cli_run(&cli, chain);

	trace_select_opts_free(&config.scope);
	return status;
}
