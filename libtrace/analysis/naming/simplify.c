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

static size_t
digits_length(struct trace_str text)
{
	size_t len = 0;

	while (len < text.len && trace_is_digit(text.bytes[len]))
		len++;
	return len;
}

/* The length of a "#12" that opens text, as in "ProfilerStep#12"; or 0. */
static size_t
serial_number_length(struct trace_str text)
{
	if (!trace_str_starts_with(text, TRACE_STR("#")))
		return 0;

	size_t len = 1 + digits_length(trace_str_after(text, 1));

	return len > 1 && (len == text.len || !is_word_byte(text.bytes[len])) ? len : 0;
}

/* The length of the list that opens text with its '(', or 0 if it never closes. */
static size_t
parentheses_length(struct trace_str text)
{
	size_t open = 0;

	for (size_t at = 0; at < text.len; at++) {
		open += text.bytes[at] == '(';
		if (text.bytes[at] == ')' && --open == 0)
			return at + 1;
	}
	return 0;
}

static struct trace_str
skip_qualifiers(struct trace_str text)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &", " noexcept" };

	for (size_t i = 0; i < TRACE_COUNT_OF(qualifiers); i++) {
		struct trace_str word = trace_str_of(qualifiers[i]);

		if (trace_str_starts_with(text, word) &&
		    (text.len == word.len || !is_word_byte(text.bytes[word.len])))
			text = trace_str_after(text, word.len);
	}
	return text;
}

/*
 * Not all that follows a word in parentheses is a list of parameters. PyTorch writes a line as
 * "module.py(1501): forward", and a step as "enumerate(DataLoader)#Iter.__next__".
 */
static bool
are_parameters(struct trace_str list, struct trace_str rest)
{
	if (list.len > 2 && digits_length(trace_str_after(list, 1)) == list.len - 2)
		return false;
	if (trace_str_starts_with(rest, TRACE_STR("#")))
		return serial_number_length(rest) > 0;
	return rest.len == 0 || !is_word_byte(rest.bytes[0]);
}

/* Once a list is found not to close, no later one is searched for, which keeps the time linear. */
struct lists {
	bool arguments_close, parameters_close;
};

/*
 * Takes the template arguments and parameters that directly follow a word. So "<module>", "a < b"
 * and "Memcpy (Host -> Device)" stay as they are.
 */
static struct trace_str
take_lists(struct trace_buf *out, struct trace_str rest, struct lists *lists)
{
	if (lists->arguments_close && trace_str_starts_with(rest, TRACE_STR("<"))) {
		size_t len = arguments_length(rest);

		lists->arguments_close = len > 0;
		if (len > 0)
			trace_buf_puts(out, "<$>");
		rest = trace_str_after(rest, len);
	}
	if (!lists->parameters_close || !trace_str_starts_with(rest, TRACE_STR("(")))
		return rest;

	struct trace_str list = { rest.bytes, parentheses_length(rest) };

	rest = trace_str_after(rest, list.len);
	lists->parameters_close = list.len > 0;
	if (list.len > 0 && are_parameters(list, rest))
		return skip_qualifiers(rest);
	trace_buf_put_str(out, list);
	return rest;
}

static void
put_masked(struct trace_buf *out, struct trace_str rest)
{
	struct lists lists = { true, true };

	while (rest.len > 0) {
		struct trace_str word = { rest.bytes, word_length(rest) };

		if (word.len == 0) {
			size_t len = serial_number_length(rest);

			trace_buf_put_str(
			    out, len > 0 ? TRACE_STR("#$") : (struct trace_str){ rest.bytes, 1 });
			rest = trace_str_after(rest, TRACE_MAX(len, 1));
			continue;
		}
		trace_buf_put_str(out, is_address(word) ? TRACE_STR("0x$") : word);
		rest = trace_str_after(rest, word.len);
		/* A demangler parts "operator<< <char>" with a space. */
		if (word.bytes[word.len - 1] == '<' && trace_str_starts_with(rest, TRACE_STR(" <")))
			rest = trace_str_after(rest, 1);
		rest = take_lists(out, rest, &lists);
	}
}

/* py-spy names a frame "step (worker.py:12)". */
static void
drop_line_number(struct trace_buf *name)
{
	size_t digits = name->len;

	if (digits == 0 || name->bytes[--digits] != ')')
		return;
	while (digits > 0 && trace_is_digit(name->bytes[digits - 1]))
		digits--;
	if (digits > 0 && digits < name->len - 1 && name->bytes[digits - 1] == ':' &&
	    memmem(name->bytes, digits, " (", 2) != NULL) {
		name->len = digits - 1;
		trace_buf_putc(name, ')');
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
	drop_line_number(&demangled);
	put_masked(out, trace_buf_str(&demangled));
	trace_buf_free(&demangled);
}
