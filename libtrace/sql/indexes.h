/* The indexes that SQLite cannot make for itself while it runs a query. */
#ifndef TRACE_SQL_INDEXES_H
#define TRACE_SQL_INDEXES_H

#include "base/buf.h"

/* Appends the statements that make the indexes of a kept database. */
void trace_sql_put_kept_indexes(struct trace_buf *sql);

/* Appends those for the indexes that the script's text needs, where they do not exist yet. */
void trace_sql_put_indexes(struct trace_buf *sql, const char *script);

#endif
