#include "sql/functions.h"

#include <stdio.h>
#include <strings.h>

#include "base/hash.h"
#include "sql/dialect.h"

/* A function that is a query, with its arguments as the parameters. */
struct lookup {
	const char *name;
	int argument_count;
	const char *table; /* that it needs whole, or NULL */
	const char *query;
};

/* Every key here starts with "args.", where Perfetto has "debug." or nothing for some formats. */
static const struct lookup lookups[] = {
	{ "extract_arg", 2, NULL,
	    "SELECT coalesce(int_value, string_value, real_value) FROM main.args "
	    "WHERE arg_set_id = ?1 AND (key = ?2 OR key = 'args.' || ?2 OR "
	    "(?2 GLOB 'debug.*' AND key = 'args' || substr(?2, 6)))" },
	{ "trace_start", 0, "trace_bounds", "SELECT start_ts FROM main.trace_bounds" },
	{ "trace_end", 0, "trace_bounds", "SELECT end_ts FROM main.trace_bounds" },
	{ "trace_dur", 0, "trace_bounds", "SELECT end_ts - start_ts FROM main.trace_bounds" },
};

struct prepared_lookup {
	const char *query;
	sqlite3_stmt *statement; /* NULL until the first call; it goes when the database closes */
};

static const struct unit {
	const char *from, *to;
	int64_t ns;
} units[] = {
	{ "time_from_ns", "time_to_ns", 1 },
	{ "time_from_us", "time_to_us", 1000 },
	{ "time_from_ms", "time_to_ms", 1000000 },
	{ "time_from_s", "time_to_s", 1000000000 },
	{ "time_from_min", "time_to_min", 60000000000 },
};

static void
look_up(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct prepared_lookup *lookup = sqlite3_user_data(context);
	int status = SQLITE_OK;

	if (lookup->statement == NULL)
		status = sqlite3_prepare_v2(sqlite3_context_db_handle(context), lookup->query, -1,
		    &lookup->statement, NULL);
	for (int i = 0; i < count && status == SQLITE_OK; i++)
		status = sqlite3_bind_value(lookup->statement, i + 1, arguments[i]);
	if (status == SQLITE_OK) {
		if (sqlite3_step(lookup->statement) == SQLITE_ROW)
			sqlite3_result_value(context, sqlite3_column_value(lookup->statement, 0));
		status = sqlite3_reset(lookup->statement);
	}
	if (status != SQLITE_OK)
		sqlite3_result_error_code(context, status);
}

static void
time_from(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct unit *unit = sqlite3_user_data(context);
	int type = sqlite3_value_numeric_type(arguments[0]);
	int64_t ns;

	(void)count;
	if (type == SQLITE_INTEGER &&
	    !__builtin_mul_overflow(sqlite3_value_int64(arguments[0]), unit->ns, &ns))
		sqlite3_result_int64(context, ns);
	else if (type != SQLITE_NULL)
		sqlite3_result_double(
		    context, sqlite3_value_double(arguments[0]) * (double)unit->ns);
}

static void
time_to(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct unit *unit = sqlite3_user_data(context);
	int type = sqlite3_value_numeric_type(arguments[0]);

	(void)count;
	if (type == SQLITE_INTEGER)
		sqlite3_result_int64(context, sqlite3_value_int64(arguments[0]) / unit->ns);
	else if (type != SQLITE_NULL)
		sqlite3_result_double(
		    context, sqlite3_value_double(arguments[0]) / (double)unit->ns);
}

int
trace_sql_add_functions(sqlite3 *db)
{
	const int traits = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
	int status = SQLITE_OK;

	for (size_t i = 0; i < TRACE_COUNT_OF(lookups) && status == SQLITE_OK; i++) {
		struct prepared_lookup *lookup = TRACE_NEW(struct prepared_lookup);

		lookup->query = lookups[i].query;
		status = sqlite3_create_function_v2(db, lookups[i].name, lookups[i].argument_count,
		    traits, lookup, look_up, NULL, NULL, free);
	}
	for (size_t i = 0; i < TRACE_COUNT_OF(units) && status == SQLITE_OK; i++) {
		void *unit = (void *)&units[i];

		status = sqlite3_create_function(
		    db, units[i].from, 1, traits, unit, time_from, NULL, NULL);
		if (status == SQLITE_OK)
			status = sqlite3_create_function(
			    db, units[i].to, 1, traits, unit, time_to, NULL, NULL);
	}
	return status;
}

void
trace_sql_need_function(struct trace_sql_needs *needs, const char *name)
{
	static const char *const aggregates[] = { "count", "sum", "total", "avg" };

	for (size_t i = 0; i < TRACE_COUNT_OF(lookups); i++) {
		if (lookups[i].table != NULL && strcasecmp(name, lookups[i].name) == 0)
			trace_sql_need(needs, trace_str_of(lookups[i].table), TRACE_NO_STR);
	}
	for (size_t i = 0; i < TRACE_COUNT_OF(aggregates); i++)
		needs->aggregates |= strcasecmp(name, aggregates[i]) == 0;
	needs->extracts_args |= strcasecmp(name, "extract_arg") == 0;
}

/* The last argument of the call that starts at rest, if it is a plain string; else absent. */
static struct trace_str
literal_key(const char *rest)
{
	struct trace_str before = { 0 }, last = { 0 }, token;

	for (int depth = 0; (token = trace_sql_token(&rest)).len > 0; before = last, last = token) {
		depth += trace_str_is(token, "(") - trace_str_is(token, ")");
		if (depth <= 0)
			break;
	}
	if (!trace_str_is(before, ",") || last.bytes[0] != '\'')
		return TRACE_NO_STR;
	return trace_sql_unquote(last);
}

/* Adds the three keys that the lookup above would find. */
static bool
add_arg_key(struct trace_sql_needs *needs, struct trace_str key)
{
	if (key.bytes == NULL || needs->arg_key_count + 3 > TRACE_SQL_MAX_ARG_KEYS)
		return false;

	char *prefixed = trace_asprintf("args.%.*s", (int)key.len, key.bytes);
	struct trace_str debug = TRACE_STR("debug.");

	needs->arg_keys[needs->arg_key_count++] = trace_hash(key);
	needs->arg_keys[needs->arg_key_count++] = trace_hash(trace_str_of(prefixed));
	if (trace_str_starts_with(key, debug)) {
		(void)sprintf(
		    prefixed, "args.%.*s", (int)(key.len - debug.len), key.bytes + debug.len);
		needs->arg_keys[needs->arg_key_count++] = trace_hash(trace_str_of(prefixed));
	}
	free(prefixed);
	return true;
}

void
trace_sql_need_args(struct trace_sql_needs *needs, const char *script)
{
	bool knows_keys = !needs->tables[TRACE_SQL_ARGS];
	struct trace_str token;

	if (!needs->extracts_args)
		return;
	while (knows_keys && (token = trace_sql_token(&script)).len > 0) {
		if (trace_sql_token_is(trace_sql_unquote(token), "extract_arg"))
			knows_keys = add_arg_key(needs, literal_key(script));
	}
	if (!knows_keys)
		needs->arg_key_count = 0;
	trace_sql_need(needs, TRACE_STR("args"), TRACE_NO_STR);
}
