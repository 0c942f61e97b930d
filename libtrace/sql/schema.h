/* The tables, which have Perfetto's names and columns. */
#ifndef TRACE_SQL_SCHEMA_H
#define TRACE_SQL_SCHEMA_H

#include <stdint.h>

#include "base/buf.h"

/* A database file holds these as its application_id, "TrcP", and its user_version. */
enum { TRACE_SQL_APPLICATION_ID = 0x54726350, TRACE_SQL_VERSION = 2 };

enum trace_sql_table {
	TRACE_SQL_MACHINE,
	TRACE_SQL_PROCESS,
	TRACE_SQL_THREAD,
	TRACE_SQL_TRACK,
	TRACE_SQL_SLICE,
	TRACE_SQL_SCHED,
	TRACE_SQL_THREAD_STATE,
	TRACE_SQL_FTRACE_EVENT,
	TRACE_SQL_COUNTER,
	TRACE_SQL_FLOW,
	TRACE_SQL_ARGS,
	TRACE_SQL_SAMPLE,
	TRACE_SQL_CALLSITE,
	TRACE_SQL_MAPPING,
	TRACE_SQL_METADATA,
	TRACE_SQL_STATS,
	TRACE_SQL_BOUNDS,
	TRACE_SQL_TABLES
};

enum { TRACE_SQL_MAX_COLUMNS = 20 };

struct trace_sql_table_definition {
	const char *name;
	/* Each is a name, a space and the rest. A row gives values for a run of the first ones. */
	const char *columns[TRACE_SQL_MAX_COLUMNS];
};

extern const struct trace_sql_table_definition trace_sql_tables[TRACE_SQL_TABLES];

/*
 * Writes the statements that make the empty tables and the views. Each view takes time to make, so
 * with a script it leaves out those that the script cannot use.
 */
void trace_sql_put_schema(struct trace_buf *sql, const char *script);

struct trace_str trace_sql_column_name(enum trace_sql_table table, size_t column);

/* The SQL that computes the column from those before it; NULL if the column is stored. */
const char *trace_sql_column_formula(enum trace_sql_table table, size_t column);

#endif
