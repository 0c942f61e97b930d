#include "analysis/naming/simplify.h"

#include <ctype.h>

#include "symbols/demangle.h"

/* Shorter hexadecimal numbers are more often flags and sizes. */
enum { MIN_ADDRESS_DIGITS = 5 };

static bool
is_word_byte(char c)
{
	return trace_is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0 ||
	    ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* The length of the word at the start of text; "operator" takes its symbol along. */
static size_t
word_length(struct trace_str text)
{
	static const char *const symbols[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>",
		"<=", ">=", "->", "()", "[]",
		"==", "!=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--", "&&",
		"||" };
	size_t len = 0;

	while (len < text.len && is_word_byte(text.bytes[len]))
		len++;
	if (len == text.len || !trace_str_is((struct trace_str){ text.bytes, len }, "operator"))
		return len;

	struct trace_str rest = trace_str_after(text, len);

	/* clang writes an instance of operator< as "operator<<int>". */
	if (rest.len > 2 && trace_str_starts_with(rest, TRACE_STR("<<")) &&
	    is_word_byte(rest.bytes[2]))
		return len + 1;
	for (size_t i = 0; i < TRACE_COUNT_OF(symbols); i++) {
		if (trace_str_starts_with(rest, trace_str_of(symbols[i])))
			return len + strlen(symbols[i]);
	}
	return len + (rest.bytes[0] != '\0' && strchr("<>=+-*/%&|^!~,", rest.bytes[0]) != NULL);
}

static bool
is_address(struct trace_str word)
{
	if (word.len < 2 + MIN_ADDRESS_DIGITS || !trace_str_starts_with(word, TRACE_STR("0x")))
		return false;
	for (size_t i = 2; i < word.len; i++) {
		if (!isxdigit((unsigned char)word.bytes[i]))
			return false;
	}
	return true;
}

/* The length of the list that opens text with its '<', or 0 if it never closes. */
static size_t
arguments_length(struct trace_str text)
{
	size_t angles = 0, parentheses = 0;

	for (size_t at = 0; at < text.len;) {
		char c = text.bytes[at];

		at += is_word_byte(c) ? word_length(trace_str_after(text, at)) : 1;
		if (c == '(')
			parentheses++;
		else if (c == ')' && parentheses > 0)
			parentheses--;
		else if (c == '<' && parentheses == 0)
			angles++;
		else if (c == '>' && parentheses == 0 && text.bytes[at - 2] != '-' && --angles == 0)
			return at;
	}
	return 0;
}

/* Only a '<' that follows a word opens arguments, so "<module>" and "a < b" stay as they are. */
static void
put_masked(struct trace_buf *out, struct trace_str rest)
{
	bool lists_close = true;

	while (rest.len > 0) {
		struct trace_str word = { rest.bytes, word_length(rest) };

		if (word.len == 0) {
			trace_buf_putc(out, rest.bytes[0]);
			rest = trace_str_after(rest, 1);
			continue;
		}
		trace_buf_put_str(out, is_address(word) ? TRACE_STR("0x$") : word);
		rest = trace_str_after(rest, word.len);
		/* A demangler parts "operator<< <char>" with a space. */
		if (word.bytes[word.len - 1] == '<' && trace_str_starts_with(rest, TRACE_STR(" <")))
			rest = trace_str_after(rest, 1);
		if (!lists_close || !trace_str_starts_with(rest, TRACE_STR("<")))
			continue;

		size_t len = arguments_length(rest);

		lists_close = len > 0;
		if (lists_close)
			trace_buf_puts(out, "<$>");
		rest = trace_str_after(rest, len);
	}
}

/* A symbol may stand anywhere: clang names a group of functions "(_Z1fv, _Z1gv)". */
static void
put_demangled(struct trace_buf *out, struct trace_str rest)
{
	while (rest.len > 0) {
		size_t len = 0;

		while (len < rest.len && (is_word_byte(rest.bytes[len]) || rest.bytes[len] == '.'))
			len++;
		len = TRACE_MAX(len, 1);
		trace_buf_put_demangled(out, (struct trace_str){ rest.bytes, len });
		rest = trace_str_after(rest, len);
	}
}

void
trace_simplify(struct trace_buf *out, struct trace_str name)
{
	struct trace_buf demangled = { 0 };

	put_demangled(&demangled, name);
	put_masked(out, trace_buf_str(&demangled));
	trace_buf_free(&demangled);
}
