#include "sql/script.h"

#include <math.h>

#include "base/text.h"
#include "model/value.h"
#include "sql/file.h"
#include "sql/query_function.h"
#include "sql/span_join.h"
#include "sql/token.h"

static int
refuse(sqlite3 *db, struct trace_diagnostics *diag)
{
	return trace_sql_fail(db, "query", diag);
}

static bool
opens_with(const char *statement, const char *word)
{
	struct trace_str token;

	do
		token = trace_sql_token(&statement);
	while (trace_sql_token_is(token, ";"));
	return trace_sql_token_is(token, word);
}

/* The trial and the run take these steps alike. */
static int
define(sqlite3 *db, const struct trace_sql_step *step, struct trace_diagnostics *diag)
{
	return step->kind == TRACE_SQL_SPAN_JOIN ? trace_sql_span_join(db, step->sql, diag)
						 : trace_sql_define_function(db, step, diag);
}

/* Only what later statements depend on is run. */
static int
try_statements(sqlite3 *db, const char *script, struct trace_diagnostics *diag)
{
	static const char *const declarations[] = { "CREATE", "DROP", "ALTER", "ATTACH" };

	while (*script != '\0') {
		const char *start = script;
		sqlite3_stmt *statement;

		if (sqlite3_prepare_v2(db, start, -1, &statement, &script) != SQLITE_OK)
			return refuse(db, diag);
		for (size_t i = 0; i < TRACE_COUNT_OF(declarations); i++) {
			if (opens_with(start, declarations[i]))
				sqlite3_step(statement);
		}
		if (sqlite3_finalize(statement) != SQLITE_OK)
			return refuse(db, diag);
	}
	return 0;
}

static int
put_text(void *buf, int count, char **values, char **names)
{
	(void)count, (void)names;
	trace_buf_printf(buf, "%s", values[0]);
	return 0;
}

/* A rollback does not detach what the trial attached. */
static int
undo_trial(sqlite3 *db)
{
	struct trace_buf detach = { 0 };
	int status = sqlite3_exec(db,
	    "ROLLBACK; SELECT printf('DETACH %Q;', name) FROM pragma_database_list "
	    "WHERE name NOT IN ('main', 'temp')",
	    put_text, &detach, NULL);

	if (status == SQLITE_OK && detach.len > 0)
		status = sqlite3_exec(db, detach.bytes, NULL, NULL, NULL);
	trace_buf_free(&detach);
	return status;
}

int
trace_sql_try(sqlite3 *db, const struct trace_sql_script *script, struct trace_sql_needs *needs,
    struct trace_diagnostics *diag)
{
	int result = 0;

	if (sqlite3_exec(db, "BEGIN", NULL, NULL, NULL) != SQLITE_OK)
		return refuse(db, diag);
	sqlite3_set_authorizer(db, trace_sql_note_access, needs);
	for (size_t i = 0; result == 0 && i < script->steps.count; i++) {
		const struct trace_sql_step *step = &script->steps.items[i];

		result = step->kind == TRACE_SQL_STATEMENTS ? try_statements(db, step->sql, diag)
							    : define(db, step, diag);
	}
	sqlite3_set_authorizer(db, NULL, NULL);
	trace_sql_note_script(needs, script->text.bytes);
	if (undo_trial(db) != SQLITE_OK)
		return refuse(db, diag);
	return result;
}

static struct trace_cell
real_cell(double real, struct trace_buf *scratch)
{
	trace_value_put_double(scratch, real);
	return (struct trace_cell){ .kind = isfinite(real) ? TRACE_CELL_NUMBER : TRACE_CELL_TEXT,
		.text = trace_value_text(trace_buf_str(scratch)) };
}

/* A query can make text of any bytes. */
static struct trace_cell
text_cell(struct trace_str text, struct trace_buf *scratch)
{
	if (text.len > 0 && trace_is_utf8(text))
		return trace_cell_text(text);
	trace_buf_put_utf8(scratch, text);
	return trace_cell_text(trace_buf_str(scratch));
}

static struct trace_cell
cell_of(sqlite3_stmt *statement, int column, struct trace_buf *scratch)
{
	int type = sqlite3_column_type(statement, column);

	scratch->len = 0;
	if (type == SQLITE_NULL)
		return (struct trace_cell){ 0 };
	if (type == SQLITE_FLOAT)
		return real_cell(sqlite3_column_double(statement, column), scratch);
	if (type == SQLITE_INTEGER)
		return (struct trace_cell){ .kind = TRACE_CELL_INTEGER,
			.integer = sqlite3_column_int64(statement, column) };

	const char *bytes = sqlite3_column_blob(statement, column);
	size_t len = (size_t)sqlite3_column_bytes(statement, column);

	return text_cell((struct trace_str){ bytes, len }, scratch);
}

static int
write_rows(sqlite3_stmt *statement, struct trace_table *table, struct trace_diagnostics *diag)
{
	size_t width = (size_t)sqlite3_column_count(statement);
	struct trace_cell *cells = trace_alloc_zeroed(width, sizeof(*cells));
	struct trace_buf *scratches = trace_alloc_zeroed(width, sizeof(*scratches));
	int result = 0;

	for (size_t i = 0; i < width; i++) {
		struct trace_str name = trace_str_of(sqlite3_column_name(statement, (int)i));

		trace_table_add_column(table, text_cell(name, &scratches[i]).text);
	}
	while (
	    result == 0 && !trace_table_is_full(table) && sqlite3_step(statement) == SQLITE_ROW) {
		for (size_t i = 0; i < width; i++)
			cells[i] = cell_of(statement, (int)i, &scratches[i]);
		result = trace_table_add_row(table, cells);
	}
	if (sqlite3_reset(statement) != SQLITE_OK)
		result = refuse(sqlite3_db_handle(statement), diag);
	for (size_t i = 0; i < width; i++)
		trace_buf_free(&scratches[i]);
	free(scratches);
	free(cells);
	return result < 0 ? -1 : trace_table_finish(table);
}

static int
run_statements(sqlite3 *db, const char *script, const struct trace_table_opts *opts,
    struct trace_output *output, struct trace_diagnostics *diag)
{
	int result = 0;

	while (result == 0 && *script != '\0') {
		sqlite3_stmt *statement;

		if (sqlite3_prepare_v2(db, script, -1, &statement, &script) != SQLITE_OK)
			return refuse(db, diag);
		if (sqlite3_column_count(statement) > 0) {
			struct trace_table *table = trace_table_new(opts, output);

			result = write_rows(statement, table, diag);
			trace_table_free(table);
		} else if (statement != NULL) {
			sqlite3_step(statement);
		}
		if (sqlite3_finalize(statement) != SQLITE_OK)
			result = refuse(db, diag);
	}
	return result;
}

int
trace_sql_run(sqlite3 *db, const struct trace_sql_script *script,
    const struct trace_table_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < script->steps.count; i++) {
		const struct trace_sql_step *step = &script->steps.items[i];

		result = step->kind == TRACE_SQL_STATEMENTS
		    ? run_statements(db, step->sql, opts, output, diag)
		    : define(db, step, diag);
	}
	return result;
}
