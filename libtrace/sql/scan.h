/*
 * A query that passes once over one table has no use for a B-tree. It reads the rows straight from
 * memory, and gets them already grouped, which spares it SQLite's sort too.
 */
#ifndef TRACE_SQL_SCAN_H
#define TRACE_SQL_SCAN_H

#include "sql/held.h"

/* Asks SQLite for its plan, and notes in needs whether the script is such a query. */
void trace_sql_need_scan(sqlite3 *db, const char *script, struct trace_sql_needs *needs);

/* Puts the held rows, of count columns, in the empty table's place. Takes them over. */
int trace_sql_serve(sqlite3 *db, enum trace_sql_table table, size_t count,
    struct trace_sql_held *held, bool in_groups);

#endif
