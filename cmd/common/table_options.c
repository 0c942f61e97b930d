#include "common/table_options.h"

#define FORMAT(name, help) \
	CLI_OPTION(name, 0, NULL, cli_set_choice, struct trace_table_opts, format, help)

static void
set_limit(const struct cli_option *option, const char *text, void *target)
{
	struct trace_table_opts *opts = target;

	opts->is_limited = true;
	cli_set_count(option, text, &opts->max_rows);
}

const struct cli_option cli_table_options[] = {
	{ "limit", 'n', "N", set_limit, .help = "show the first N rows only" },
	FORMAT("tsv", "tab-separated values, with times in nanoseconds"),
	FORMAT("csv", "comma-separated values, with times in nanoseconds"),
	FORMAT("markdown", "a Markdown table"),
	FORMAT("json", "JSON, with times in nanoseconds"),
	{ 0 },
};
