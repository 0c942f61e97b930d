/* Translates a script in Perfetto's SQL into steps that SQLite can take. */
#ifndef TRACE_SQL_DIALECT_H
#define TRACE_SQL_DIALECT_H

#include "base/buf.h"
#include "base/diagnostics.h"

enum trace_sql_step_kind {
	TRACE_SQL_STATEMENTS,     /* of SQLite's own */
	TRACE_SQL_FUNCTION,       /* sql is its body, with the parameters as ?1, ?2 and so on */
	TRACE_SQL_TABLE_FUNCTION, /* likewise */
	TRACE_SQL_SPAN_JOIN,      /* sql is the statement that creates it */
};

struct trace_sql_step {
	enum trace_sql_step_kind kind;
	char *sql;
	char *name; /* of a function */
	int parameter_count;
};

/* All zeros is empty. */
struct trace_sql_script {
	TRACE_ARRAY(struct trace_sql_step) steps;
	struct trace_buf text; /* the SQL of all steps as one string, to search for words */
};

/*
 * The tables and views that the query makes become temporary, so it runs on a read-only database
 * too. 0, or -1 after trace_fail().
 */
int trace_sql_translate(
    const char *query, struct trace_sql_script *script, struct trace_diagnostics *diag);

void trace_sql_script_free(struct trace_sql_script *script);

#endif
