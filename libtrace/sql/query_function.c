#include "sql/query_function.h"

#include "sql/file.h"
#include "sql/token.h"

/* Each call that is in progress takes room on the C stack. */
enum { MAX_DEPTH = 1000 };

struct function {
	sqlite3 *db;
	const struct trace_sql_step *step;
	/* A statement runs once at a time, so a function that calls itself needs one for each call.
	 */
	TRACE_ARRAY(sqlite3_stmt *) idle;
	int depth;
	int column_count;
	struct trace_buf declaration; /* of the table that a table function is */
};

/* A table function is a virtual table, whose arguments are hidden columns after the others. */
struct table {
	sqlite3_vtab base;
	struct function *function;
};

struct cursor {
	sqlite3_vtab_cursor base;
	sqlite3_stmt *statement;
	int64_t row;
	bool is_done;
};

/* Returns NULL with the reason in *error, which sqlite3_free() releases. */
static sqlite3_stmt *
start_call(struct function *function, char **error)
{
	sqlite3_stmt *statement = NULL;

	if (function->depth == MAX_DEPTH)
		*error = sqlite3_mprintf(
		    "%s calls itself more than %d deep", function->step->name, MAX_DEPTH);
	else if (function->idle.count > 0)
		statement = function->idle.items[--function->idle.count];
	else if (sqlite3_prepare_v2(function->db, function->step->sql, -1, &statement, NULL) !=
	    SQLITE_OK)
		*error = sqlite3_mprintf("%s", sqlite3_errmsg(function->db));
	function->depth += statement != NULL;
	return statement;
}

static void
end_call(struct function *function, sqlite3_stmt *statement)
{
	sqlite3_reset(statement);
	*TRACE_PUSH(function->idle) = statement;
	function->depth--;
}

/* The query need not use its last parameters. */
static void
bind_arguments(sqlite3_stmt *statement, int count, sqlite3_value **arguments)
{
	for (int i = 0; i < count && i < sqlite3_bind_parameter_count(statement); i++)
		sqlite3_bind_value(statement, i + 1, arguments[i]);
}

static void
call_scalar(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct function *function = sqlite3_user_data(context);
	char *error = NULL;
	sqlite3_stmt *statement = start_call(function, &error);

	if (statement != NULL) {
		bind_arguments(statement, count, arguments);

		int status = sqlite3_step(statement);

		if (status == SQLITE_ROW) {
			sqlite3_result_value(context, sqlite3_column_value(statement, 0));
			status = sqlite3_step(statement);
		}
		if (status == SQLITE_ROW)
			error =
			    sqlite3_mprintf("%s returns more than one row", function->step->name);
		else if (status != SQLITE_DONE)
			error = sqlite3_mprintf("%s", sqlite3_errmsg(function->db));
		end_call(function, statement);
	}
	if (error != NULL)
		sqlite3_result_error(context, error, -1);
	sqlite3_free(error);
}

static struct function *
function_of(const sqlite3_vtab *table)
{
	return ((const struct table *)table)->function;
}

static int
connect_table(sqlite3 *db, void *context, int count, const char *const *arguments,
    sqlite3_vtab **base, char **error)
{
	struct function *function = context;

	(void)count, (void)arguments;
	if (function->column_count == 0) {
		*error = sqlite3_mprintf(
		    "%s returns a table, so it cannot call itself", function->step->name);
		return SQLITE_ERROR;
	}

	int status = sqlite3_declare_vtab(db, function->declaration.bytes);

	if (status != SQLITE_OK) {
		*error = sqlite3_mprintf("%s: %s", function->step->name, sqlite3_errmsg(db));
		return status;
	}

	struct table *table = TRACE_NEW(struct table);

	table->function = function;
	*base = &table->base;
	return SQLITE_OK;
}

static int
disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

/* The only plan is one that knows every argument. */
static int
plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
	const struct function *function = function_of(table);
	int given = 0;

	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *test = &info->aConstraint[i];

		if (test->iColumn < function->column_count)
			continue;
		if (!test->usable)
			return SQLITE_CONSTRAINT;
		info->aConstraintUsage[i].argvIndex = test->iColumn - function->column_count + 1;
		info->aConstraintUsage[i].omit = true;
		given++;
	}
	if (given != function->step->parameter_count) {
		table->zErrMsg = sqlite3_mprintf(
		    "wrong number of arguments to function %s()", function->step->name);
		return SQLITE_ERROR;
	}
	info->estimatedCost = 10;
	return SQLITE_OK;
}

static int
open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
	sqlite3_stmt *statement = start_call(function_of(table), &table->zErrMsg);

	if (statement == NULL)
		return SQLITE_ERROR;

	struct cursor *cursor = TRACE_NEW(struct cursor);

	cursor->statement = statement;
	*opened = &cursor->base;
	return SQLITE_OK;
}

static int
close_cursor(sqlite3_vtab_cursor *base)
{
	end_call(function_of(base->pVtab), ((struct cursor *)base)->statement);
	free(base);
	return SQLITE_OK;
}

static int
next_row(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	int status = sqlite3_step(cursor->statement);

	cursor->row++;
	cursor->is_done = status != SQLITE_ROW;
	if (status == SQLITE_ROW || status == SQLITE_DONE)
		return SQLITE_OK;
	base->pVtab->zErrMsg = sqlite3_mprintf("%s", sqlite3_errmsg(function_of(base->pVtab)->db));
	return status;
}

static int
first_row(
    sqlite3_vtab_cursor *base, int index, const char *name, int count, sqlite3_value **arguments)
{
	struct cursor *cursor = (struct cursor *)base;

	(void)index, (void)name;
	cursor->row = 0;
	sqlite3_reset(cursor->statement);
	bind_arguments(cursor->statement, count, arguments);
	return next_row(base);
}

static int
is_done(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->is_done;
}

static int
get_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	sqlite3_stmt *statement = ((struct cursor *)base)->statement;

	if (column < function_of(base->pVtab)->column_count)
		sqlite3_result_value(context, sqlite3_column_value(statement, column));
	return SQLITE_OK;
}

static int
get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = ((struct cursor *)base)->row;
	return SQLITE_OK;
}

/* With no xCreate, a module is itself a table of its name. */
static const sqlite3_module table_module = { .xConnect = connect_table,
	.xDisconnect = disconnect_table,
	.xBestIndex = plan,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = first_row,
	.xNext = next_row,
	.xEof = is_done,
	.xColumn = get_column,
	.xRowid = get_rowid };

static void
declare_columns(struct function *function, sqlite3_stmt *query)
{
	struct trace_buf *sql = &function->declaration;

	function->column_count = sqlite3_column_count(query);
	for (int i = 0; i < function->column_count; i++) {
		trace_buf_puts(sql, i == 0 ? "CREATE TABLE x(" : ", ");
		trace_sql_put_name(sql, sqlite3_column_name(query, i));
	}
	for (int i = 1; i <= function->step->parameter_count; i++)
		trace_buf_printf(sql, ", \"argument %d\" HIDDEN", i);
	trace_buf_printf(sql, ")");
}

static void
free_function(void *context)
{
	struct function *function = context;

	free((void *)function->idle.items);
	trace_buf_free(&function->declaration);
	free(function);
}

int
trace_sql_define_function(
    sqlite3 *db, const struct trace_sql_step *step, struct trace_diagnostics *diag)
{
	struct function *function = TRACE_NEW(struct function);
	bool is_scalar = step->kind == TRACE_SQL_FUNCTION;
	sqlite3_stmt *query;

	*function = (struct function){ .db = db, .step = step };

	/* The name comes first, so that a scalar function can call itself. */
	int status = is_scalar
	    ? sqlite3_create_function_v2(db, step->name, step->parameter_count,
		  SQLITE_UTF8 | SQLITE_DETERMINISTIC, function, call_scalar, NULL, NULL,
		  free_function)
	    : sqlite3_create_module_v2(db, step->name, &table_module, function, free_function);

	if (status != SQLITE_OK || sqlite3_prepare_v2(db, step->sql, -1, &query, NULL) != SQLITE_OK)
		return trace_sql_fail(db, "query", diag);
	*TRACE_PUSH(function->idle) = query;

	int columns = sqlite3_column_count(query);

	if (!sqlite3_stmt_readonly(query) || columns == 0 || (is_scalar && columns > 1))
		return trace_fail(diag, "query: the body of %s must be a SELECT%s", step->name,
		    is_scalar ? " of one column" : "");
	if (!is_scalar)
		declare_columns(function, query);
	return 0;
}
