/* The sink that turns events into rows. */
#ifndef TRACE_SQL_LOADER_H
#define TRACE_SQL_LOADER_H

#include <sqlite3.h>

#include "sql/needs.h"
#include "stream/stage.h"

/* Borrows both. The tables must exist. */
struct trace_stage *trace_sql_loader_new(sqlite3 *db, const struct trace_sql_needs *needs);

#endif
