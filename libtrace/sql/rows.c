#include "sql/rows.h"

#include "sql/memory_table.h"

/* Starting a statement costs more than a row does, so one statement inserts many. */
enum { GROUP_ROWS = 128, GROUP_TEXT_BYTES = 1 << 20 };

/* The rows of one table that wait for their statement. */
struct group {
	size_t columns[TRACE_SQL_MAX_COLUMNS], width; /* those that are loaded */
	struct trace_sql_memory_table *memory; /* all rows so far, while they stay out of SQLite */

	struct trace_sql_value *values; /* NULL before the first row */
	size_t row_count;
	struct trace_buf text; /* of all the values, end to end */
	sqlite3_stmt *insert_all, *insert_one;
};

struct trace_sql_rows {
	sqlite3 *db;
	const struct trace_sql_needs *needs;
	int status;
	sqlite3_stmt *update; /* the one that ran last */
	struct group groups[TRACE_SQL_TABLES];
};

static int
prepare_insert(struct trace_sql_rows *rows, enum trace_sql_table table, size_t row_count,
    sqlite3_stmt **insert)
{
	const struct group *group = &rows->groups[table];
	struct trace_buf sql = { 0 };

	trace_buf_printf(&sql, "INSERT INTO main.%s ", trace_sql_tables[table].name);
	for (size_t i = 0; i < group->width; i++) {
		trace_buf_putc(&sql, i == 0 ? '(' : ',');
		trace_buf_put_str(&sql, trace_sql_column_name(table, group->columns[i]));
	}
	for (size_t row = 0; row < row_count; row++) {
		trace_buf_puts(&sql, row == 0 ? ") VALUES " : "),");
		for (size_t i = 0; i < group->width; i++)
			trace_buf_puts(&sql, i == 0 ? "(?" : ",?");
	}
	trace_buf_putc(&sql, ')');

	int status = sqlite3_prepare_v2(rows->db, sql.bytes, (int)sql.len, insert, NULL);

	trace_buf_free(&sql);
	return status;
}

static void
bind_value(sqlite3_stmt *statement, size_t index, struct trace_sql_value value)
{
	int place = (int)index + 1;

	if (value.type == SQLITE_INTEGER)
		sqlite3_bind_int64(statement, place, value.integer);
	else if (value.type == SQLITE_TEXT)
		sqlite3_bind_text(statement, place, value.text, (int)value.len, SQLITE_STATIC);
	else if (value.type == SQLITE_FLOAT)
		sqlite3_bind_double(statement, place, value.real);
	else
		sqlite3_bind_null(statement, place);
}

/* The texts of the values lie at *text, which moves past them. */
static int
run_insert(
    sqlite3_stmt *insert, const struct trace_sql_value *values, size_t count, const char **text)
{
	for (size_t i = 0; i < count; i++) {
		struct trace_sql_value value = values[i];

		if (value.type == SQLITE_TEXT) {
			value.text = *text;
			*text += value.len;
		}
		bind_value(insert, i, value);
	}
	sqlite3_step(insert);
	return sqlite3_reset(insert);
}

static void
flush(struct trace_sql_rows *rows, enum trace_sql_table table)
{
	struct group *group = &rows->groups[table];
	size_t step = group->row_count == GROUP_ROWS ? GROUP_ROWS : 1;
	sqlite3_stmt **insert = step == 1 ? &group->insert_one : &group->insert_all;
	const char *text = trace_buf_str(&group->text).bytes;

	for (size_t row = 0; row < group->row_count && rows->status == SQLITE_OK; row += step) {
		if (*insert == NULL)
			rows->status = prepare_insert(rows, table, step, insert);
		if (*insert != NULL)
			rows->status = run_insert(*insert, group->values + row * group->width,
			    step * group->width, &text);
	}
	group->row_count = group->text.len = 0;
}

/* These tables are the large ones. The columns past count, such as id, exist only in SQLite. */
static bool
may_stay_in_memory(const struct trace_sql_needs *needs, enum trace_sql_table table, size_t count)
{
	return needs->scans_once && needs->columns[table] >> count == 0 &&
	    (table == TRACE_SQL_SLICE || table == TRACE_SQL_SCHED ||
		table == TRACE_SQL_THREAD_STATE || table == TRACE_SQL_SAMPLE);
}

static void
start_table(struct trace_sql_rows *rows, enum trace_sql_table table, size_t count)
{
	struct group *group = &rows->groups[table];
	uint32_t needed = rows->needs->columns[table];

	for (size_t i = 0; i < count; i++) {
		if (trace_sql_column_formula(table, i) != NULL)
			needed &= ~(1U << i);
	}
	/* A row needs some column, and keeps the id that it is given whether or not that is read.
	 */
	if ((needed & ((1U << count) - 1)) == 0 ||
	    strstr(trace_sql_tables[table].columns[0], "PRIMARY KEY") != NULL)
		needed |= 1;
	for (size_t i = 0; i < count; i++) {
		if ((needed & 1U << i) != 0)
			group->columns[group->width++] = i;
	}
	group->values = trace_alloc(GROUP_ROWS * group->width * sizeof(*group->values));
	if (may_stay_in_memory(rows->needs, table, count))
		group->memory = trace_sql_memory_table_new(table, group->columns, group->width);
}

static void
insert_row(
    struct trace_sql_rows *rows, enum trace_sql_table table, const struct trace_sql_value *row)
{
	struct group *group = &rows->groups[table];
	struct trace_sql_value *copy = group->values + group->row_count++ * group->width;

	for (size_t i = 0; i < group->width; i++) {
		copy[i] = row[i];
		if (row[i].type == SQLITE_TEXT)
			trace_buf_put(&group->text, row[i].text, row[i].len);
	}
	if (group->row_count == GROUP_ROWS || group->text.len >= GROUP_TEXT_BYTES)
		flush(rows, table);
}

static void
leave_memory(struct trace_sql_rows *rows, enum trace_sql_table table)
{
	struct group *group = &rows->groups[table];
	const struct trace_sql_value *row;

	if (group->memory == NULL)
		return;
	for (size_t i = 0; (row = trace_sql_memory_table_row(group->memory, i)) != NULL; i++)
		insert_row(rows, table, row);
	trace_sql_memory_table_free(group->memory);
	group->memory = NULL;
}

void
trace_sql_rows_add(struct trace_sql_rows *rows, enum trace_sql_table table,
    const struct trace_sql_value *values, size_t count)
{
	struct group *group = &rows->groups[table];
	struct trace_sql_value row[TRACE_SQL_MAX_COLUMNS];

	if (!rows->needs->tables[table])
		return;
	if (group->values == NULL)
		start_table(rows, table, count);
	for (size_t i = 0; i < group->width; i++)
		row[i] = values[group->columns[i]];
	if (group->memory != NULL && trace_sql_memory_table_add(group->memory, row))
		return;
	leave_memory(rows, table);
	insert_row(rows, table, row);
}

void
trace_sql_rows_update(struct trace_sql_rows *rows, enum trace_sql_table table,
    const char *statement, const struct trace_sql_value *values, size_t count)
{
	leave_memory(rows, table);
	flush(rows, table);
	if (rows->status != SQLITE_OK)
		return;
	if (rows->update == NULL || strcmp(sqlite3_sql(rows->update), statement) != 0) {
		sqlite3_finalize(rows->update);
		rows->status = sqlite3_prepare_v2(rows->db, statement, -1, &rows->update, NULL);
	}
	if (rows->update == NULL)
		return;
	for (size_t i = 0; i < count; i++)
		bind_value(rows->update, i, values[i]);
	sqlite3_step(rows->update);
	rows->status = sqlite3_reset(rows->update);
}

void
trace_sql_rows_finish(struct trace_sql_rows *rows)
{
	for (enum trace_sql_table table = 0; table < TRACE_SQL_TABLES; table++) {
		struct group *group = &rows->groups[table];

		flush(rows, table);
		if (group->memory != NULL && rows->status == SQLITE_OK) {
			rows->status = trace_sql_memory_table_serve(
			    group->memory, rows->db, rows->needs->groups);
			group->memory = NULL;
		}
	}
}

int
trace_sql_rows_status(const struct trace_sql_rows *rows)
{
	return rows->status;
}

struct trace_sql_rows *
trace_sql_rows_new(sqlite3 *db, const struct trace_sql_needs *needs)
{
	struct trace_sql_rows *rows = TRACE_NEW(struct trace_sql_rows);

	rows->db = db;
	rows->needs = needs;
	return rows;
}

void
trace_sql_rows_free(struct trace_sql_rows *rows)
{
	for (size_t i = 0; i < TRACE_SQL_TABLES; i++) {
		sqlite3_finalize(rows->groups[i].insert_all);
		sqlite3_finalize(rows->groups[i].insert_one);
		trace_sql_memory_table_free(rows->groups[i].memory);
		free(rows->groups[i].values);
		trace_buf_free(&rows->groups[i].text);
	}
	sqlite3_finalize(rows->update);
	free(rows);
}
