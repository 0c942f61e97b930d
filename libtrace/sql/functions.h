/* The functions that Perfetto adds to SQL. */
#ifndef TRACE_SQL_FUNCTIONS_H
#define TRACE_SQL_FUNCTIONS_H

#include <sqlite3.h>

#include "sql/schema.h"

/* These give SQLite's status. */
int trace_sql_add_functions(sqlite3 *db);
int trace_sql_add_relatives(sqlite3 *db); /* ancestor_slice() and descendant_slice() */

/* Adds the tables that a function or table of that name reads out of the query's sight. */
void trace_sql_need_function(struct trace_sql_needs *needs, const char *name);
void trace_sql_need_relatives(struct trace_sql_needs *needs, struct trace_str name);

/* Last, adds what the script's calls of EXTRACT_ARG read: only their keys, if it spells them out.
 */
void trace_sql_need_args(struct trace_sql_needs *needs, const char *script);

#endif
