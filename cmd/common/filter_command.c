#include "common/filter_command.h"

#include "analysis/select/longest.h"

static void
set_longest(const struct cli_option *option, const char *text, void *target)
{
	struct cli_filter *filter = target;

	cli_set_count(option, text, &filter->longest_count);
	filter->keeps_longest = true;
}

static void
set_context(const struct cli_option *option, const char *text, void *target)
{
	struct cli_filter *filter = target;

	cli_set_duration(option, text, &filter->select.context_ns);
	filter->select.has_context = true;
}

const struct cli_option cli_filter_options[] = {
	CLI_GROUP(cli_select_options, struct cli_filter, select),
	CLI_OPTION("clip", 0, NULL, cli_set_flag, struct cli_filter, select.clips,
	    "cut slices at --since and --until"),
	{ "context", 0, "TIME", set_context,
	    .help = "also keep all events within TIME of a match" },
	CLI_OPTION("descendants", 0, NULL, cli_set_flag, struct cli_filter,
	    select.keeps_descendants, "also keep the descendants of each match"),
	{ "longest", 0, "N", set_longest, .help = "keep only the N longest matching slices" },
	CLI_OPTION("invert-match", 'v', NULL, cli_set_flag, struct cli_filter, select.inverts,
	    "keep what the tests would drop"),
	{ 0 },
};

void
cli_filter_add_stages(struct trace_chain *chain, const struct cli_filter *filter)
{
	const struct trace_select_opts *select = &filter->select;
	bool has_tests = trace_select_has_tests(select);

	if (select->inverts && !has_tests)
		cli_usage("-v needs a test to invert, such as --name GLOB");
	if (select->clips && select->inverts)
		cli_usage("--clip keeps the inside of a window, so it cannot be used with -v");
	if (select->has_context && !has_tests)
		cli_usage("--context needs a test, such as --min-dur 5ms");
	if (select->has_context && (select->clips || select->keeps_descendants))
		cli_usage(
		    "--context cannot be used with --clip or --descendants; give it to a filter of its own");
	cli_add_selection(chain, select);
	if (filter->keeps_longest)
		trace_chain_add(chain, trace_longest_new(filter->longest_count));
}
