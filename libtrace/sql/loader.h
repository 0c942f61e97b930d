/* The sink that turns events into rows. */
#ifndef TRACE_SQL_LOADER_H
#define TRACE_SQL_LOADER_H

#include <sqlite3.h>

#include "sql/schema.h"
#include "stream/stage.h"

/*
 * Whether the loader must be given the slices in the order of their starts, parents first.
 * A sum or count that reads no ids does without that second sort.
 */
bool trace_sql_needs_start_order(const struct trace_sql_needs *needs);

/* Borrows both. The tables must exist. */
struct trace_stage *trace_sql_loader_new(sqlite3 *db, const struct trace_sql_needs *needs);

#endif
