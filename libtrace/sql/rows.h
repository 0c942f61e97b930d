/* Inserts rows many at a time, as bound values, leaving out the columns that no query reads. */
#ifndef TRACE_SQL_ROWS_H
#define TRACE_SQL_ROWS_H

#include "base/diagnostics.h"
#include "sql/needs.h"
#include "sql/value.h"

struct trace_sql_rows;

/* Borrows both. */
struct trace_sql_rows *trace_sql_rows_new(sqlite3 *db, const struct trace_sql_needs *needs);
void trace_sql_rows_free(struct trace_sql_rows *rows);

/*
 * Copies values for the table's first columns, always as many. An id that is not among them
 * counts the rows from 1, and a computed column ignores its value. A table that is not needed
 * ignores them.
 */
void trace_sql_rows_add(struct trace_sql_rows *rows, enum trace_sql_table table,
    const struct trace_sql_value *values, size_t count);

#define TRACE_SQL_ADD(rows, table, ...) \
	do { \
		const struct trace_sql_value row_values[] = { __VA_ARGS__ }; \
		trace_sql_rows_add(rows, table, row_values, TRACE_COUNT_OF(row_values)); \
	} while (0)

/* Runs an UPDATE of the table's rows so far, with values as its parameters. */
void trace_sql_rows_update(struct trace_sql_rows *rows, enum trace_sql_table table,
    const char *statement, const struct trace_sql_value *values, size_t count);

#define TRACE_SQL_UPDATE(rows, table, statement, ...) \
	do { \
		const struct trace_sql_value parameters[] = { __VA_ARGS__ }; \
		trace_sql_rows_update( \
		    rows, table, statement, parameters, TRACE_COUNT_OF(parameters)); \
	} while (0)

/* Inserts the rows that still wait. No more may be added. */
void trace_sql_rows_finish(struct trace_sql_rows *rows);

/* SQLITE_OK, or the first failure; rows that follow one are dropped. */
int trace_sql_rows_status(const struct trace_sql_rows *rows);

/* A load checks for failures after each batch. Until then, it leaves a failed spill map alone. */
static inline bool
trace_sql_has_failed(const struct trace_diagnostics *diag)
{
	return diag->error[0] != '\0';
}

#endif
