/* The columns that lead a table of keys. */
#ifndef TRACE_REPORT_KEY_COLUMNS_H
#define TRACE_REPORT_KEY_COLUMNS_H

#include "analysis/stat/keys.h"
#include "report/table.h"

/* Adds a column for each field, and gives room for a row with more cells, which the caller frees.
 */
struct trace_cell *trace_report_add_key_columns(
    struct trace_table *, const struct trace_keys *, size_t more);

/* Fills in the cells of a key, and gives the place of the next. */
struct trace_cell *trace_report_put_key(
    struct trace_cell *, const struct trace_keys *, const struct trace_key *);

#endif
