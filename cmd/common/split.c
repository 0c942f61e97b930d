#include "common/split.h"

#include "export/relative.h"

/* Times are tried first, so 5m is minutes and 5M a size. */
static void
set_split(const struct cli_option *option, const char *text, void *target)
{
	struct trace_split_opts *split = target;
	int64_t amount = 0;

	if (trace_parse_duration(trace_str_of(text), &amount))
		*split = (struct trace_split_opts){ .period_ns = amount };
	else if (trace_parse_size(trace_str_of(text), &amount))
		*split = (struct trace_split_opts){ .max_bytes = amount };
	if (amount <= 0)
		cli_usage("--%s: \"%s\" is not a size or time with a unit, such as 100M or 2.5s",
		    option->name, text);
}

const struct cli_option cli_split_options[] = {
	{ "split", 0, "SIZE|TIME", set_split,
	    .help = "write JSON in self-contained parts: NAME.001.json, ..." },
	{ 0 },
};

void
cli_add_split(struct cli *cli, struct trace_chain *chain, const struct trace_split_opts *split,
    const struct trace_export_opts *export)
{
	if (cli->output_path == NULL || strcmp(cli->output_path, "-") == 0)
		cli_usage("--split writes several files; name them with -o NAME.json");
	if ((export->format != NULL && strcmp(export->format, "json") != 0) || export->is_raw ||
	    export->has_header || export->fields != NULL || export->weight != NULL ||
	    export->title != NULL || export->max_page_bytes > 0)
		cli_usage("--split writes --json, and takes no other format, nor its options");

	struct trace_stage *sink =
	    trace_split_new(split, cli->output_path, trace_export_max_bytes(export), &cli->diag);

	trace_chain_add(
	    chain, sink != NULL && export->is_relative ? trace_relative_new(sink) : sink);
}
