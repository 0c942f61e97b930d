/* The functions of CREATE PERFETTO FUNCTION. Each call runs a query with its arguments bound. */
#ifndef TRACE_SQL_QUERY_FUNCTION_H
#define TRACE_SQL_QUERY_FUNCTION_H

#include <sqlite3.h>

#include "sql/dialect.h"

/*
 * Defines the step's function, in the place of any namesake, and checks its query. The step must
 * outlive db. The function's statements stay prepared, so finalize them before closing db.
 * 0, or -1 after trace_fail().
 */
int trace_sql_define_function(
    sqlite3 *db, const struct trace_sql_step *step, struct trace_diagnostics *diag);

#endif
