/* What trace-stat and trace-diff share: their options, and the key columns of their tables. */
#ifndef CLI_STAT_OPTIONS_H
#define CLI_STAT_OPTIONS_H

#include "analysis/stat/stats.h"
#include "common/options.h"
#include "report/table.h"

/* A group for a struct trace_stats_opts: --by, --name-by, --simplify, --type and --event. */
extern const struct cli_option cli_stats_options[];

/* Adds a column for each field, and gives room for a row with more figures, which the caller frees.
 */
struct trace_figure *cli_add_key_columns(
    struct trace_table *, const struct trace_keys *, size_t more);

/* Fills in the figures of a key, and gives the place of the next. */
struct trace_figure *cli_put_key(
    struct trace_figure *, const struct trace_keys *, const struct trace_key *);

/* Adds the columns of a list with spaces between the names. */
void cli_add_columns(struct trace_table *table, const char *names);

#endif
