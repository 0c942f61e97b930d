#include "sql/dialect.h"

#include <stdio.h>

#include "sql/library.h"
#include "sql/macros.h"

struct translator {
	struct trace_sql_script *script;
	struct trace_sql_macros macros;
	struct trace_buf sql; /* of the step that is being written */
	struct trace_diagnostics *diag;
};

static struct trace_sql_step *
end_step(struct translator *translator, enum trace_sql_step_kind kind)
{
	struct trace_sql_step *step = TRACE_PUSH(translator->script->steps);

	trace_buf_putc(&translator->sql, '\0');
	*step = (struct trace_sql_step){ .kind = kind, .sql = translator->sql.bytes };
	translator->sql = (struct trace_buf){ 0 };
	trace_buf_printf(&translator->script->text, "%s;", step->sql);
	return step;
}

/* Statements in a row share a step, since a ";" inside a trigger does not end its statement. */
static void
end_statements(struct translator *translator)
{
	if (translator->sql.len > 0)
		end_step(translator, TRACE_SQL_STATEMENTS);
}

static int
copy_statement(struct translator *translator, const char **rest)
{
	int result = trace_sql_expand(&translator->macros, trace_sql_take_until(rest, ";"),
	    &translator->sql, translator->diag);

	if ((*rest)[-1] == ';')
		trace_buf_putc(&translator->sql, ';');
	return result;
}

static int
create_function(struct translator *translator, const char **rest)
{
	struct trace_sql_definition function;
	char placeholders[TRACE_SQL_MAX_ITEMS][sizeof("?99")];
	struct trace_sql_list arguments = { .count = TRACE_SQL_MAX_ITEMS };
	struct trace_buf body = { 0 };

	for (unsigned i = 0; i < TRACE_SQL_MAX_ITEMS; i++) {
		(void)sprintf(placeholders[i], "?%u", i + 1);
		arguments.items[i] = trace_str_of(placeholders[i]);
	}
	end_statements(translator);

	bool ok = trace_sql_take_definition(rest, &function, translator->diag) == 0 &&
	    trace_sql_substitute(&function, &arguments, &body, translator->diag) == 0;

	*trace_buf_room(&body, 1) = '\0';
	ok = ok &&
	    trace_sql_expand(
		&translator->macros, trace_buf_str(&body), &translator->sql, translator->diag) == 0;
	trace_buf_free(&body);
	if (!ok)
		return -1;

	struct trace_sql_step *step = end_step(
	    translator, function.returns_table ? TRACE_SQL_TABLE_FUNCTION : TRACE_SQL_FUNCTION);

	step->name = trace_asprintf("%.*s", (int)function.name.len, function.name.bytes);
	step->parameter_count = (int)function.parameters.count;
	return 0;
}

/* The typed list of columns that may follow the name is only a check, and is left out. */
static int
create_perfetto_table(
    struct translator *translator, const char **rest, const char *kind, bool replaces)
{
	struct trace_str name = trace_sql_token(rest);
	int len = (int)name.len;

	if (replaces)
		trace_buf_printf(
		    &translator->sql, "DROP %s IF EXISTS temp.%.*s;", kind, len, name.bytes);
	trace_buf_printf(&translator->sql, "CREATE TEMP %s %.*s AS ", kind, len, name.bytes);
	trace_sql_take_until(rest, "AS");
	return copy_statement(translator, rest);
}

static const char *
take_table_or_view(const char **rest)
{
	if (trace_sql_take(rest, "TABLE"))
		return "TABLE";
	return trace_sql_take(rest, "VIEW") ? "VIEW" : NULL;
}

static int
create_perfetto(struct translator *translator, const char **rest, bool replaces)
{
	const char *kind = take_table_or_view(rest);

	if (kind != NULL)
		return create_perfetto_table(translator, rest, kind, replaces);
	if (trace_sql_take(rest, "FUNCTION"))
		return create_function(translator, rest);
	if (trace_sql_take(rest, "MACRO"))
		return trace_sql_take_definition(
		    rest, TRACE_PUSH(translator->macros), translator->diag);
	if (!trace_sql_take(rest, "INDEX"))
		return trace_fail(translator->diag,
		    "query: CREATE PERFETTO makes a TABLE, VIEW, FUNCTION, MACRO or INDEX");
	trace_sql_take_until(rest, ";"); /* SQLite makes the indexes that a join needs. */
	return 0;
}

static bool
is_span_join(const char *rest)
{
	if (!trace_sql_take(&rest, "VIRTUAL"))
		return false;
	trace_sql_take_until(&rest, "USING");
	return trace_sql_take(&rest, "span_join") || trace_sql_take(&rest, "span_left_join") ||
	    trace_sql_take(&rest, "span_outer_join");
}

static bool
names_its_database(const char *rest)
{
	if (trace_sql_take(&rest, "IF"))
		trace_sql_take_until(&rest, "EXISTS");
	trace_sql_token(&rest);
	return trace_sql_take(&rest, ".");
}

static int
translate_create(struct translator *translator, const char **rest)
{
	const char *at = *rest;

	trace_sql_take(&at, "CREATE");

	bool replaces = trace_sql_take(&at, "OR") && trace_sql_take(&at, "REPLACE");

	if (trace_sql_take(&at, "PERFETTO")) {
		*rest = at;
		return create_perfetto(translator, rest, replaces);
	}
	if (is_span_join(at)) {
		end_statements(translator);
		if (copy_statement(translator, rest) < 0)
			return -1;
		end_step(translator, TRACE_SQL_SPAN_JOIN);
		return 0;
	}

	const char *kind = take_table_or_view(&at);

	if (kind != NULL && !replaces && !names_its_database(at)) {
		trace_buf_printf(&translator->sql, "CREATE TEMP %s ", kind);
		*rest = at;
	}
	return copy_statement(translator, rest);
}

static bool
opens_with(const char *rest, const char *first, const char *second)
{
	return trace_sql_take(&rest, first) && (second == NULL || trace_sql_take(&rest, second));
}

static int
translate_statement(struct translator *translator, const char **rest)
{
	if (opens_with(*rest, "CREATE", NULL))
		return translate_create(translator, rest);
	if (opens_with(*rest, "INCLUDE", "PERFETTO")) {
		trace_sql_take_until(rest, "MODULE");
		return trace_sql_check_module(trace_sql_take_until(rest, ";"), translator->diag);
	}
	if (opens_with(*rest, "DROP", "PERFETTO")) { /* an INDEX, which was never made */
		trace_sql_take_until(rest, ";");
		return 0;
	}
	return copy_statement(translator, rest);
}

int
trace_sql_translate(
    const char *query, struct trace_sql_script *script, struct trace_diagnostics *diag)
{
	struct translator translator = { .script = script, .diag = diag };
	struct trace_buf source = { 0 };
	int result = 0;

	trace_sql_put_library(&source, query);
	trace_buf_printf(&source, "%s", query);
	for (const char *rest = source.bytes; result == 0 && *rest != '\0';)
		result = translate_statement(&translator, &rest);
	end_statements(&translator);
	*trace_buf_room(&script->text, 1) = '\0';
	free(translator.macros.items);
	trace_buf_free(&source);
	return result;
}

void
trace_sql_script_free(struct trace_sql_script *script)
{
	for (size_t i = 0; i < script->steps.count; i++) {
		free(script->steps.items[i].sql);
		free(script->steps.items[i].name);
	}
	free(script->steps.items);
	trace_buf_free(&script->text);
}
