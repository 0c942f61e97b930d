/* The tables, which have Perfetto's names and columns, and the record of which a query reads. */
#ifndef TRACE_SQL_SCHEMA_H
#define TRACE_SQL_SCHEMA_H

#include <stdint.h>

#include "base/buf.h"

/* A database file holds these as its application_id, "TrcP", and its user_version. */
enum { TRACE_SQL_APPLICATION_ID = 0x54726350, TRACE_SQL_VERSION = 1 };

enum trace_sql_table {
	TRACE_SQL_PROCESS,
	TRACE_SQL_THREAD,
	TRACE_SQL_TRACK,
	TRACE_SQL_SLICE,
	TRACE_SQL_SCHED,
	TRACE_SQL_THREAD_STATE,
	TRACE_SQL_COUNTER,
	TRACE_SQL_FLOW,
	TRACE_SQL_ARGS,
	TRACE_SQL_SAMPLE,
	TRACE_SQL_CALLSITE,
	TRACE_SQL_STATS,
	TRACE_SQL_BOUNDS,
	TRACE_SQL_TABLES
};

enum { TRACE_SQL_MAX_COLUMNS = 20, TRACE_SQL_MAX_ARG_KEYS = 96 };

struct trace_sql_definition {
	const char *name;
	/* Each is a name, a space and the rest. A row gives values for a run of the first ones. */
	const char *columns[TRACE_SQL_MAX_COLUMNS];
};

extern const struct trace_sql_definition trace_sql_tables[TRACE_SQL_TABLES];

/* Writes the statements that make the empty tables and the views. */
void trace_sql_put_schema(struct trace_buf *sql);

struct trace_str trace_sql_column_name(enum trace_sql_table table, size_t column);

/* What a load must provide. All zeros is nothing. */
struct trace_sql_needs {
	bool tables[TRACE_SQL_TABLES];
	uint32_t columns[TRACE_SQL_TABLES]; /* a bit for each */
	bool aggregates;                    /* the query calls sum(), count() or the like */
	bool finds_children;                /* it looks slices up by their parent */
	bool extracts_args;
	bool scans_once, scans_in_groups; /* see scan.h */
	/* If there are any, only the arguments whose keys have these hashes are read. */
	uint64_t arg_keys[TRACE_SQL_MAX_ARG_KEYS];
	size_t arg_key_count;
};

/* An absent column stands for all of them, and an absent table too. Unknown names are ignored. */
void trace_sql_need(struct trace_sql_needs *, struct trace_str table, struct trace_str column);

bool trace_sql_needs_column(const struct trace_sql_needs *, enum trace_sql_table, const char *name);

#endif
