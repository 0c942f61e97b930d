/* A query and the SQLite database that answers it. Calls return -1 or NULL after trace_fail(). */
#ifndef TRACE_SQL_DATABASE_H
#define TRACE_SQL_DATABASE_H

#include "report/table.h"
#include "stream/stage.h"

struct trace_sql_opts {
	const char *query;   /* statements in Perfetto's SQL */
	const char *db_path; /* NULL: the database is not kept */
	bool loads;          /* a trace will be loaded; if not, db_path is queried */
	struct trace_table_opts table;
};

struct trace_sql;

/* Borrows both. It tries the query at once if it loads, so a bad one fails before that. */
struct trace_sql *trace_sql_open(const struct trace_sql_opts *opts, struct trace_diagnostics *diag);
void trace_sql_close(struct trace_sql *sql); /* accepts NULL */

/* Whether anything is to be loaded: the query reads a table, or the database will be kept. */
bool trace_sql_reads_trace(const struct trace_sql *sql);

/* The sink that loads what the query reads, or all for db_path. Free it before the next call. */
struct trace_stage *trace_sql_sink(struct trace_sql *sql);

/* Completes a load and saves it, then runs the query. */
int trace_sql_answer(struct trace_sql *sql, struct trace_output *output);

#endif
