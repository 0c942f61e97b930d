#include "common/stat_options.h"

#include "common/naming_options.h"

const struct cli_option cli_stats_options[] = {
	CLI_OPTION("by", 0, "FIELDS", cli_set_text, struct trace_stats_opts, keys.by,
	    "a row for each value of these fields (default: name)"),
	CLI_GROUP(cli_naming_options, struct trace_stats_opts, keys.naming),
	CLI_OPTION("type", 0, "TYPE", cli_set_text, struct trace_stats_opts, type,
	    "count slice, sample, sched, state, instant or counter events"),
	CLI_OPTION("event", 0, "PREFIX", cli_set_text, struct trace_stats_opts, event,
	    "count the samples of this event (default: the first)"),
	{ 0 },
};
