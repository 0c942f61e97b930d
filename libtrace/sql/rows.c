#include "sql/rows.h"

#include "sql/scan.h"

/* Starting a statement costs more than a row does, so one statement inserts many. */
enum { GROUP_ROWS = 128, GROUP_TEXT_BYTES = 1 << 20 };

struct group {
	size_t count;                /* of the values in a row; 0 before the first */
	struct trace_sql_held *held; /* all the rows so far, unless they go to SQLite */

	size_t columns[TRACE_SQL_MAX_COLUMNS], width; /* those that are loaded */
	struct trace_sql_value *values;
	size_t row_count;
	struct trace_buf text; /* of all the values, end to end */
	sqlite3_stmt *insert_all, *insert_one;
};

struct trace_sql_rows {
	sqlite3 *db;
	const struct trace_sql_needs *needs;
	int status;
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

/* Moves *text past the texts that it binds. */
static int
run_insert(
    sqlite3_stmt *insert, const struct trace_sql_value *value, size_t count, const char **text)
{
	for (int place = 1; place <= (int)count; place++, value++) {
		if (value->type == SQLITE_INTEGER) {
			sqlite3_bind_int64(insert, place, value->integer);
		} else if (value->type == SQLITE_TEXT) {
			sqlite3_bind_text(insert, place, *text, (int)value->len, SQLITE_STATIC);
			*text += value->len;
		} else if (value->type == SQLITE_FLOAT) {
			sqlite3_bind_double(insert, place, value->real);
		} else {
			sqlite3_bind_null(insert, place);
		}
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

/* Only the tables of events are large, and have no key among their values. */
static bool
may_hold(const struct trace_sql_needs *needs, enum trace_sql_table table, size_t count)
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

	group->count = count;
	if (may_hold(rows->needs, table, count))
		group->held = trace_sql_held_new(table, needed, count);
	/* The first is always loaded: it may be the id, and a row needs some column. */
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || (needed & 1U << i) != 0)
			group->columns[group->width++] = i;
	}
	group->values = trace_alloc(GROUP_ROWS * group->width * sizeof(*group->values));
}

static void
insert_row(
    struct trace_sql_rows *rows, enum trace_sql_table table, const struct trace_sql_value *values)
{
	struct group *group = &rows->groups[table];
	struct trace_sql_value *row = group->values + group->row_count++ * group->width;

	for (size_t i = 0; i < group->width; i++) {
		row[i] = values[group->columns[i]];
		if (row[i].type == SQLITE_TEXT)
			trace_buf_put(&group->text, row[i].text, row[i].len);
	}
	if (group->row_count == GROUP_ROWS || group->text.len >= GROUP_TEXT_BYTES)
		flush(rows, table);
}

static void
stop_holding(struct trace_sql_rows *rows, enum trace_sql_table table)
{
	struct group *group = &rows->groups[table];
	struct trace_sql_value values[TRACE_SQL_MAX_COLUMNS];

	for (size_t row = 0; row < trace_sql_held_count(group->held); row++) {
		for (size_t i = 0; i < group->width; i++)
			values[group->columns[i]] =
			    trace_sql_held_get(group->held, row, group->columns[i]);
		insert_row(rows, table, values);
	}
	trace_sql_held_free(group->held);
	group->held = NULL;
}

void
trace_sql_rows_add(struct trace_sql_rows *rows, enum trace_sql_table table,
    const struct trace_sql_value *values, size_t count)
{
	struct group *group = &rows->groups[table];

	if (!rows->needs->tables[table])
		return;
	if (group->count == 0)
		start_table(rows, table, count);
	if (group->held != NULL && !trace_sql_held_add(group->held, values))
		stop_holding(rows, table);
	if (group->held == NULL)
		insert_row(rows, table, values);
}

void
trace_sql_rows_finish(struct trace_sql_rows *rows)
{
	for (enum trace_sql_table table = 0; table < TRACE_SQL_TABLES; table++) {
		struct group *group = &rows->groups[table];

		flush(rows, table);
		if (group->held != NULL && rows->status == SQLITE_OK) {
			rows->status = trace_sql_serve(rows->db, table, group->count, group->held,
			    rows->needs->scans_in_groups);
			group->held = NULL;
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
		trace_sql_held_free(rows->groups[i].held);
		free(rows->groups[i].values);
		trace_buf_free(&rows->groups[i].text);
	}
	free(rows);
}
