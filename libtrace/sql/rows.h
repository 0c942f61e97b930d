/* Inserts rows many at a time, as bound values, leaving out the columns that no query reads. */
#ifndef TRACE_SQL_ROWS_H
#define TRACE_SQL_ROWS_H

#include <sqlite3.h>

#include "model/event.h"
#include "sql/schema.h"

/* All zeros is NULL. */
struct trace_sql_value {
	int type; /* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT */
	uint32_t len;
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

#define TRACE_SQL_NULL ((struct trace_sql_value){ 0 })

/* NULL for TRACE_NONE. */
static inline struct trace_sql_value
trace_sql_int(int64_t integer)
{
	return (struct trace_sql_value){ integer != TRACE_NONE ? SQLITE_INTEGER : 0,
		.integer = integer };
}

/* Ids count from 1; 0 gives NULL. */
static inline struct trace_sql_value
trace_sql_id(int64_t id)
{
	return trace_sql_int(id != 0 ? id : TRACE_NONE);
}

static inline struct trace_sql_value
trace_sql_str(struct trace_str str)
{
	return (struct trace_sql_value){ str.bytes != NULL ? SQLITE_TEXT : 0, (uint32_t)str.len,
		.text = str.bytes };
}

static inline struct trace_sql_value
trace_sql_text(const struct trace_text *text)
{
	return trace_sql_str(trace_text_str(text));
}

struct trace_sql_rows;

/* Borrows both. */
struct trace_sql_rows *trace_sql_rows_new(sqlite3 *db, const struct trace_sql_needs *needs);
void trace_sql_rows_free(struct trace_sql_rows *rows);

/*
 * Copies values for the table's first columns, always as many. An id that is not among them
 * counts the rows from 1. A table that is not needed ignores them.
 */
void trace_sql_rows_add(struct trace_sql_rows *rows, enum trace_sql_table table,
    const struct trace_sql_value *values, size_t count);

#define TRACE_SQL_ADD(rows, table, ...) \
	do { \
		const struct trace_sql_value row_values[] = { __VA_ARGS__ }; \
		trace_sql_rows_add(rows, table, row_values, TRACE_COUNT_OF(row_values)); \
	} while (0)

/* Inserts the rows that still wait. No more may be added. */
void trace_sql_rows_finish(struct trace_sql_rows *rows);

/* SQLITE_OK, or the first failure; rows that follow one are dropped. */
int trace_sql_rows_status(const struct trace_sql_rows *rows);

#endif
