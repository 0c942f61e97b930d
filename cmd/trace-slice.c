#include "analysis/select/prune.h"
#include "analysis/stat/totals.h"
#include "common/cli.h"

struct config {
	int64_t min_dur_ns;
	bool adds_totals;
};

static const struct cli_option options[] = {
	CLI_OPTION("min-dur", 0, "TIME", cli_set_duration, struct config, min_dur_ns,
	    "drop shorter slices, and the instants inside them"),
	CLI_OPTION("totals", 0, NULL, cli_set_flag, struct config, adds_totals,
	    "add a \"Total NAME\" summary for each name"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-slice",
	.operands = "[FILE...]",
	.summary =
	    "Turns begins, ends and complete events into nested slices, with depth, self time,\n"
	    "ids and parents, in the order of their ends.",
	.options = options,
	.examples =
	    "trace-slice raw.json | trace-fmt --json > nested.json\n"
	    "trace-slice --min-dur 100us --totals huge.json.gz | trace-fmt --json -o small.json\n",
};

int
main(int argc, char *argv[])
{
	struct config config = { 0 };
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);

	struct trace_chain *chain = cli_chain(&cli);

	trace_chain_require(chain, TRACE_NEED_SLICED);
	if (config.adds_totals)
		trace_chain_add(chain, trace_totals_new());
	if (config.min_dur_ns > 0)
		trace_chain_add(chain, trace_pruner_new(config.min_dur_ns));
	trace_chain_add(chain, cli_stream_sink(&cli));
	return cli_run(&cli, chain);
}
