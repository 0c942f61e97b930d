/*
 * Within a partition, each side is read as pieces that cover all time: its rows, and the gaps
 * around them. The two sides advance together, and each pair of pieces that meet is a candidate.
 *
 *	left	. . . [  a      ] . . [ b ] . . .
 *	right	. [  x    ] . . . . . . . . . . .
 *	inner	      [a,x]
 *	left	      [a,x][ a  ]     [ b ]
 *	outer	  [ x][a,x][ a  ]     [ b ]
 */
#include "sql/span_join.h"

#include <inttypes.h>

#include "sql/file.h"
#include "sql/token.h"

/* The columns of a side's query and of the result. The other columns of the table follow. */
enum { TS, DUR, PARTITION, FIRST_OTHER };

struct side {
	struct trace_str table, partition; /* as written; the partition may be empty */
	bool is_kept;                      /* its rows appear also where the other side has a gap */
	bool has_dur;
	int other_count;

	sqlite3_stmt *rows; /* by partition and time */
	bool has_row;       /* rows is at the current piece, or at the row that ends the gap */

	bool is_gap;
	int64_t start, end;
	bool is_unfinished; /* a dur of -1, which Perfetto joins as an instant */
};

struct join {
	sqlite3 *db;
	struct trace_diagnostics *diag;
	struct trace_str name, partition_name;
	struct side sides[2];
	struct trace_buf others; /* ", NAME TYPE" for each other column of both sides */
	sqlite3_stmt *insert;
	int64_t partition;
};

static int
prepare(struct join *join, struct trace_buf *sql, sqlite3_stmt **statement)
{
	int status = sqlite3_prepare_v2(join->db, sql->bytes, (int)sql->len, statement, NULL);

	trace_buf_free(sql);
	return status == SQLITE_OK ? 0 : trace_sql_fail(join->db, "query: SPAN_JOIN", join->diag);
}

/* Takes "TABLE [PARTITIONED COLUMN]". */
static bool
parse_side(struct side *side, struct trace_str text)
{
	const char *rest = text.bytes;

	trace_sql_token(&rest);
	if (trace_sql_take(&rest, "."))
		trace_sql_token(&rest);
	side->table = trace_str_between(text.bytes, rest);
	if (trace_sql_take(&rest, "PARTITIONED"))
		side->partition = trace_sql_unquote(trace_sql_token(&rest));
	return rest == text.bytes + text.len;
}

static int
parse(struct join *join, const char *rest)
{
	struct side *left = &join->sides[0], *right = &join->sides[1];
	struct trace_sql_list tables;

	join->name = trace_sql_token(&rest);

	bool is_plain = trace_sql_take(&rest, "USING");
	struct trace_str form = trace_sql_token(&rest);

	left->is_kept = !trace_sql_token_is(form, "span_join");
	right->is_kept = trace_sql_token_is(form, "span_outer_join");
	if (!is_plain || !trace_sql_take_list(&rest, &tables) || tables.count != 2 ||
	    !parse_side(left, tables.items[0]) || !parse_side(right, tables.items[1]))
		return trace_fail(join->diag,
		    "query: write CREATE VIRTUAL TABLE NAME USING "
		    "SPAN_JOIN(A [PARTITIONED COLUMN], B [PARTITIONED COLUMN])");
	join->partition_name = left->partition.len > 0 ? left->partition : right->partition;
	if (right->partition.len > 0 &&
	    !trace_sql_same_word(join->partition_name, right->partition))
		return trace_fail(
		    join->diag, "query: SPAN_JOIN: both tables must be PARTITIONED by one column");
	return 0;
}

/* Appends the table's other columns to list, and to those of the result. */
static int
list_columns(struct join *join, struct side *side, struct trace_buf *list)
{
	struct trace_buf sql = { 0 };
	sqlite3_stmt *all;

	trace_buf_printf(&sql, "SELECT * FROM %.*s", (int)side->table.len, side->table.bytes);
	if (prepare(join, &sql, &all) < 0)
		return -1;
	for (int i = 0; i < sqlite3_column_count(all); i++) {
		struct trace_str name = trace_str_of(sqlite3_column_name(all, i));
		const char *type = sqlite3_column_decltype(all, i);

		side->has_dur |= trace_sql_token_is(name, "dur");
		if (trace_sql_token_is(name, "ts") || trace_sql_token_is(name, "dur") ||
		    trace_sql_same_word(name, side->partition))
			continue;
		side->other_count++;
		trace_buf_putc(list, ',');
		trace_sql_put_name(list, name.bytes);
		trace_buf_putc(&join->others, ',');
		trace_sql_put_name(&join->others, name.bytes);
		trace_buf_printf(&join->others, " %s", type != NULL ? type : "");
	}
	sqlite3_finalize(all);
	return 0;
}

static int
open_side(struct join *join, struct side *side)
{
	struct trace_buf others = { 0 }, sql = { 0 };

	if (list_columns(join, side, &others) < 0)
		return -1;

	char *partition = side->partition.len == 0
	    ? trace_strdup("0")
	    : trace_asprintf("`%.*s`", (int)side->partition.len, side->partition.bytes);

	trace_buf_printf(&sql,
	    "SELECT ts, %s, %s%.*s FROM %.*s WHERE ts NOTNULL AND %s NOTNULL ORDER BY 3, 1, 2",
	    side->has_dur ? "dur" : "0", partition, (int)others.len, trace_buf_str(&others).bytes,
	    (int)side->table.len, side->table.bytes, partition);
	free(partition);
	trace_buf_free(&others);
	return prepare(join, &sql, &side->rows);
}

static int
create_result(struct join *join)
{
	struct trace_str name = join->name, partition = join->partition_name;
	struct trace_buf sql = { 0 };

	if (!join->sides[0].has_dur && !join->sides[1].has_dur)
		return trace_fail(join->diag, "query: SPAN_JOIN: neither table has a column dur");
	trace_buf_printf(&sql, "CREATE TEMP TABLE %.*s(ts INT, dur INT", (int)name.len, name.bytes);
	if (partition.len > 0)
		trace_buf_printf(&sql, ", `%.*s` INT", (int)partition.len, partition.bytes);
	trace_buf_printf(&sql, "%.*s)", (int)join->others.len, trace_buf_str(&join->others).bytes);
	if (sqlite3_exec(join->db, sql.bytes, NULL, NULL, NULL) != SQLITE_OK) {
		trace_buf_free(&sql);
		return trace_sql_fail(join->db, "query: SPAN_JOIN", join->diag);
	}
	sql.len = 0;
	trace_buf_printf(&sql, "INSERT INTO temp.%.*s VALUES (?1, ?2%s", (int)name.len, name.bytes,
	    partition.len > 0 ? ", ?3" : "");
	for (int i = 0; i < join->sides[0].other_count + join->sides[1].other_count; i++)
		trace_buf_printf(&sql, ", ?%d", FIRST_OTHER + i + 1);
	trace_buf_putc(&sql, ')');
	return prepare(join, &sql, &join->insert);
}

static int
fetch_row(struct join *join, struct side *side)
{
	int status = sqlite3_step(side->rows);

	side->has_row = status == SQLITE_ROW;
	if (!side->has_row)
		return status == SQLITE_DONE ? 0 : trace_sql_fail(join->db, "query", join->diag);
	if (sqlite3_column_type(side->rows, PARTITION) != SQLITE_INTEGER)
		return trace_fail(join->diag,
		    "query: SPAN_JOIN: the partition %.*s of %.*s must hold integers",
		    TRACE_STR_PRINT(side->partition), TRACE_STR_PRINT(side->table));
	return 0;
}

/* A side without partitions takes part in every partition of the other. */
static bool
has_row_in_partition(const struct join *join, const struct side *side)
{
	return side->has_row &&
	    (side->partition.len == 0 ||
		sqlite3_column_int64(side->rows, PARTITION) == join->partition);
}

static int
enter_gap(struct join *join, struct side *side, int64_t start)
{
	side->is_gap = true;
	side->is_unfinished = false;
	side->start = start;
	side->end =
	    has_row_in_partition(join, side) ? sqlite3_column_int64(side->rows, TS) : INT64_MAX;
	if (side->end >= start)
		return 0;
	return trace_fail(join->diag,
	    "query: SPAN_JOIN: rows of %.*s overlap at ts %" PRId64
	    "; partition them, or select rows that do not, such as the slices of one depth",
	    TRACE_STR_PRINT(side->table), side->end);
}

static int
advance(struct join *join, struct side *side)
{
	if (!side->is_gap)
		return fetch_row(join, side) < 0 ? -1 : enter_gap(join, side, side->end);

	int64_t dur = sqlite3_column_int64(side->rows, DUR);

	side->is_gap = false;
	side->is_unfinished = dur < 0;
	side->start = side->end;
	if (__builtin_add_overflow(side->start, TRACE_MAX(dur, 0), &side->end))
		side->end = INT64_MAX;
	return 0;
}

static bool
covers(const struct side *side, int64_t ts)
{
	return side->start <= ts && ts < side->end;
}

static bool
is_result(const struct side *left, const struct side *right)
{
	if (!left->is_gap && !right->is_gap)
		return left->start == right->start || covers(left, right->start) ||
		    covers(right, left->start);

	const struct side *gap = left->is_gap ? left : right, *row = left->is_gap ? right : left;

	return !row->is_gap && row->is_kept && gap->start < gap->end &&
	    (covers(gap, row->start) || covers(row, gap->start));
}

static int
insert_result(struct join *join)
{
	const struct side *left = &join->sides[0], *right = &join->sides[1];
	int64_t start = TRACE_MAX(left->start, right->start),
		end = TRACE_MIN(left->end, right->end);
	int place = FIRST_OTHER;

	sqlite3_bind_int64(join->insert, TS + 1, start);
	sqlite3_bind_int64(
	    join->insert, DUR + 1, left->is_unfinished || right->is_unfinished ? -1 : end - start);
	if (join->partition_name.len > 0)
		sqlite3_bind_int64(join->insert, PARTITION + 1, join->partition);
	for (const struct side *side = left; side <= right; side++) {
		for (int i = 0; i < side->other_count; i++) {
			if (side->is_gap)
				sqlite3_bind_null(join->insert, ++place);
			else
				sqlite3_bind_value(join->insert, ++place,
				    sqlite3_column_value(side->rows, FIRST_OTHER + i));
		}
	}
	sqlite3_step(join->insert);
	return sqlite3_reset(join->insert) == SQLITE_OK
	    ? 0
	    : trace_sql_fail(join->db, "query", join->diag);
}

/* Of pieces that end together, an instant goes last, since the other side's next piece holds it. */
static int
rank_in_tie(const struct side *side)
{
	return side->is_gap ? 0 : side->start < side->end ? 1 : 2;
}

/* The side whose piece ends first; NULL once both are past their last rows. */
static struct side *
next_to_advance(struct join *join)
{
	struct side *left = &join->sides[0], *right = &join->sides[1];
	bool left_is_over = left->is_gap && !has_row_in_partition(join, left);
	bool right_is_over = right->is_gap && !has_row_in_partition(join, right);

	if (left_is_over || right_is_over)
		return !left_is_over ? left : !right_is_over ? right : NULL;
	if (left->end != right->end)
		return left->end < right->end ? left : right;
	return rank_in_tie(left) < rank_in_tie(right) ? left : right;
}

static int
join_partition(struct join *join)
{
	for (struct side *side = join->sides; side < join->sides + 2; side++) {
		if (side->partition.len == 0) {
			sqlite3_reset(side->rows);
			if (fetch_row(join, side) < 0)
				return -1;
		}
		if (enter_gap(join, side, INT64_MIN) < 0)
			return -1;
	}
	for (struct side *side; (side = next_to_advance(join)) != NULL;) {
		if (advance(join, side) < 0 ||
		    (is_result(&join->sides[0], &join->sides[1]) && insert_result(join) < 0))
			return -1;
	}
	return 0;
}

/* Moves to the least partition that either side still has. */
static bool
find_partition(struct join *join)
{
	bool is_found = false;

	for (const struct side *side = join->sides; side < join->sides + 2; side++) {
		if (side->partition.len == 0 || !side->has_row)
			continue;

		int64_t partition = sqlite3_column_int64(side->rows, PARTITION);

		join->partition = is_found ? TRACE_MIN(join->partition, partition) : partition;
		is_found = true;
	}
	return is_found;
}

static int
fill_result(struct join *join)
{
	if (join->partition_name.len == 0)
		return join_partition(join);
	for (struct side *side = join->sides; side < join->sides + 2; side++) {
		if (side->partition.len > 0 && fetch_row(join, side) < 0)
			return -1;
	}
	while (find_partition(join)) {
		if (join_partition(join) < 0)
			return -1;
	}
	return 0;
}

static bool
exists(sqlite3 *db, const char *rest)
{
	struct trace_str token = trace_sql_unquote(trace_sql_token(&rest));
	char *name = trace_asprintf("%.*s", (int)token.len, token.bytes);
	int status =
	    sqlite3_table_column_metadata(db, "temp", name, NULL, NULL, NULL, NULL, NULL, NULL);

	free(name);
	return status == SQLITE_OK;
}

int
trace_sql_span_join(sqlite3 *db, const char *statement, struct trace_diagnostics *diag)
{
	struct join join = { .db = db, .diag = diag };

	trace_sql_take_until(&statement, "TABLE");
	if (trace_sql_take(&statement, "IF")) {
		trace_sql_take_until(&statement, "EXISTS");
		if (exists(db, statement))
			return 0;
	}

	/* Without the savepoint, each row would be a transaction of its own. */
	bool ok = sqlite3_exec(db, "SAVEPOINT span_join", NULL, NULL, NULL) == SQLITE_OK &&
	    parse(&join, statement) == 0 && open_side(&join, &join.sides[0]) == 0 &&
	    open_side(&join, &join.sides[1]) == 0 && create_result(&join) == 0 &&
	    fill_result(&join) == 0;

	sqlite3_finalize(join.sides[0].rows);
	sqlite3_finalize(join.sides[1].rows);
	sqlite3_finalize(join.insert);
	trace_buf_free(&join.others);
	if (ok && sqlite3_exec(db, "RELEASE span_join", NULL, NULL, NULL) == SQLITE_OK)
		return 0;
	return trace_sql_fail(db, "query", diag);
}
