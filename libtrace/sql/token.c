#include "sql/token.h"

#include <ctype.h>
#include <strings.h>

#define QUOTES "'\"`["

static const char *
after(const char *text, const char *closer)
{
	const char *end = strstr(text, closer);

	return end != NULL ? end + strlen(closer) : strchr(text, '\0');
}

static bool
is_word_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80) != 0;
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

/* Not in double quotes, where SQLite reads a name that it does not know as a string. */
void
trace_sql_put_name(struct trace_buf *sql, const char *name)
{
	trace_buf_putc(sql, '`');
	for (; *name != '\0'; name++) {
		if (*name == '`')
			trace_buf_putc(sql, '`');
		trace_buf_putc(sql, *name);
	}
	trace_buf_putc(sql, '`');
}

bool
trace_sql_same_word(struct trace_str a, struct trace_str b)
{
	return a.len == b.len && (a.len == 0 || strncasecmp(a.bytes, b.bytes, a.len) == 0);
}

bool
trace_sql_token_is(struct trace_str token, const char *word)
{
	return trace_sql_same_word(token, trace_str_of(word));
}

bool
trace_sql_take(const char **rest, const char *word)
{
	const char *ahead = *rest;

	if (!trace_sql_token_is(trace_sql_token(&ahead), word))
		return false;
	*rest = ahead;
	return true;
}

struct trace_str
trace_sql_take_until(const char **rest, const char *word)
{
	const char *start = skip_blanks(*rest), *end = start;
	struct trace_str token;

	while ((token = trace_sql_token(rest)).len > 0 && !trace_sql_token_is(token, word)) {
		if (trace_str_is(token, ";")) {
			*rest = token.bytes;
			break;
		}
		end = *rest;
	}
	return trace_str_between(start, end);
}

bool
trace_sql_take_list(const char **rest, struct trace_sql_list *list)
{
	list->count = 0;
	if (!trace_sql_take(rest, "("))
		return false;
	if (trace_sql_take(rest, ")"))
		return true;

	const char *start = skip_blanks(*rest), *end = start;

	for (int depth = 1; depth > 0;) {
		struct trace_str token = trace_sql_token(rest);

		if (token.len == 0 || list->count == TRACE_SQL_MAX_ITEMS)
			return false;
		depth += trace_str_is(token, "(") - trace_str_is(token, ")");
		if (depth == 0 || (depth == 1 && trace_str_is(token, ","))) {
			list->items[list->count++] = trace_str_between(start, end);
			start = end = skip_blanks(*rest);
		} else {
			end = *rest;
		}
	}
	return true;
}

size_t
trace_sql_count_word(const char *sql, struct trace_str word)
{
	struct trace_str token;
	size_t count = 0;

	while ((token = trace_sql_token(&sql)).len > 0)
		count +=
		    token.bytes[0] != '\'' && trace_sql_same_word(trace_sql_unquote(token), word);
	return count;
}
