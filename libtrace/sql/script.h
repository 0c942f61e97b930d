/* Runs a script. Before a load, it is first tried on the empty tables. */
#ifndef TRACE_SQL_SCRIPT_H
#define TRACE_SQL_SCRIPT_H

#include <sqlite3.h>

#include "report/table.h"
#include "sql/dialect.h"
#include "sql/needs.h"

/* These return 0, or -1 after trace_fail() with SQLite's message. */

/* Finds the script's mistakes, and adds what it reads to needs. It leaves db as it was. */
int trace_sql_try(sqlite3 *, const struct trace_sql_script *script, struct trace_sql_needs *,
    struct trace_diagnostics *);

/* Writes a table for each statement that has columns. */
int trace_sql_run(sqlite3 *db, const struct trace_sql_script *script,
    const struct trace_table_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag);

#endif
