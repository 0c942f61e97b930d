/* Borrowed bytes, with no terminator. A NULL start means absent, which is not empty. */
#ifndef TRACE_BASE_SPAN_H
#define TRACE_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct trace_span {
	const char *bytes;
	size_t len;
};

#define TRACE_SPAN(literal) ((struct trace_span){ "" literal, sizeof(literal) - 1 })
#define TRACE_NO_SPAN ((struct trace_span){ NULL, 0 })

/* The two arguments of "%.*s", cut to a length that suits a message. */
#define TRACE_SPAN_PRINT(span) (int)((span).len < 80 ? (span).len : 80), (span).bytes

static inline struct trace_span
trace_span_of(const char *text)
{
	return (struct trace_span){ text, text != NULL ? strlen(text) : 0 };
}

static inline struct trace_span
trace_span_between(const char *start, const char *end)
{
	return (struct trace_span){ start, (size_t)(end - start) };
}

/* What follows the first count bytes, which must be there. */
static inline struct trace_span
trace_span_after(struct trace_span span, size_t count)
{
	return (struct trace_span){ span.bytes + count, span.len - count };
}

static inline bool
trace_span_starts_with(struct trace_span span, struct trace_span prefix)
{
	return span.len >= prefix.len &&
	    (prefix.len == 0 || memcmp(span.bytes, prefix.bytes, prefix.len) == 0);
}

static inline bool
trace_span_equal(struct trace_span a, struct trace_span b)
{
	return a.len == b.len && trace_span_starts_with(a, b);
}

/* How many bytes they start with in common. */
static inline size_t
trace_span_shared(struct trace_span a, struct trace_span b)
{
	size_t len = 0, most = a.len < b.len ? a.len : b.len;

	while (len + 8 <= most && memcmp(a.bytes + len, b.bytes + len, 8) == 0)
		len += 8;
	while (len < most && a.bytes[len] == b.bytes[len])
		len++;
	return len;
}

static inline bool
trace_span_is(struct trace_span span, const char *text)
{
	return trace_span_equal(span, (struct trace_span){ text, strlen(text) });
}

/* Copies the bytes to out, and gives their end there. */
static inline char *
trace_copy(char *out, struct trace_span span)
{
	return span.len > 0 ? mempcpy(out, span.bytes, span.len) : out;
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

/* The last sixteen bytes of a span that is not empty; of a shorter one, all, and some again. */
static inline struct trace_words
trace_last_words(struct trace_span span)
{
	const char *end = span.bytes + span.len;

	if (span.len >= 8)
		return (struct trace_words){ trace_load(span.len > 16 ? end - 16 : span.bytes, 8),
			trace_load(end - 8, 8) };

	uint64_t word = span.len >= 4 ? trace_load(span.bytes, 4) | trace_load(end - 4, 4) << 32
				      : trace_load(span.bytes, 1) * 0x010101010101 |
		trace_load(span.bytes + span.len / 2, 1) << 48 | trace_load(end - 1, 1) << 56;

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

static inline struct trace_span
trace_span_trim(struct trace_span span)
{
	while (span.len > 0 && trace_is_space(span.bytes[0]))
		span = trace_span_after(span, 1);
	while (span.len > 0 && trace_is_space(span.bytes[span.len - 1]))
		span.len--;
	return span;
}

/* Takes from *rest the piece before the next separator, or all that is left. False if none is. */
static inline bool
trace_span_split(struct trace_span *rest, char separator, struct trace_span *piece)
{
	if (rest->len == 0)
		return false;

	const char *end = memchr(rest->bytes, separator, rest->len);

	*piece = end != NULL ? trace_span_between(rest->bytes, end) : *rest;
	*rest = trace_span_after(*rest, piece->len + (end != NULL));
	return true;
}

/* Takes the next line from *rest, without its LF or CRLF. */
static inline bool
trace_span_line(struct trace_span *rest, struct trace_span *line)
{
	if (!trace_span_split(rest, '\n', line))
		return false;
	if (line->len > 0 && line->bytes[line->len - 1] == '\r')
		line->len--;
	return true;
}

#endif
