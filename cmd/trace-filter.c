#include "common/cli.h"
#include "common/select.h"

static const struct cli_option options[] = {
	{ .group = cli_select_options },
	CLI_OPTION("clip", 0, NULL, cli_set_flag, struct trace_select_opts, clips,
	    "cut slices at --since and --until"),
	CLI_OPTION("descendants", 0, NULL, cli_set_flag, struct trace_select_opts,
	    keeps_descendants, "also keep all that lies under what passes"),
	CLI_OPTION("invert-match", 'v', NULL, cli_set_flag, struct trace_select_opts, inverts,
	    "keep what the tests would drop"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-filter",
	.operands = "[FILE...]",
	.summary =
	    "Slices a trace and keeps what passes every test; a repeated test means \"or\".\n"
	    "With no test it converts any trace to the binary stream.\n",
	.options = options,
	.examples =
	    "trace-filter --since 2s --until 2.5s big.json | trace-fmt --json -o part.json\n"
	    "trace-filter --name 'Instantiate*' --min-dur 10ms build/ | trace-stat\n"
	    "trace-filter --during MajorGC --thread 'Worker*' node.json | trace-fmt\n",
};

int
main(int argc, char *argv[])
{
	struct trace_select_opts select = { 0 };
	struct cli cli;

	cli_start(&cli, &tool, &select, argc, argv);

	bool has_tests = trace_select_has_tests(&select);

	if (select.inverts && !has_tests)
		cli_usage("-v needs a test to invert, such as --name GLOB");
	if (select.clips && select.inverts)
		cli_usage("--clip keeps the inside of a window, so it cannot go with -v");

	struct trace_chain *chain = cli_chain(&cli);

	if (has_tests)
		trace_chain_add(chain, trace_select_new(&select));
	trace_chain_require(chain, TRACE_NEED_SLICED);
	trace_chain_add(chain, cli_stream_sink(&cli));

	int status = cli_run(&cli, chain);

	trace_select_opts_free(&select);
	return status;
}
