#include "sql/extract_arg.h"

#include "sql/token.h"

#define SET_QUERY \
	"SELECT key, coalesce(int_value, string_value, real_value) FROM main.args " \
	"WHERE arg_set_id = ?"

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
	sqlite3_stmt **set = sqlite3_user_data(context);
	const char *key = (const char *)sqlite3_value_text(arguments[1]);
	int status = SQLITE_OK;

	(void)count;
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

int
trace_sql_add_extract_arg(sqlite3 *db)
{
	return sqlite3_create_function_v2(db, "extract_arg", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
	    (void *)TRACE_NEW(sqlite3_stmt *), extract_arg, NULL, NULL, free);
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
