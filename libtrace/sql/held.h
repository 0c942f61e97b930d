/* The rows of one table, held in memory with just the columns that a query reads. */
#ifndef TRACE_SQL_HELD_H
#define TRACE_SQL_HELD_H

#include "sql/rows.h"

struct trace_sql_held;

/* Each row will have count values. Those whose bits are not in needed read back as NULL. */
struct trace_sql_held *trace_sql_held_new(enum trace_sql_table, uint32_t needed, size_t count);
void trace_sql_held_free(struct trace_sql_held *held); /* accepts NULL */

/* False if there is no room, or if a value is not of its column's type. */
bool trace_sql_held_add(struct trace_sql_held *held, const struct trace_sql_value *values);

size_t trace_sql_held_count(const struct trace_sql_held *held);
struct trace_sql_value trace_sql_held_get(const struct trace_sql_held *, size_t row, size_t column);

/* Starts loading a row that will soon be read. */
void trace_sql_held_prefetch(const struct trace_sql_held *held, size_t row);

/*
 * The numbers of the rows, sorted stably as SQLite would by these keys; release them with free().
 * NULL if too many of the keys differ.
 */
uint32_t *trace_sql_held_sort(
    const struct trace_sql_held *, const struct sqlite3_index_orderby *keys, size_t key_count);

#endif
