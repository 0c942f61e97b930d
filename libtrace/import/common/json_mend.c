#include "import/common/json_mend.h"

#include <ctype.h>

#include "import/common/scan.h"

enum { FIRST_WINDOW_BYTES = 4096, UNICODE_ESCAPE_BYTES = 6 };

/* The text is copied in long runs: all before `copied` is in out, or was replaced there. */
struct mender {
	const char *at, *end, *copied;
	struct trace_buf *out;
	bool is_changed;
};

static void
replace(struct mender *mender, const char *start, size_t len, const char *replacement)
{
	trace_buf_put_str(mender->out, trace_str_between(mender->copied, start));
	trace_buf_puts(mender->out, replacement);
	mender->copied = start + len;
	mender->is_changed = true;
}

/* The code unit of the \uXXXX at the start of text, or -1. */
static int
code_unit(struct trace_str text)
{
	int unit = 0;

	if (text.len < UNICODE_ESCAPE_BYTES || text.bytes[0] != '\\' || text.bytes[1] != 'u')
		return -1;
	for (size_t i = 2; i < UNICODE_ESCAPE_BYTES; i++) {
		unsigned char digit = (unsigned char)text.bytes[i];

		if (!isxdigit(digit))
			return -1;
		unit = unit * 16 + (digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
	}
	return unit;
}

/* The length of the escape at the start of text, with a surrogate pair as one; 0 if invalid. */
static size_t
measure_escape(struct trace_str text, bool *is_lone_surrogate)
{
	int unit = code_unit(text);

	*is_lone_surrogate = false;
	if (unit < 0)
		return text.len > 1 && trace_is_one_of(text.bytes[1], "\"\\/bfnrt") ? 2 : 0;
	if (unit >> 10 == 0xd800 >> 10 &&
	    (code_unit(trace_str_after(text, UNICODE_ESCAPE_BYTES)) & ~0x3ff) == 0xdc00)
		return 2 * (size_t)UNICODE_ESCAPE_BYTES;
	*is_lone_surrogate = unit >> 11 == 0xd800 >> 11;
	return UNICODE_ESCAPE_BYTES;
}

bool
trace_json_has_lone_surrogate(struct trace_str text)
{
	bool is_lone = false;

	for (const char *escape;
	     !is_lone && (escape = memchr(text.bytes, '\\', text.len)) != NULL;) {
		text = trace_str_after(text, (size_t)(escape - text.bytes));

		size_t len = measure_escape(text, &is_lone);

		text = trace_str_after(text, TRACE_MAX(len, 1));
	}
	return is_lone;
}

static const char *
skip_space(const char *at, const char *end)
{
	while (at < end && trace_is_space(*at))
		at++;
	return at;
}

struct string_shape {
	const char *quote; /* that closes it, or NULL */
	bool is_plain, has_literal_backslashes;
};

static struct string_shape
measure_string(const char *at, const char *end)
{
	struct string_shape shape = { .is_plain = true };
	bool is_lone;

	for (; at < end && *at != '"'; at++) {
		if ((unsigned char)*at >= ' ' && *at != '\\')
			continue;
		shape.is_plain = false;
		if (*at != '\\')
			continue;

		size_t len = measure_escape(trace_str_between(at, end), &is_lone);

		shape.has_literal_backslashes |= len == 0;
		if (!shape.has_literal_backslashes) {
			at += len - 1;
		} else if (at + 1 < end && at[1] == '"') {
			/* The path of a folder may end in a backslash. */
			const char *next = skip_space(at + 2, end);

			at += next == end || !trace_is_one_of(*next, ",]}");
		}
	}
	shape.quote = at < end ? at : NULL;
	return shape;
}

static enum trace_json_status
take_string(struct mender *mender)
{
	struct string_shape shape = measure_string(mender->at + 1, mender->end);

	if (shape.quote == NULL)
		return TRACE_JSON_CUT;
	for (const char *at = mender->at + 1; !shape.is_plain && at < shape.quote; at++) {
		bool is_lone;

		/* A crash leaves runs of zeros, which no producer writes. */
		if (*at == '\0')
			return TRACE_JSON_INVALID;
		if ((unsigned char)*at < ' ') {
			char escape[] = "\\u0000";

			escape[4] = (char)('0' + *at / 16);
			escape[5] = "0123456789abcdef"[*at % 16];
			replace(mender, at, 1, escape);
		} else if (*at == '\\' && !shape.has_literal_backslashes) {
			size_t len = measure_escape(trace_str_between(at, shape.quote), &is_lone);

			if (is_lone)
				replace(mender, at, len, "\\ufffd");
			at += len - 1;
		} else if (*at == '\\' && (at[1] != '"' || at + 1 == shape.quote)) {
			replace(mender, at, 1, "\\\\");
		}
	}
	mender->at = shape.quote + 1;
	return TRACE_JSON_WHOLE;
}

static bool
is_word_byte(char byte)
{
	return trace_is_digit(byte) || (unsigned)((byte | 0x20) - 'a') < 26 || byte == '.' ||
	    byte == '-' || byte == '+';
}

/* Takes a number, or a word such as true. */
static enum trace_json_status
take_word(struct mender *mender)
{
	static const struct {
		const char *word, *replacement;
	} words[] = {
		{ "NaN", "\"NaN\"" },
		{ "null", NULL },
		{ "true", NULL },
		{ "false", NULL },
		{ "nan", "\"NaN\"" },
		{ "-nan", "\"NaN\"" },
		{ "Infinity", "\"Infinity\"" },
		{ "inf", "\"Infinity\"" },
		{ "-Infinity", "\"-Infinity\"" },
		{ "-inf", "\"-Infinity\"" },
		{ "True", "true" },
		{ "False", "false" },
		{ "None", "null" },
	};
	struct trace_str word = { mender->at, 0 };

	while (word.bytes + word.len < mender->end && is_word_byte(word.bytes[word.len]))
		word.len++;
	if (word.bytes + word.len == mender->end)
		return TRACE_JSON_CUT;
	mender->at += word.len;
	if (word.len > 0 && trace_is_digit(word.bytes[word.bytes[0] == '-']))
		return TRACE_JSON_WHOLE;
	for (size_t i = 0; i < TRACE_COUNT_OF(words); i++) {
		if (!trace_str_is(word, words[i].word))
			continue;
		if (words[i].replacement != NULL)
			replace(mender, word.bytes, word.len, words[i].replacement);
		return TRACE_JSON_WHOLE;
	}
	return TRACE_JSON_INVALID;
}

static enum trace_json_status
take_separator(struct mender *mender)
{
	const char *separator = mender->at, *next = skip_space(separator + 1, mender->end);

	if (next == mender->end)
		return TRACE_JSON_CUT;
	if (*separator == ',' && (*next == '}' || *next == ']'))
		replace(mender, separator, 1, "");
	else if (*separator == ':' && (*next == ',' || *next == '}'))
		replace(mender, separator, 1, ":null");
	mender->at = next;
	return TRACE_JSON_WHOLE;
}

/* A token that the end of the text may have cut is left out. */
static struct trace_json_mending
mend_window(struct trace_str text, struct trace_buf *out)
{
	struct mender mender = { text.bytes, text.bytes + text.len, text.bytes, out, false };
	enum trace_json_status status = TRACE_JSON_WHOLE;
	int64_t depth = 0;

	out->len = 0;
	do {
		if ((mender.at = skip_space(mender.at, mender.end)) == mender.end) {
			status = TRACE_JSON_CUT;
		} else if (*mender.at == '"') {
			status = take_string(&mender);
		} else if (*mender.at == ',' || *mender.at == ':') {
			status = take_separator(&mender);
		} else if (*mender.at == '{' || *mender.at == '[') {
			mender.at++;
			depth++;
		} else if (*mender.at == '}' || *mender.at == ']') {
			mender.at++;
			depth--;
		} else {
			status = take_word(&mender);
		}
	} while (status == TRACE_JSON_WHOLE && depth > 0);
	if (mender.copied < mender.at)
		trace_buf_put_str(out, trace_str_between(mender.copied, mender.at));
	return (struct trace_json_mending){ status, (size_t)(mender.at - text.bytes),
		mender.is_changed };
}

static bool
is_valid_so_far(struct trace_str text)
{
	yajl_handle parser = trace_json_parser_new(NULL, NULL);
	bool is_valid = trace_json_feed(parser, text) == yajl_status_ok;

	yajl_free(parser);
	return is_valid;
}

/*
 * A value that has lost a closing bracket would reach to the end of the text, and so would each
 * further one. Looking through a window that grows only while yajl agrees keeps that linear.
 */
struct trace_json_mending
trace_json_mend(struct trace_str text, struct trace_buf *out)
{
	for (size_t window = FIRST_WINDOW_BYTES;; window *= 8) {
		struct trace_json_mending mending =
		    mend_window((struct trace_str){ text.bytes, TRACE_MIN(text.len, window) }, out);

		if (mending.status == TRACE_JSON_CUT && !is_valid_so_far(trace_buf_str(out)))
			mending.status = TRACE_JSON_INVALID;
		if (mending.status != TRACE_JSON_CUT || window >= text.len)
			return mending;
	}
}
