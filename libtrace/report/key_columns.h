/* The columns that lead a table of keys, and the bar that shows the course of a series. */
#ifndef TRACE_REPORT_KEY_COLUMNS_H
#define TRACE_REPORT_KEY_COLUMNS_H

#include "analysis/stat/keys.h"
#include "report/table.h"

/* Set the first three members. */
struct trace_key_columns {
	struct trace_table *table;
	const struct trace_keys *keys;
	int64_t interval_ns; /* if the keys are those of a series */

	struct trace_cell *cells; /* a row */
	bool has_bar;
	struct trace_buf period, bar;
};

/* Adds a column for each field, and makes room for a row that has up to more other cells. */
void trace_key_columns_start(struct trace_key_columns *columns, size_t more);

/* Adds a last column for the bar, if a series is shown on a terminal. */
void trace_key_columns_add_bar(struct trace_key_columns *columns);

/* Fills in the cells of a key, and gives the place of the next. */
struct trace_cell *trace_key_columns_put(struct trace_key_columns *, const struct trace_key *key);

/* A bar for a value, where the greatest value gets a full one. */
struct trace_cell trace_key_columns_bar(
    struct trace_key_columns *, long double value, long double greatest);

/* Frees what it holds and, unless result is -1, finishes the table. */
int trace_key_columns_finish(struct trace_key_columns *columns, int result);

#endif
