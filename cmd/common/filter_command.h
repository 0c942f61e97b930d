/* The options and stages of trace-filter, which trace-report runs too. */
#ifndef CLI_FILTER_COMMAND_H
#define CLI_FILTER_COMMAND_H

#include "chain/chain.h"
#include "common/select.h"

/* All zeros keeps everything. Free it with trace_select_opts_free(). */
struct cli_filter {
	struct trace_select_opts select;
	bool keeps_longest;
	int64_t longest_count;
};

extern const struct cli_option cli_filter_options[];

/* Ends the tool if the options do not go together. The stages borrow filter. */
void cli_filter_add_stages(struct trace_chain *chain, const struct cli_filter *filter);

#endif
