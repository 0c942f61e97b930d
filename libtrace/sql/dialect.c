#include "sql/dialect.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

#define QUOTES "'\"`["

/* What these define is always there. */
static const char *const modules[] = { "slices.with_context", "slices.self_dur",
	"sched.with_context", "time.conversion" };

static const char *
after(const char *text, const char *closer)
{
	const char *end = strstr(text, closer);

	return end != NULL ? end + strlen(closer) : strchr(text, '\0');
}

static bool
is_word_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || (c & 0x80) != 0;
}

static const char *
skip_blanks(const char *at)
{
	for (;;) {
		if (trace_is_space(*at))
			at++;
		else if (strncmp(at, "--", 2) == 0)
			at = after(at, "\n");
		else if (strncmp(at, "/*", 2) == 0)
			at = after(at + 2, "*/");
		else if (strncmp(at, "\xef\xbb\xbf", 3) == 0) /* a byte-order mark */
			at += 3;
		else
			return at;
	}
}

struct trace_str
trace_sql_token(const char **rest)
{
	const char *start = skip_blanks(*rest), *end = start;

	while (is_word_byte(*end))
		end++;
	if (end == start && *start != '\0') {
		char closer[] = { (char)(*start == '[' ? ']' : *start), '\0' };

		end = strchr(QUOTES, *start) != NULL ? after(start + 1, closer) : start + 1;
	}
	*rest = end;
	return trace_str_between(start, end);
}

struct trace_str
trace_sql_unquote(struct trace_str token)
{
	if (token.len >= 2 && strchr(QUOTES, token.bytes[0]) != NULL)
		return (struct trace_str){ token.bytes + 1, token.len - 2 };
	return token;
}

bool
trace_sql_token_is(struct trace_str token, const char *word)
{
	return token.len == strlen(word) && strncasecmp(token.bytes, word, token.len) == 0;
}

/* Moves past the next token if it is that word. */
static bool
take(const char **rest, const char *word)
{
	const char *ahead = *rest;

	if (!trace_sql_token_is(trace_sql_token(&ahead), word))
		return false;
	*rest = ahead;
	return true;
}

static void
skip_past(const char **rest, const char *word)
{
	struct trace_str token;

	do
		token = trace_sql_token(rest);
	while (token.len > 0 && !trace_sql_token_is(token, word));
}

static int
include_module(const char **rest, struct trace_diagnostics *diag)
{
	const char *start = skip_blanks(*rest);
	char *name = trace_asprintf("%.*s", (int)strcspn(start, "; \t\r\n"), start);
	struct trace_buf known = { 0 };
	int result = -1;

	*rest = start + strlen(name);
	for (size_t i = 0; i < TRACE_COUNT_OF(modules); i++) {
		if (trace_glob_match(name, trace_str_of(modules[i])))
			result = 0;
		trace_buf_printf(&known, "%s%s", i > 0 ? ", " : "", modules[i]);
	}
	if (result < 0)
		trace_fail(diag, "query: no module \"%s\"; there are %s", name, known.bytes);
	trace_buf_free(&known);
	free(name);
	return result;
}

/* The typed list of columns that may follow the name is only a check, and is left out. */
static void
create_perfetto(const char **rest, struct trace_buf *out, const char *kind, bool replaces)
{
	struct trace_str name = trace_sql_token(rest);
	int len = (int)name.len;

	if (replaces)
		trace_buf_printf(out, "DROP %s IF EXISTS temp.%.*s;", kind, len, name.bytes);
	trace_buf_printf(out, "CREATE TEMP %s %.*s", kind, len, name.bytes);
	if (take(rest, "(")) {
		skip_past(rest, "AS");
		trace_buf_puts(out, " AS");
	}
}

static bool
names_its_database(const char *rest)
{
	if (take(&rest, "IF"))
		skip_past(&rest, "EXISTS");
	trace_sql_token(&rest);
	return take(&rest, ".");
}

/* Translates the opening words of a statement, and moves *rest past those. */
static int
translate_opening(const char **rest, struct trace_buf *out, struct trace_diagnostics *diag)
{
	const char *at = *rest;

	if (take(&at, "INCLUDE") && take(&at, "PERFETTO") && take(&at, "MODULE")) {
		*rest = at;
		return include_module(rest, diag);
	}
	if (!take(&at, "CREATE"))
		return 0;

	bool replaces = take(&at, "OR") && take(&at, "REPLACE");
	bool is_perfetto = take(&at, "PERFETTO");
	const char *kind = take(&at, "TABLE") ? "TABLE" : take(&at, "VIEW") ? "VIEW" : NULL;

	if (is_perfetto && kind != NULL)
		create_perfetto(&at, out, kind, replaces);
	else if (is_perfetto && take(&at, "INDEX"))
		skip_past(&at, ";"); /* SQLite makes the indexes that a join needs. */
	else if (is_perfetto)
		return trace_fail(diag,
		    "query: CREATE PERFETTO makes a TABLE, VIEW or INDEX here, "
		    "but no function or macro");
	else if (kind != NULL && !replaces && !names_its_database(at))
		trace_buf_printf(out, "CREATE TEMP %s", kind);
	else
		return 0;
	*rest = at;
	return 0;
}

int
trace_sql_translate(const char *script, struct trace_buf *out, struct trace_diagnostics *diag)
{
	while (*script != '\0') {
		const char *opening = script;

		if (translate_opening(&script, out, diag) < 0)
			return -1;
		if (script > opening && script[-1] == ';')
			continue;
		opening = script;
		skip_past(&script, ";");
		trace_buf_put_str(out, trace_str_between(opening, script));
	}
	*trace_buf_room(out, 1) = '\0';
	return 0;
}
