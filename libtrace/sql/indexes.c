#include "sql/indexes.h"

#include <inttypes.h>

#include "base/hash.h"
#include "sql/extract_arg.h"
#include "sql/token.h"

#define CREATE "CREATE INDEX IF NOT EXISTS main."

/* A function looks rows up once for each call, and SQLite's own indexes last for one call only. */
static const struct {
	const char *index, *functions[4];
} lookups[] = {
	{ "args_by_set ON args (arg_set_id)", { "extract_arg", "args" } },
	{ "slice_by_parent ON slice (parent_id)",
	    { "descendant_slice", "_slice_descendant_and_self", "descendant_slice_by_stack",
		"following_flow" } },
	{ "flow_by_out ON flow (slice_out)", { "following_flow", "directly_connected_flow" } },
	{ "flow_by_in ON flow (slice_in)", { "preceding_flow", "directly_connected_flow" } },
};

void
trace_sql_put_kept_indexes(struct trace_buf *sql)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(lookups); i++)
		trace_buf_printf(sql, CREATE "%s;", lookups[i].index);
}

static size_t
count_calls_with_key(const char *script, struct trace_str key)
{
	struct trace_sql_arg_call call;
	size_t count = 0;

	while (trace_sql_next_arg_call(&script, &call))
		count += trace_str_equal(call.key, key);
	return count;
}

/*
 * SQLite indexes only columns by itself, so a join on two arguments would compare each slice with
 * every other. Such a join equates two calls, or takes one key in two subqueries.
 */
static void
put_arg_indexes(struct trace_buf *sql, const char *script)
{
	bool joins = trace_sql_mentions(script, "JOIN"), is_equated = false;
	struct trace_sql_arg_call call;

	for (const char *rest = script; trace_sql_next_arg_call(&rest, &call);) {
		struct trace_str key = trace_sql_unquote(call.key);

		if (key.bytes != NULL && memchr(key.bytes, '\'', key.len) == NULL &&
		    (is_equated || call.is_equated ||
			(joins && count_calls_with_key(script, call.key) > 1)))
			trace_buf_printf(sql,
			    CREATE "slice_by_arg_%" PRIx64
				   " ON slice (extract_arg(arg_set_id, '%.*s'));",
			    trace_hash(key), (int)key.len, key.bytes);
		is_equated = call.is_equated;
	}
}

void
trace_sql_put_indexes(struct trace_buf *sql, const char *script)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(lookups); i++) {
		const char *const *functions = lookups[i].functions;
		bool is_used = false;

		for (size_t j = 0; j < TRACE_COUNT_OF(lookups[i].functions); j++)
			is_used |= functions[j] != NULL && trace_sql_mentions(script, functions[j]);
		if (is_used)
			trace_buf_printf(sql, CREATE "%s;", lookups[i].index);
	}
	put_arg_indexes(sql, script);
}
