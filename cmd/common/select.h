/* The options that fill a struct trace_select_opts. */
#ifndef CLI_SELECT_H
#define CLI_SELECT_H

#include "analysis/select/select.h"
#include "chain/chain.h"
#include "common/choice_options.h"

extern const struct cli_option cli_scope_options[];  /* --pid, --tid, --since and --until */
extern const struct cli_option cli_select_options[]; /* those and every other test */

/* Adds the stages of the tests, if there are any. They borrow opts. */
void cli_add_selection(struct trace_chain *chain, const struct trace_select_opts *opts);

#endif
