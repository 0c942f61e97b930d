/* What a query reads. The loader leaves out the rest, which changes no value that is read. */
#ifndef TRACE_SQL_NEEDS_H
#define TRACE_SQL_NEEDS_H

#include "base/map.h"
#include "sql/schema.h"

/* All zeros is nothing. Release it with trace_map_free(&needs.arg_keys). */
struct trace_sql_needs {
	bool tables[TRACE_SQL_TABLES];
	uint32_t columns[TRACE_SQL_TABLES]; /* a bit for each */
	/* If it holds any, only the arguments whose bare keys have these hashes are read. */
	struct trace_map arg_keys;
	bool scans_once; /* the query passes once over one table */
	bool groups;     /* and it has a GROUP BY */
};

void trace_sql_need_everything(struct trace_sql_needs *needs);

/* SQLite's authorizer: adds what a statement reads while it is being prepared. */
int trace_sql_note_access(void *needs, int action, const char *first, const char *second,
    const char *database, const char *view);

/* Adds what the authorizer is not told. Call it once all statements have been prepared. */
void trace_sql_note_script(struct trace_sql_needs *needs, const char *sql);

bool trace_sql_needs_trace(const struct trace_sql_needs *needs);
bool trace_sql_needs_column(const struct trace_sql_needs *, enum trace_sql_table, const char *name);
bool trace_sql_needs_arg(const struct trace_sql_needs *needs, struct trace_str key);

#endif
