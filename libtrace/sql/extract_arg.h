/* The function EXTRACT_ARG(arg_set_id, key). */
#ifndef TRACE_SQL_EXTRACT_ARG_H
#define TRACE_SQL_EXTRACT_ARG_H

#include <sqlite3.h>

#include "base/str.h"

/* Returns SQLite's status. Its statement stays prepared, so finalize it before closing db. */
int trace_sql_add_extract_arg(sqlite3 *db);

/*
 * If the script equates two calls, has the function fail once it was called far more often than
 * the tables have rows. That is a join which no index serves, and it would run for hours.
 * Call it once the tables and indexes are complete. Returns SQLite's status.
 */
int trace_sql_limit_extract_arg(sqlite3 *db, const char *script);

/* The key without any "args." and "debug." at its start. Keys match if these parts are equal. */
struct trace_str trace_sql_bare_key(struct trace_str key);

/* A call of the function in the text of a script. */
struct trace_sql_arg_call {
	struct trace_str key; /* with its quotes; absent unless it is one plain string */
	bool is_equated;      /* the call is followed by "=" and another call */
};

/* Moves *rest into the next call. Returns false if there is none. */
bool trace_sql_next_arg_call(const char **rest, struct trace_sql_arg_call *call);

#endif
