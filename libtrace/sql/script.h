/* Runs a script of SQLite's statements: first as a trial on the empty tables, then in earnest. */
#ifndef TRACE_SQL_SCRIPT_H
#define TRACE_SQL_SCRIPT_H

#include <sqlite3.h>

#include "report/table.h"
#include "sql/schema.h"

/* These give 0, or -1 after trace_fail() with SQLite's message. */

/* Finds the script's mistakes, and adds what it reads to needs. It changes no table. */
int trace_sql_try(
    sqlite3 *, const char *script, struct trace_sql_needs *, struct trace_diagnostics *);

/* Writes a table for each statement that has columns. The script must have been tried. */
int trace_sql_run(sqlite3 *db, const char *script, const struct trace_table_opts *opts,
    struct trace_output *output, struct trace_diagnostics *diag);

#endif
