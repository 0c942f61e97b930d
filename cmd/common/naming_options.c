#include "common/naming_options.h"

const struct cli_option cli_naming_options[] = {
	CLI_OPTION("name-by", 0, "FIELDS", cli_set_text, struct trace_naming_opts, name_by,
	    "name a slice by these fields, where it has them"),
	CLI_OPTION("simplify", 0, NULL, cli_set_flag, struct trace_naming_opts, simplifies,
	    "demangle names, and mask template arguments and addresses"),
	{ 0 },
};
