/*
 * SPAN_JOIN, SPAN_LEFT_JOIN and SPAN_OUTER_JOIN, which intersect the intervals of two tables.
 * The result is an ordinary temporary table, which SQLite can index when it is joined again.
 */
#ifndef TRACE_SQL_SPAN_JOIN_H
#define TRACE_SQL_SPAN_JOIN_H

#include <sqlite3.h>

#include "base/diagnostics.h"

/* Runs "CREATE VIRTUAL TABLE NAME USING SPAN_JOIN(...)". 0, or -1 after trace_fail(). */
int trace_sql_span_join(sqlite3 *db, const char *statement, struct trace_diagnostics *diag);

#endif
