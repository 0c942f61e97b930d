#include "sql/macros.h"

enum { MAX_DEPTH = 64, MAX_BYTES = 16 << 20 };

struct expansion {
	const struct trace_sql_macros *macros;
	struct trace_buf *out;
	struct trace_diagnostics *diag;
};

int
trace_sql_take_definition(
    const char **rest, struct trace_sql_definition *definition, struct trace_diagnostics *diag)
{
	*definition = (struct trace_sql_definition){ .name = trace_sql_token(rest) };
	if (trace_sql_take_list(rest, &definition->parameters) && trace_sql_take(rest, "RETURNS")) {
		definition->returns_table = trace_sql_take(rest, "TABLE");
		trace_sql_take_until(rest, "AS");
		definition->body = trace_sql_take_until(rest, ";");
	}
	if (definition->body.len == 0)
		return trace_fail(diag,
		    "query: define %.*s as NAME(PARAMETER TYPE, ...) RETURNS TYPE AS BODY, "
		    "with at most %d parameters",
		    TRACE_STR_PRINT(definition->name), TRACE_SQL_MAX_ITEMS);
	return 0;
}

static size_t
find_parameter(const struct trace_sql_list *parameters, struct trace_str name)
{
	size_t i = 0;

	for (; i < parameters->count; i++) {
		const char *declaration = parameters->items[i].bytes;

		if (trace_sql_same_word(trace_sql_token(&declaration), name))
			break;
	}
	return i;
}

int
trace_sql_substitute(const struct trace_sql_definition *definition,
    const struct trace_sql_list *arguments, struct trace_buf *out, struct trace_diagnostics *diag)
{
	const char *rest = definition->body.bytes, *end = rest + definition->body.len;

	while (rest < end) {
		const char *start = rest;
		struct trace_str token = trace_sql_token(&rest);

		trace_buf_put_str(out, trace_str_between(start, token.bytes));
		if (token.bytes[0] == '$') {
			size_t i =
			    find_parameter(&definition->parameters, trace_str_after(token, 1));

			if (i == definition->parameters.count)
				return trace_fail(diag, "query: %.*s has no parameter %.*s",
				    TRACE_STR_PRINT(definition->name), TRACE_STR_PRINT(token));
			token = arguments->items[i];
		}
		trace_buf_put_str(out, token);
	}
	return 0;
}

static const struct trace_sql_definition *
find_macro(const struct trace_sql_macros *macros, struct trace_str name)
{
	for (size_t i = macros->count; i-- > 0;) {
		if (trace_sql_same_word(macros->items[i].name, name))
			return &macros->items[i];
	}
	return NULL;
}

static int expand(struct expansion *expansion, struct trace_str sql, int depth);

static int
expand_call(struct expansion *expansion, struct trace_str name,
    const struct trace_sql_list *arguments, int depth)
{
	/* SQL cannot express this one: it turns the list "(a, b)" into "a, b". */
	if (trace_sql_token_is(name, "metasql_unparenthesize_exprlist") && arguments->count == 1) {
		struct trace_str list = arguments->items[0];

		if (list.len >= 2 && list.bytes[0] == '(' && list.bytes[list.len - 1] == ')')
			list = (struct trace_str){ list.bytes + 1, list.len - 2 };
		return expand(expansion, list, depth + 1);
	}

	const struct trace_sql_definition *macro = find_macro(expansion->macros, name);

	if (macro == NULL)
		return trace_fail(
		    expansion->diag, "query: no such macro: %.*s", TRACE_STR_PRINT(name));
	if (arguments->count != macro->parameters.count)
		return trace_fail(expansion->diag, "query: wrong number of arguments to macro %.*s",
		    TRACE_STR_PRINT(name));

	struct trace_buf body = { 0 };
	int result = trace_sql_substitute(macro, arguments, &body, expansion->diag);

	*trace_buf_room(&body, 1) = '\0';
	if (result == 0)
		result = expand(expansion, trace_buf_str(&body), depth + 1);
	trace_buf_free(&body);
	return result;
}

/* sql ends where a token ends, and a NUL follows it at some point. */
static int
expand(struct expansion *expansion, struct trace_str sql, int depth)
{
	const char *rest = sql.bytes, *end = rest + sql.len;

	if (depth > MAX_DEPTH || sql.len + expansion->out->len > MAX_BYTES)
		return trace_fail(expansion->diag,
		    "query: macros nest more than %d deep, or expand to more than %dM", MAX_DEPTH,
		    MAX_BYTES >> 20);
	while (rest < end) {
		const char *start = rest;
		struct trace_str token = trace_sql_token(&rest);
		const char *call = rest;
		struct trace_sql_list arguments;

		if (trace_sql_take(&call, "!") && trace_sql_take_list(&call, &arguments)) {
			trace_buf_put_str(expansion->out, trace_str_between(start, token.bytes));
			if (expand_call(expansion, token, &arguments, depth) < 0)
				return -1;
			rest = call;
		} else {
			trace_buf_put_str(
			    expansion->out, trace_str_between(start, TRACE_MIN(rest, end)));
		}
	}
	return 0;
}

int
trace_sql_expand(const struct trace_sql_macros *macros, struct trace_str sql, struct trace_buf *out,
    struct trace_diagnostics *diag)
{
	return expand(&(struct expansion){ macros, out, diag }, sql, 0);
}
