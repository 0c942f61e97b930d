#include "common/cli.h"
#include "common/select.h"
#include "common/split.h"
#include "export/export.h"

struct config {
	struct trace_export_opts export;
	struct trace_split_opts split;
	struct trace_select_opts selection;
};

#define FORMAT(name, help) \
	CLI_OPTION(name, 0, NULL, cli_set_choice, struct config, export.format, help)
#define OPTION(name, value, setter, member, help) \
	CLI_OPTION(name, 0, value, setter, struct config, export.member, help)

static const struct cli_option options[] = {
	FORMAT("json", "Chrome trace JSON, for Perfetto and other viewers"),
	FORMAT("jsonl", "a JSON object a line, in nanoseconds"),
	FORMAT("csv", "comma-separated values"),
	FORMAT("folded", "folded stacks"),
	FORMAT("tree", "an indented call tree"),
	FORMAT("timeline", "an interactive timeline, in one file"),
	FORMAT("html", "an interactive flame graph, in one file"),
	FORMAT("svg", "a static flame graph"),
	FORMAT("pprof", "pprof's protobuf"),
	FORMAT("perfetto", "Perfetto's protobuf"),
	OPTION("fields", "LIST", cli_set_text, fields,
	    "columns: ts dur self pid tid depth type cat name args\n"
	    "flags thread process track cpu input id tdur\n"
	    "slice_id parent_id parent ancestor.GLOB\n"
	    "stack stack_id parent_stack_id file line\n"
	    "count self_count rank gpu step delay args.KEY"),
	OPTION("header", NULL, cli_set_flag, has_header, "start with the names of the columns"),
	OPTION("relative", NULL, cli_set_flag, is_relative, "count times from the first event"),
	OPTION(
	    "raw", NULL, cli_set_flag, is_raw, "print events as they come, without nesting them"),
	OPTION("weight", "KIND", cli_set_text, weight,
	    "weigh a call tree by count or cost (default: cost)"),
	OPTION("title", "TEXT", cli_set_text, title, "the heading of a timeline or a flame graph"),
	OPTION("max-size", "SIZE", cli_set_size, max_page_bytes,
	    "drop a timeline's finest detail to fit (default: 64 MB)"),
	CLI_GROUP(cli_choice_options, struct config, selection.choice),
	CLI_GROUP(cli_split_options, struct config, split),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-fmt",
	.operands = "[FILE...]",
	.summary =
	    "Prints traces. By default it writes a tab-separated line for each event, with times\n"
	    "in nanoseconds: ts dur self pid tid depth type cat name args.",
	.options = options,
	.examples = "trace-fmt trace.json | awk -F'\\t' '$2 > 5e6'\n"
		    "trace-fmt --fields dur,name,args.detail trace.json | sort -nr | head\n"
		    "trace-fmt --json trace.pftrace -o trace.json.gz\n"
		    "trace-fmt --timeline huge.json -o timeline.html\n"
		    "trace-fmt --html perf.data -o flame.html\n",
};

int
main(int argc, char *argv[])
{
	struct config config = { 0 };
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);

	struct trace_chain *chain = cli_chain(&cli);

	config.export.max_bytes = cli.inputs.max_bytes;
	config.export.paths = cli.inputs.paths;
	config.export.path_count = cli.inputs.path_count;
	if (config.export.is_raw && trace_select_has_tests(&config.selection))
		cli_usage("--type and --event choose among sliced events, so not with --raw");
	if (trace_export_shows_tree(&config.export))
		trace_chain_add_callgraph(
		    chain, &(struct trace_callgraph_opts){ .choice = config.selection.choice });
	else
		cli_add_selection(chain, &config.selection);
	if (config.split.max_bytes > 0 || config.split.period_ns > 0)
		cli_add_split(&cli, chain, &config.split, &config.export);
	else
		trace_chain_add(
		    chain, trace_export_new(&config.export, cli_output(&cli), &cli.diag));
	return cli_run(&cli, chain);
}
