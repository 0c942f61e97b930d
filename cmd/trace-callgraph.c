#include "common/callgraph_options.h"
#include "common/cli.h"
#include "common/select.h"

struct config {
	struct trace_callgraph_opts graph;
	struct trace_select_opts scope;
};

static const struct cli_option options[] = {
	CLI_GROUP(cli_callgraph_options, struct config, graph),
	CLI_GROUP(cli_scope_options, struct config, scope),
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

	cli_add_selection(chain, &config.scope);
	trace_chain_add_callgraph(chain, &config.graph);
	trace_chain_add(chain, cli_stream_sink(&cli));

	int status = cli_run(&cli, chain);

	trace_select_opts_free(&config.scope);
	return status;
}
