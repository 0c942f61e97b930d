/* Takes tokens from the front of a line of text. Each takes nothing when it gives false. */
#ifndef TRACE_IMPORT_SCAN_H
#define TRACE_IMPORT_SCAN_H

#include <stdint.h>

#include "base/span.h"

static inline bool
trace_scan_text(struct trace_span *rest, struct trace_span text)
{
	if (!trace_span_starts_with(*rest, text))
		return false;
	*rest = trace_span_after(*rest, text.len);
	return true;
}

static inline bool
trace_scan_char(struct trace_span *rest, char c)
{
	if (rest->len == 0 || rest->bytes[0] != c)
		return false;
	*rest = trace_span_after(*rest, 1);
	return true;
}

static inline void
trace_scan_spaces(struct trace_span *rest)
{
	size_t len = 0;

	while (len < rest->len && rest->bytes[len] == ' ')
		len++;
	*rest = trace_span_after(*rest, len);
}

/* All up to the next space, which may be nothing. */
static inline struct trace_span
trace_scan_word(struct trace_span *rest)
{
	struct trace_span word = { rest->bytes, 0 };

	while (word.len < rest->len && rest->bytes[word.len] != ' ')
		word.len++;
	*rest = trace_span_after(*rest, word.len);
	return word;
}

/* One to 18 digits. */
static inline bool
trace_scan_digits(struct trace_span *rest, int64_t *value)
{
	uint64_t sum = 0;
	size_t len = 0;

	for (; len < rest->len && trace_is_digit(rest->bytes[len]); len++)
		sum = sum * 10 + (uint64_t)(rest->bytes[len] - '0');
	if (len == 0 || len > 18)
		return false;
	*value = (int64_t)sum;
	*rest = trace_span_after(*rest, len);
	return true;
}

/* A 32-bit number, with an optional minus sign. */
static inline bool
trace_scan_int(struct trace_span *rest, int32_t *value)
{
	struct trace_span ahead = *rest;
	bool is_negative = trace_scan_char(&ahead, '-');
	int64_t size;

	if (!trace_scan_digits(&ahead, &size) || size > INT32_MAX)
		return false;
	*value = (int32_t)(is_negative ? -size : size);
	*rest = ahead;
	return true;
}

#endif
