/*
 * The rows of one table, held in memory for a query that passes over them once. Such a query has
 * no use for a B-tree, and most of its time would go to SQLite's sort for GROUP BY. This table
 * groups its rows by hashing instead. The answer is the same either way.
 */
#ifndef TRACE_SQL_MEMORY_TABLE_H
#define TRACE_SQL_MEMORY_TABLE_H

#include "sql/schema.h"
#include "sql/value.h"

struct trace_sql_memory_table;

/* Each row has a value for each of these columns, of which none holds reals. */
struct trace_sql_memory_table *trace_sql_memory_table_new(
    enum trace_sql_table table, const size_t *columns, size_t width);
void trace_sql_memory_table_free(struct trace_sql_memory_table *table); /* accepts NULL */

/* Copies the row. Returns false if there is no room for it. */
bool trace_sql_memory_table_add(struct trace_sql_memory_table *, const struct trace_sql_value *row);

/* NULL past the last row. */
const struct trace_sql_value *trace_sql_memory_table_row(
    const struct trace_sql_memory_table *table, size_t index);

/* Puts it in the place of the database's empty table, and takes it over. SQLite's status. */
int trace_sql_memory_table_serve(struct trace_sql_memory_table *table, sqlite3 *db, bool groups);

#endif
