#include "common/cli.h"
#include "common/filter_command.h"

static const struct cli_tool tool = {
	.name = "trace-filter",
	.operands = "[FILE...]",
	.summary = "Keeps the events that pass every test; a repeated test means \"or\".\n"
		   "With no test it converts any trace to the binary stream.\n",
	.options = cli_filter_options,
	.examples =
	    "trace-filter --since 2s --until 2.5s big.json | trace-fmt --json -o part.json\n"
	    "trace-filter --name 'Instantiate*' --min-dur 10ms build/ | trace-stat\n"
	    "trace-filter --during MajorGC --thread 'Worker*' node.json | trace-fmt\n"
	    "trace-record -- ./server | trace-filter --name handle --min-dur 5ms --context 100ms -o slow.trace\n",
};

int
main(int argc, char *argv[])
{
	struct cli_filter filter = { 0 };
	struct cli cli;

	cli_start(&cli, &tool, &filter, argc, argv);

	struct trace_chain *chain = cli_chain(&cli);

	cli_filter_add_stages(chain, &filter);
	trace_chain_require(chain, TRACE_NEED_SLICED);
	trace_chain_add(chain, cli_stream_sink(&cli));

	int status = cli_run(&cli, chain);

	trace_select_opts_free(&filter.select);
	return status;
}
