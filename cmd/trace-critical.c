#include "common/cli.h"

struct config {
	const char *glob;
};

static const struct cli_option options[] = {
	CLI_OPTION("of", 0, "GLOB", cli_set_text, struct config, glob,
	    "the paths of the outermost slices of this name (default: of the roots)"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-critical",
	.operands = "[FILE...]",
	.summary =
	    "Keeps the slices on the critical path of each target. Their self is the time that they own\n"
	    "on the path, so the self times add up to the duration of the targets.",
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
	trace_chain_require(chain, TRACE_NEED_SLICED);
	trace_chain_add(chain, cli_stream_sink(&cli));
	return cli_run(&cli, chain);
}
