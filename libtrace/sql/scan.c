#include "sql/scan.h"

#include "sql/dialect.h"

enum { PLAN_DETAIL_COLUMN = 3, PREFETCH_ROWS = 8 };

struct table {
	sqlite3_vtab base;
	char *declaration;
	struct trace_sql_held *held;
	size_t row_count;
	bool in_groups;
	uint32_t *order; /* NULL for the order in which the rows came */
};

struct cursor {
	sqlite3_vtab_cursor base;
	size_t index;
};

/* A plan in any other words than these only costs speed. */
void
trace_sql_need_scan(sqlite3 *db, const char *script, struct trace_sql_needs *needs)
{
	char *question = trace_asprintf("EXPLAIN QUERY PLAN %s", script);
	const char *rest = "";
	sqlite3_stmt *plan;
	size_t scans = 0, others = 0;

	sqlite3_prepare_v2(db, question, -1, &plan, &rest);
	while (plan != NULL && sqlite3_step(plan) == SQLITE_ROW) {
		struct trace_str step =
		    trace_str_of((const char *)sqlite3_column_text(plan, PLAN_DETAIL_COLUMN));

		if (trace_str_starts_with(step, TRACE_STR("SCAN ")))
			scans++;
		else if (!trace_str_starts_with(step, TRACE_STR("USE TEMP B-TREE FOR ")))
			others++;
		needs->scans_in_groups |= trace_str_is(step, "USE TEMP B-TREE FOR GROUP BY");
	}
	needs->scans_once = scans == 1 && others == 0 && sqlite3_stmt_readonly(plan) &&
	    trace_sql_token(&rest).len == 0;
	sqlite3_finalize(plan);
	free(question);
}

static int
connect_table(sqlite3 *db, void *context, int count, const char *const *arguments,
    sqlite3_vtab **base, char **error)
{
	struct table *table = context;

	(void)count, (void)arguments, (void)error;
	*base = &table->base;
	return sqlite3_declare_vtab(db, table->declaration);
}

/* The table belongs to its module. */
static int
disconnect_table(sqlite3_vtab *base)
{
	(void)base;
	return SQLITE_OK;
}

static void
free_table(void *context)
{
	struct table *table = context;

	trace_sql_held_free(table->held);
	free(table->declaration);
	free(table->order);
	free(table);
}

/* There is one query, so the order asked for is always the same. */
static int
plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	struct table *table = (struct table *)base;

	if (!table->in_groups || info->nOrderBy == 0)
		return SQLITE_OK;
	if (table->order == NULL)
		table->order =
		    trace_sql_held_sort(table->held, info->aOrderBy, (size_t)info->nOrderBy);
	info->orderByConsumed = table->in_groups = table->order != NULL;
	return SQLITE_OK;
}

static int
open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
	(void)base;
	*opened = &TRACE_NEW(struct cursor)->base;
	return SQLITE_OK;
}

static int
close_cursor(sqlite3_vtab_cursor *base)
{
	free(base);
	return SQLITE_OK;
}

static int
first_row(
    sqlite3_vtab_cursor *base, int index, const char *name, int count, sqlite3_value **arguments)
{
	(void)index, (void)name, (void)count, (void)arguments;
	((struct cursor *)base)->index = 0;
	return SQLITE_OK;
}

static int
next_row(sqlite3_vtab_cursor *base)
{
	const struct table *table = (struct table *)base->pVtab;
	size_t ahead = ++((struct cursor *)base)->index + PREFETCH_ROWS;

	if (table->order != NULL && ahead < table->row_count)
		trace_sql_held_prefetch(table->held, table->order[ahead]);
	return SQLITE_OK;
}

static int
is_done(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->index >= ((struct table *)base->pVtab)->row_count;
}

static size_t
row_of(const sqlite3_vtab_cursor *base)
{
	const uint32_t *order = ((const struct table *)base->pVtab)->order;
	size_t index = ((const struct cursor *)base)->index;

	return order != NULL ? order[index] : index;
}

static int
get_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	struct trace_sql_value value =
	    trace_sql_held_get(((struct table *)base->pVtab)->held, row_of(base), (size_t)column);

	if (value.type == SQLITE_INTEGER)
		sqlite3_result_int64(context, value.integer);
	else if (value.type == SQLITE_TEXT)
		sqlite3_result_text(context, value.text, (int)value.len, SQLITE_STATIC);
	return SQLITE_OK;
}

static int
get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = (sqlite3_int64)row_of(base) + 1;
	return SQLITE_OK;
}

static char *
declaration_of(enum trace_sql_table table, size_t count)
{
	struct trace_buf sql = { 0 };

	for (size_t i = 0; i < count; i++)
		trace_buf_printf(&sql, "%s%s%s", i == 0 ? "CREATE TABLE x(" : ", ",
		    trace_sql_tables[table].columns[i], i + 1 == count ? ")" : "");
	return sql.bytes;
}

int
trace_sql_serve(sqlite3 *db, enum trace_sql_table table, size_t count, struct trace_sql_held *held,
    bool in_groups)
{
	/* With no xCreate, the module is itself a table of its name. */
	static const sqlite3_module module = { .xConnect = connect_table,
		.xDisconnect = disconnect_table,
		.xBestIndex = plan_scan,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = first_row,
		.xNext = next_row,
		.xEof = is_done,
		.xColumn = get_column,
		.xRowid = get_rowid };
	const char *name = trace_sql_tables[table].name;
	struct table *served = TRACE_NEW(struct table);
	char *drop = trace_asprintf("DROP TABLE main.%s", name);

	*served = (struct table){ .declaration = declaration_of(table, count),
		.held = held,
		.row_count = trace_sql_held_count(held),
		.in_groups = in_groups };

	int status = sqlite3_create_module_v2(db, name, &module, served, free_table);

	if (status == SQLITE_OK)
		status = sqlite3_exec(db, drop, NULL, NULL, NULL);
	free(drop);
	return status;
}
