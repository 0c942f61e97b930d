#include "common/stat_options.h"

#include "common/choice_options.h"
#include "common/naming_options.h"

const struct cli_option cli_stats_options[] = {
	CLI_OPTION("by", 0, "FIELDS", cli_set_text, struct trace_stats_opts, keys.by,
	    "a row for each value of these fields (default: name)"),
	CLI_GROUP(cli_naming_options, struct trace_stats_opts, keys.naming),
	CLI_GROUP(cli_choice_options, struct trace_stats_opts, choice),
	{ 0 },
};
