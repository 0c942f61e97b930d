/* Table-valued functions that give rows of the slice table, each by running a query of its own. */
#include "sql/functions.h"

#define FAMILY(first, next) \
	"WITH RECURSIVE family(member) AS (" first " UNION ALL SELECT " next ") " \
	"SELECT slice.* FROM family JOIN main.slice ON id = member"

static const struct relation {
	const char *name, *query;
	bool finds_children;
} relations[] = {
	{ "ancestor_slice",
	    FAMILY("SELECT parent_id FROM main.slice WHERE id = ?1",
		"parent_id FROM main.slice JOIN family ON id = member"),
	    false },
	{ "descendant_slice",
	    FAMILY("SELECT id FROM main.slice WHERE parent_id = ?1",
		"id FROM main.slice JOIN family ON parent_id = member"),
	    true },
};

struct table {
	sqlite3_vtab base;
	sqlite3 *db;
	const char *query;
	int argument_column; /* a hidden one, after those of a slice */
};

struct cursor {
	sqlite3_vtab_cursor base;
	sqlite3_stmt *statement;
	int64_t argument;
	bool is_done;
};

/* Declares the columns that the query gives. */
static int
declare_columns(struct table *table)
{
	struct trace_buf sql = { 0 };
	sqlite3_stmt *statement;
	int status = sqlite3_prepare_v2(table->db, table->query, -1, &statement, NULL);

	if (status != SQLITE_OK)
		return status;
	table->argument_column = sqlite3_column_count(statement);
	trace_buf_puts(&sql, "CREATE TABLE x(");
	for (int i = 0; i < table->argument_column; i++)
		trace_buf_printf(&sql, "%s, ", sqlite3_column_name(statement, i));
	trace_buf_printf(&sql, "start_id HIDDEN)");
	sqlite3_finalize(statement);
	status = sqlite3_declare_vtab(table->db, sql.bytes);
	trace_buf_free(&sql);
	return status;
}

static int
connect_table(sqlite3 *db, void *relation, int count, const char *const *arguments,
    sqlite3_vtab **base, char **error)
{
	struct table *table = TRACE_NEW(struct table);

	(void)count, (void)arguments, (void)error;
	table->db = db;
	table->query = ((const struct relation *)relation)->query;

	int status = declare_columns(table);

	if (status == SQLITE_OK)
		*base = &table->base;
	else
		free(table);
	return status;
}

static int
disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

/* The only plan is one that knows the argument. */
static int
plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *test = &info->aConstraint[i];

		if (test->usable && test->op == SQLITE_INDEX_CONSTRAINT_EQ &&
		    test->iColumn == ((struct table *)base)->argument_column) {
			info->aConstraintUsage[i].argvIndex = 1;
			info->aConstraintUsage[i].omit = true;
			info->estimatedCost = 10;
			return SQLITE_OK;
		}
	}
	return SQLITE_CONSTRAINT;
}

static int
open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
	const struct table *table = (struct table *)base;
	sqlite3_stmt *statement;
	int status = sqlite3_prepare_v2(table->db, table->query, -1, &statement, NULL);

	if (status == SQLITE_OK) {
		struct cursor *cursor = TRACE_NEW(struct cursor);

		cursor->statement = statement;
		*opened = &cursor->base;
	}
	return status;
}

static int
close_cursor(sqlite3_vtab_cursor *base)
{
	sqlite3_finalize(((struct cursor *)base)->statement);
	free(base);
	return SQLITE_OK;
}

static int
next_row(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;

	cursor->is_done = sqlite3_step(cursor->statement) != SQLITE_ROW;
	return cursor->is_done ? sqlite3_reset(cursor->statement) : SQLITE_OK;
}

static int
first_row(
    sqlite3_vtab_cursor *base, int index, const char *name, int count, sqlite3_value **arguments)
{
	struct cursor *cursor = (struct cursor *)base;

	(void)index, (void)name, (void)count;
	cursor->argument = sqlite3_value_int64(arguments[0]);
	sqlite3_reset(cursor->statement);
	/* As an integer, NULL would be slice 0. */
	sqlite3_bind_value(cursor->statement, 1, arguments[0]);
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
	const struct cursor *cursor = (struct cursor *)base;

	if (column == ((struct table *)base->pVtab)->argument_column)
		sqlite3_result_int64(context, cursor->argument);
	else
		sqlite3_result_value(context, sqlite3_column_value(cursor->statement, column));
	return SQLITE_OK;
}

static int
get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = sqlite3_column_int64(((struct cursor *)base)->statement, 0);
	return SQLITE_OK;
}

int
trace_sql_add_relatives(sqlite3 *db)
{
	static const sqlite3_module module = { .xConnect = connect_table,
		.xDisconnect = disconnect_table,
		.xBestIndex = plan,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = first_row,
		.xNext = next_row,
		.xEof = is_done,
		.xColumn = get_column,
		.xRowid = get_rowid };
	int status = SQLITE_OK;

	for (size_t i = 0; i < TRACE_COUNT_OF(relations) && status == SQLITE_OK; i++)
		status =
		    sqlite3_create_module(db, relations[i].name, &module, (void *)&relations[i]);
	return status;
}

void
trace_sql_need_relatives(struct trace_sql_needs *needs, struct trace_str name)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(relations); i++) {
		if (trace_str_is(name, relations[i].name)) {
			trace_sql_need(needs, TRACE_STR("slice"), TRACE_NO_STR);
			needs->finds_children |= relations[i].finds_children;
		}
	}
}
