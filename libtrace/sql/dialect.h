/* Turns the statements that Perfetto adds to SQL into SQLite's own. */
#ifndef TRACE_SQL_DIALECT_H
#define TRACE_SQL_DIALECT_H

#include "base/buf.h"
#include "base/diagnostics.h"

/* Takes the next word, quoted text or sign from *rest, past spaces and comments. Empty at the end.
 */
struct trace_str trace_sql_token(const char **rest);

struct trace_str trace_sql_unquote(struct trace_str token);

/* Whatever the case. */
bool trace_sql_token_is(struct trace_str token, const char *word);

/*
 * Writes the script to out, with a NUL after it. The tables and views that it makes become
 * temporary, so it runs on a database that is read-only too. -1 for a module that is not here.
 */
int trace_sql_translate(const char *script, struct trace_buf *out, struct trace_diagnostics *diag);

#endif
