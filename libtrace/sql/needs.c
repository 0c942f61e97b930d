#include "sql/needs.h"

#include <sqlite3.h>

#include "base/hash.h"
#include "sql/extract_arg.h"
#include "sql/token.h"

/* The column's own bit, and those of the columns that it is computed from. */
static uint32_t
sources_of(enum trace_sql_table table, size_t column)
{
	const char *formula = trace_sql_column_formula(table, column);
	uint32_t bits = 1U << column;

	for (size_t i = 0; formula != NULL && i < column; i++) {
		if (trace_sql_count_word(formula, trace_sql_column_name(table, i)) > 0)
			bits |= 1U << i;
	}
	return bits;
}

/* An absent column stands for all of them. Unknown names are ignored. */
static void
need(struct trace_sql_needs *needs, struct trace_str table, struct trace_str column)
{
	for (enum trace_sql_table i = 0; i < TRACE_SQL_TABLES; i++) {
		if (!trace_sql_token_is(table, trace_sql_tables[i].name))
			continue;
		needs->tables[i] = true;
		for (size_t j = 0; trace_sql_tables[i].columns[j] != NULL; j++) {
			if (column.bytes == NULL ||
			    trace_sql_same_word(trace_sql_column_name(i, j), column))
				needs->columns[i] |= sources_of(i, j);
		}
	}
}

void
trace_sql_need_everything(struct trace_sql_needs *needs)
{
	for (enum trace_sql_table i = 0; i < TRACE_SQL_TABLES; i++)
		need(needs, trace_str_of(trace_sql_tables[i].name), TRACE_NO_STR);
}

int
trace_sql_note_access(void *needs, int action, const char *first, const char *second,
    const char *database, const char *view)
{
	(void)database, (void)view;
	if (action == SQLITE_READ || action == SQLITE_UPDATE)
		need(needs, trace_str_of(first), trace_str_of(second));
	else if (action == SQLITE_ALTER_TABLE)
		trace_sql_need_everything(needs);
	return SQLITE_OK;
}

/* SQLite does not report what USING and NATURAL read, so then each table named is loaded whole. */
static void
note_joins(struct trace_sql_needs *needs, const char *sql)
{
	struct trace_str token;

	if (!trace_sql_mentions(sql, "USING") && !trace_sql_mentions(sql, "NATURAL"))
		return;
	while ((token = trace_sql_token(&sql)).len > 0)
		need(needs, trace_sql_unquote(token), TRACE_NO_STR);
}

/* If only EXTRACT_ARG reads the arguments, and its keys are spelled out, those keys are enough. */
static void
note_arg_calls(struct trace_sql_needs *needs, const char *sql)
{
	bool knows_keys = !needs->tables[TRACE_SQL_ARGS];
	struct trace_sql_arg_call call;

	while (trace_sql_next_arg_call(&sql, &call)) {
		need(needs, TRACE_STR("args"), TRACE_NO_STR);
		/* A key in double quotes may be the name of a column. */
		knows_keys &= call.key.bytes != NULL && call.key.bytes[0] == '\'';
		if (knows_keys)
			trace_map_put(&needs->arg_keys,
			    trace_hash(trace_sql_bare_key(trace_sql_unquote(call.key))));
	}
	if (!knows_keys)
		trace_map_free(&needs->arg_keys);
}

/* Whether it is one statement of the form SELECT ... FROM TABLE, with no join and no subquery. */
static bool
scans_once(const char *sql)
{
	static const char *const clauses[] = { "WHERE", "GROUP", "ORDER", "LIMIT", ";" };
	bool is_plain = trace_sql_take(&sql, "SELECT") && !trace_sql_mentions(sql, "SELECT");
	const char *rest = sql;

	trace_sql_take_until(&rest, ";");
	while (trace_sql_take(&rest, ";"))
		;
	if (!is_plain || trace_sql_token(&rest).len > 0)
		return false;
	trace_sql_take_until(&sql, "FROM");
	trace_sql_token(&sql);
	for (size_t i = 0; i < TRACE_COUNT_OF(clauses); i++) {
		if (trace_sql_take(&sql, clauses[i]))
			return true;
	}
	return false;
}

static size_t
count_tables(const struct trace_sql_needs *needs)
{
	size_t count = 0;

	for (enum trace_sql_table i = 0; i < TRACE_SQL_TABLES; i++)
		count += needs->tables[i];
	return count;
}

void
trace_sql_note_script(struct trace_sql_needs *needs, const char *sql)
{
	note_joins(needs, sql);
	note_arg_calls(needs, sql);
	needs->scans_once = count_tables(needs) == 1 && scans_once(sql);
	trace_sql_take_until(&sql, "GROUP");
	needs->groups = trace_sql_take(&sql, "BY");
}

bool
trace_sql_needs_trace(const struct trace_sql_needs *needs)
{
	return count_tables(needs) > 0;
}

bool
trace_sql_needs_column(
    const struct trace_sql_needs *needs, enum trace_sql_table table, const char *name)
{
	for (size_t i = 0; trace_sql_tables[table].columns[i] != NULL; i++) {
		if (trace_str_is(trace_sql_column_name(table, i), name))
			return (needs->columns[table] & 1U << i) != 0;
	}
	return false;
}

bool
trace_sql_needs_arg(const struct trace_sql_needs *needs, struct trace_str key)
{
	return needs->arg_keys.count == 0 ||
	    trace_map_find(&needs->arg_keys, trace_hash(trace_sql_bare_key(key))) != NULL;
}
