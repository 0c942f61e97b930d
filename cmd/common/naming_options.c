#include "common/naming_options.h"

static void
add_rule(const struct cli_option *option, const char *text, void *target)
{
	struct trace_rename_rules *rules = target;

	if (rules->count == TRACE_MAX_RENAMES)
		cli_usage("--%s: there may be %d rules at most", option->name, TRACE_MAX_RENAMES);
	rules->items[rules->count++] = text;
}

const struct cli_option cli_naming_options[] = {
	CLI_OPTION("name-by", 0, "FIELDS", cli_set_text, struct trace_naming_opts, name_by,
	    "name each slice by the values of these fields"),
	CLI_OPTION("simplify", 0, NULL, cli_set_flag, struct trace_naming_opts, simplifies,
	    "demangle names, and mask templates, parameters and addresses"),
	CLI_OPTION("rename", 0, "REGEX=TEXT", add_rule, struct trace_naming_opts, renames,
	    "rewrite names (\\1 is a group); may be repeated"),
	{ 0 },
};
