/* Writes a table of any number of rows, in bounded memory: aligned, TSV, CSV, Markdown or JSON. */
#ifndef TRACE_REPORT_TABLE_H
#define TRACE_REPORT_TABLE_H

#include "base/output.h"
#include "model/cell.h"

/* All zeros is an aligned table of all rows. */
struct trace_table_opts {
	const char *format; /* NULL, "tsv", "csv", "markdown" or "json" */
	bool is_limited;
	int64_t max_rows; /* if it is limited */
};

struct trace_table;

/* Borrows output, and never commits it. On a terminal, an aligned table is cut to its width. */
struct trace_table *trace_table_new(const struct trace_table_opts *, struct trace_output *output);
void trace_table_free(struct trace_table *table); /* accepts NULL */

/* Columns are added before the first row. Their names are copied. */
void trace_table_add_column(struct trace_table *table, struct trace_str name);

/* Adds the columns of a list with spaces between the names. */
void trace_table_add_columns(struct trace_table *table, const char *names);

/* One of long names: an aligned table shows it after the others, where it upsets none. */
void trace_table_add_key_column(struct trace_table *table, struct trace_str name);

/* Adds a top-level member to the JSON form, before the first row. Other forms ignore it. */
void trace_table_add_member(struct trace_table *table, const char *key, struct trace_str json);

/* The JSON form is {"version": 1, "rows": [{"column": value, ...}, ...]}, unless this is called. */
void trace_table_set_version(struct trace_table *table, int version);

bool trace_table_is_json(const struct trace_table *table);

/* Whether it shows times with their units, for people, rather than as nanoseconds. */
bool trace_table_is_readable(const struct trace_table *table);

/* Whether it is an aligned table that goes to a terminal. */
bool trace_table_is_on_terminal(const struct trace_table *table);

/* How many rows it takes; INT64_MAX if there is no limit. */
int64_t trace_table_max_rows(const struct trace_table *table);

/* Whether it has all the rows that were asked for, and ignores more. */
bool trace_table_is_full(const struct trace_table *table);

/* Takes a cell for each column. This and the next give 0, or -1 if writing failed. */
int trace_table_add_row(struct trace_table *table, const struct trace_cell *cells);
int trace_table_finish(struct trace_table *table);

#endif
