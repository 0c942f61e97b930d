/* The part of Perfetto's standard library that we have. It is written in library.sql. */
#ifndef TRACE_SQL_LIBRARY_H
#define TRACE_SQL_LIBRARY_H

#include "base/buf.h"
#include "base/diagnostics.h"

/* 0 if the glob matches a module that we have, or -1 after trace_fail(). */
int trace_sql_check_module(struct trace_str glob, struct trace_diagnostics *diag);

/*
 * Appends the definitions that the script uses and does not make itself. The others are left out,
 * since defining a function loads the tables that it reads.
 */
void trace_sql_put_library(struct trace_buf *out, const char *script);

#endif
