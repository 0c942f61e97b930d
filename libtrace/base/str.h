/* Borrowed bytes, with no terminator. A NULL start means absent, which is not empty. */
#ifndef TRACE_BASE_STR_H
#define TRACE_BASE_STR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct trace_str {
	const char *bytes;
	size_t len;
};

#define TRACE_STR(literal) ((struct trace_str){ "" literal, sizeof(literal) - 1 })
#define TRACE_NO_STR ((struct trace_str){ NULL, 0 })

/* The two arguments of "%.*s", cut to a length that suits a message. */
#define TRACE_STR_PRINT(str) (int)((str).len < 80 ? (str).len : 80), (str).bytes

static inline struct trace_str
trace_str_of(const char *text)
{
	return (struct trace_str){ text, text != NULL ? strlen(text) : 0 };
}

static inline struct trace_str
trace_str_between(const char *start, const char *end)
{
	return (struct trace_str){ start, (size_t)(end - start) };
}

/* What follows the first count bytes, which must be there. */
static inline struct trace_str
trace_str_after(struct trace_str str, size_t count)
{
	return (struct trace_str){ str.bytes + count, str.len - count };
}

static inline bool
trace_str_starts_with(struct trace_str str, struct trace_str prefix)
{
	return str.len >= prefix.len &&
	    (prefix.len == 0 || memcmp(str.bytes, prefix.bytes, prefix.len) == 0);
}

static inline bool
trace_str_equal(struct trace_str a, struct trace_str b)
{
	return a.len == b.len && trace_str_starts_with(a, b);
}

/* How many bytes they start with in common. */
static inline size_t
trace_str_shared(struct trace_str a, struct trace_str b)
{
	size_t len = 0, most = a.len < b.len ? a.len : b.len;

	while (len + 8 <= most && memcmp(a.bytes + len, b.bytes + len, 8) == 0)
		len += 8;
	while (len < most && a.bytes[len] == b.bytes[len])
		len++;
	return len;
}

static inline bool
trace_str_is(struct trace_str str, const char *text)
{
	return trace_str_equal(str, (struct trace_str){ text, strlen(text) });
}

/* Copies the bytes to out, and gives their end there. */
static inline char *
trace_copy(char *out, struct trace_str str)
{
	return str.len > 0 ? mempcpy(out, str.bytes, str.len) : out;
}

/* Up to eight bytes as a number. */
static inline uint64_t
trace_load(const char *bytes, size_t len)
{
	uint64_t word = 0;

	memcpy(&word, bytes, len);
	return word;
}

struct trace_words {
	uint64_t first, last;
};

/* The last sixteen bytes of a string that is not empty; of a shorter one, all, and some again. */
static inline struct trace_words
trace_last_words(struct trace_str str)
{
	const char *end = str.bytes + str.len;

	if (str.len >= 8)
		return (struct trace_words){ trace_load(str.len > 16 ? end - 16 : str.bytes, 8),
			trace_load(end - 8, 8) };

	uint64_t word = str.len >= 4 ? trace_load(str.bytes, 4) | trace_load(end - 4, 4) << 32
				     : trace_load(str.bytes, 1) * 0x010101010101 |
		trace_load(str.bytes + str.len / 2, 1) << 48 | trace_load(end - 1, 1) << 56;

	return (struct trace_words){ word, word };
}

static inline bool
trace_is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static inline bool
trace_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline struct trace_str
trace_str_trim(struct trace_str str)
{
	while (str.len > 0 && trace_is_space(str.bytes[0]))
		str = trace_str_after(str, 1);
	while (str.len > 0 && trace_is_space(str.bytes[str.len - 1]))
		str.len--;
	return str;
}

/* Takes from *rest the piece before the next separator, or all that is left. False if none is. */
static inline bool
trace_str_split(struct trace_str *rest, char separator, struct trace_str *piece)
{
	if (rest->len == 0)
		return false;

	const char *end = memchr(rest->bytes, separator, rest->len);

	*piece = end != NULL ? trace_str_between(rest->bytes, end) : *rest;
	*rest = trace_str_after(*rest, piece->len + (end != NULL));
	return true;
}

/* Takes the next line from *rest, without its LF or CRLF. */
static inline bool
trace_str_line(struct trace_str *rest, struct trace_str *line)
{
	if (!trace_str_split(rest, '\n', line))
		return false;
	if (line->len > 0 && line->bytes[line->len - 1] == '\r')
		line->len--;
	return true;
}

#endif
