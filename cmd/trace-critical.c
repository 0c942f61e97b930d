#include "common/cli.h"

struct config {
	const char *glob;
};

static const struct cli_option options[] = {
	CLI_OPTION("of", 0, "GLOB", cli_set_text, struct config, glob,
	    "the targets: outermost slices of this name (default: roots)"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-critical",
	.operands = "[FILE...]",
	.summary =
	    "Keeps the slices that each request or step (the target) had to wait for. A slice's\n"
	    "self is its time on that path, so the self times add up to the targets' duration.",
	.options = options,
	.examples =
	    "trace-critical spans/ | trace-stat --by process,name --sort self\n"
	    "trace-critical --of 'ProfilerStep*' torch.json | trace-stat --by gpu --sort self\n",
};

int
main(int argc, char *argv[])
{
	struct config config = { 0 };
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);

	struct trace_chain *chain = cli_chain(&cli);

	trace_chain_add_critical(chain, config.glob);
	trace_chain_add(chain, cli_stream_sink(&cli));
	return cli_run(&cli, chain);
}
