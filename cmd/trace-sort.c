#include "common/cli.h"

static const struct cli_tool tool = {
	.name = "trace-sort",
	.operands = "[FILE...]",
	.summary =
	    "Orders the events of any traces by time, stably, and merges them into one stream.",
	.examples = "trace-sort < raw.json | trace-slice | trace-fmt --json > nested.json\n"
		    "trace-sort rank0.json rank1.json --offset rank1.json=-2ms -o merged.trace\n"
		    "tail -f events.jsonl | trace-sort --window 1s | trace-fmt\n",
};

int
main(int argc, char *argv[])
{
	struct cli cli;

	cli_start(&cli, &tool, NULL, argc, argv);

	struct trace_chain *chain = cli_chain(&cli);

	trace_chain_require(chain, TRACE_NEED_SORTED);
	trace_chain_add(chain, cli_stream_sink(&cli));
	return cli_run(&cli, chain);
}
