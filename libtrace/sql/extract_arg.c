#include "sql/extract_arg.h"

#include "sql/token.h"

#define SET_QUERY \
	"SELECT key, coalesce(int_value, string_value, real_value) FROM main.args " \
	"WHERE arg_set_id = ?"

#define SLOW_JOIN \
	"this join on EXTRACT_ARG compares every pair of rows. Make the value a column first: " \
	"CREATE PERFETTO TABLE t AS SELECT *, EXTRACT_ARG(arg_set_id, 'KEY') AS k FROM slice; " \
	"SELECT ... FROM t a JOIN t b ON a.k = b.k"

/* The limit allows this many calls, and for each call in the text, that many for each row. */
enum { FREE_CALLS = 500000, CALLS_PER_ROW = 4 };

struct extractor {
	sqlite3_stmt *set; /* NULL until the first call */
	int64_t calls_left;
};

struct trace_str
trace_sql_bare_key(struct trace_str key)
{
	for (;;) {
		if (trace_str_starts_with(key, TRACE_STR("args.")))
			key = trace_str_after(key, strlen("args."));
		else if (trace_str_starts_with(key, TRACE_STR("debug.")))
			key = trace_str_after(key, strlen("debug."));
		else
			return key;
	}
}

/* The key that is spelled as asked wins. Otherwise the one with the shortest prefix does. */
static void
find_key(sqlite3_context *context, sqlite3_stmt *set, struct trace_str wanted)
{
	struct trace_str bare = trace_sql_bare_key(wanted);
	size_t shortest = SIZE_MAX;

	while (shortest > 0 && sqlite3_step(set) == SQLITE_ROW) {
		struct trace_str key = trace_str_of((const char *)sqlite3_column_text(set, 0));
		size_t len = trace_str_equal(key, wanted) ? 0 : key.len;

		if (len < shortest && trace_str_equal(trace_sql_bare_key(key), bare)) {
			sqlite3_result_value(context, sqlite3_column_value(set, 1));
			shortest = len;
		}
	}
}

static void
extract_arg(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct extractor *extractor = sqlite3_user_data(context);
	sqlite3_stmt **set = &extractor->set;
	const char *key = (const char *)sqlite3_value_text(arguments[1]);
	int status = SQLITE_OK;

	(void)count;
	if (extractor->calls_left-- <= 0) {
		sqlite3_result_error(context, SLOW_JOIN, -1);
		return;
	}
	if (key == NULL || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	if (*set == NULL)
		status = sqlite3_prepare_v2(
		    sqlite3_context_db_handle(context), SET_QUERY, -1, set, NULL);
	if (status == SQLITE_OK) {
		sqlite3_bind_value(*set, 1, arguments[0]);
		find_key(context, *set, trace_str_of(key));
		status = sqlite3_reset(*set);
	}
	if (status != SQLITE_OK)
		sqlite3_result_error_code(context, status);
}

static int
define(sqlite3 *db, int64_t max_calls)
{
	struct extractor *extractor = TRACE_NEW(struct extractor);

	extractor->calls_left = max_calls;
	return sqlite3_create_function_v2(db, "extract_arg", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
	    extractor, extract_arg, NULL, NULL, free);
}

int
trace_sql_add_extract_arg(sqlite3 *db)
{
	return define(db, INT64_MAX);
}

static int
add_row_count(void *sum, int count, char **values, char **names)
{
	(void)count, (void)names;
	*(int64_t *)sum += values[0] != NULL ? strtoll(values[0], NULL, 10) : 0;
	return 0;
}

int
trace_sql_limit_extract_arg(sqlite3 *db, const char *script)
{
	struct trace_sql_arg_call call;
	int64_t calls = 0, rows = 0;
	bool equates = false;

	for (const char *rest = script; trace_sql_next_arg_call(&rest, &call); calls++)
		equates |= call.is_equated;
	if (!equates)
		return SQLITE_OK;

	int status =
	    sqlite3_exec(db, "SELECT max(id) FROM main.slice; SELECT max(id) FROM main.flow",
		add_row_count, &rows, NULL);

	if (status == SQLITE_OK && trace_sql_mentions(script, "ftrace_event"))
		status = sqlite3_exec(
		    db, "SELECT count(*) FROM ftrace_event", add_row_count, &rows, NULL);
	return status == SQLITE_OK ? define(db, FREE_CALLS + calls * CALLS_PER_ROW * rows) : status;
}

static bool
is_one_string(struct trace_str text)
{
	const char *rest = text.bytes;

	return trace_sql_token(&rest).len == text.len &&
	    (text.bytes[0] == '\'' || text.bytes[0] == '"');
}

bool
trace_sql_next_arg_call(const char **rest, struct trace_sql_arg_call *call)
{
	struct trace_sql_list arguments;
	struct trace_str token;

	do
		token = trace_sql_token(rest);
	while (token.len > 0 && !trace_sql_token_is(trace_sql_unquote(token), "extract_arg"));

	const char *after = *rest;

	*call = (struct trace_sql_arg_call){ 0 };
	if (trace_sql_take_list(&after, &arguments) && arguments.count == 2 &&
	    is_one_string(arguments.items[1]))
		call->key = arguments.items[1];
	while (trace_sql_take(&after, "="))
		call->is_equated = true;
	call->is_equated &= trace_sql_take(&after, "extract_arg");
	return token.len > 0;
}
