/* PERCENTILE, MEDIAN and LAST_NON_NULL. Each works as a window function too. */
#ifndef TRACE_SQL_AGGREGATES_H
#define TRACE_SQL_AGGREGATES_H

#include <sqlite3.h>

/* Returns SQLite's status. */
int trace_sql_add_aggregates(sqlite3 *db);

#endif
