#include "common/cli.h"

static const struct cli_tool tool = {
	.name = "trace-link",
	.operands = "[FILE...]",
	.summary =
	    "Makes each slice a child of its cause: GPU work of its launch, a task of the slice\n"
	    "that posted it, and a compiler's trace of its build step.",
	.examples =
	    "trace-link torch.json | trace-filter --where 'gpu=*' | trace-stat --by ancestor.cpu_op\n"
	    "trace-link build/ | trace-callgraph --root none --name-by args.detail | trace-fmt --html -o build.html\n",
};

int
main(int argc, char *argv[])
{
	struct cli cli;

	cli_start(&cli, &tool, NULL, argc, argv);

	struct trace_chain *chain = cli_chain(&cli);

	trace_chain_add_linker(chain);
	trace_chain_add(chain, cli_stream_sink(&cli));
	return cli_run(&cli, chain);
}
