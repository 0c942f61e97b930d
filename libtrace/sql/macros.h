/* Perfetto's macros, which are called as NAME!(ARGUMENT, ...), and the $parameters of a body. */
#ifndef TRACE_SQL_MACROS_H
#define TRACE_SQL_MACROS_H

#include "base/buf.h"
#include "base/diagnostics.h"
#include "sql/token.h"

/* What follows CREATE PERFETTO MACRO or FUNCTION. The texts are borrowed from the script. */
struct trace_sql_definition {
	struct trace_str name, body;
	struct trace_sql_list parameters; /* each is a name and a type */
	bool returns_table;
};

/* All zeros is empty; release it with free(macros.items). A later one hides its namesake. */
struct trace_sql_macros {
	struct trace_sql_definition *items;
	size_t count, capacity;
};

/* All of these return 0, or -1 after trace_fail(). */

/* Takes "NAME(PARAMETER TYPE, ...) RETURNS TYPE AS BODY;". */
int trace_sql_take_definition(
    const char **rest, struct trace_sql_definition *definition, struct trace_diagnostics *diag);

/* Appends the body to out, with an argument in the place of each $parameter. */
int trace_sql_substitute(const struct trace_sql_definition *definition,
    const struct trace_sql_list *arguments, struct trace_buf *out, struct trace_diagnostics *diag);

/* Appends sql to out, with each call of a macro expanded. */
int trace_sql_expand(const struct trace_sql_macros *macros, struct trace_str sql,
    struct trace_buf *out, struct trace_diagnostics *diag);

#endif
