/* Splits SQL into words, quoted texts and signs. *rest is the text that is still to be read. */
#ifndef TRACE_SQL_TOKEN_H
#define TRACE_SQL_TOKEN_H

#include "base/buf.h"

/* Takes the next token, past spaces and comments. It is empty at the end of the text. */
struct trace_str trace_sql_token(const char **rest);

struct trace_str trace_sql_unquote(struct trace_str token);

/* Appends the name of a table or column in quotes. */
void trace_sql_put_name(struct trace_buf *sql, const char *name);

/* These ignore case, as SQL does. */
bool trace_sql_same_word(struct trace_str a, struct trace_str b);
bool trace_sql_token_is(struct trace_str token, const char *word);

/* Moves past the next token if it is that word. */
bool trace_sql_take(const char **rest, const char *word);

/* Moves past the next such word, or to the end of the statement. Returns the tokens before it. */
struct trace_str trace_sql_take_until(const char **rest, const char *word);

enum { TRACE_SQL_MAX_ITEMS = 64 };

struct trace_sql_list {
	struct trace_str items[TRACE_SQL_MAX_ITEMS];
	size_t count;
};

/*
 * Takes a list such as "(a, f(b, c))", and splits it at its own commas. Returns false if no list
 * follows, if it is not closed, or if it has too many items.
 */
bool trace_sql_take_list(const char **rest, struct trace_sql_list *list);

/* How often the word occurs in sql, also as a quoted name. Strings do not count. */
size_t trace_sql_count_word(const char *sql, struct trace_str word);

static inline bool
trace_sql_mentions(const char *sql, const char *word)
{
	return trace_sql_count_word(sql, trace_str_of(word)) > 0;
}

#endif
