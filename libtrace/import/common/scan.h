/* Takes tokens from the front of a line of text. Each takes nothing when it gives false. */
#ifndef TRACE_IMPORT_SCAN_H
#define TRACE_IMPORT_SCAN_H

#include <endian.h>
#include <stdint.h>

#include "base/number.h"

static inline bool
trace_is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

static inline bool
trace_scan_text(struct trace_str *rest, struct trace_str text)
{
	if (!trace_str_starts_with(*rest, text))
		return false;
	*rest = trace_str_after(*rest, text.len);
	return true;
}

static inline bool
trace_scan_char(struct trace_str *rest, char c)
{
	if (rest->len == 0 || rest->bytes[0] != c)
		return false;
	*rest = trace_str_after(*rest, 1);
	return true;
}

/* Takes text from the end instead. */
static inline bool
trace_scan_suffix(struct trace_str *rest, struct trace_str text)
{
	if (rest->len < text.len ||
	    !trace_str_equal(trace_str_after(*rest, rest->len - text.len), text))
		return false;
	rest->len -= text.len;
	return true;
}

/* Each byte of a word, which is read with its first byte lowest. */
#define TRACE_EACH_BYTE(c) (0x0101010101010101U * (uint8_t)(c))

static inline uint64_t
trace_word_at(const char *bytes)
{
	return le64toh(trace_load(bytes, sizeof(uint64_t)));
}

/* Where c first is in text, or its length. For fields too short for a call to memchr() to pay. */
static inline size_t
trace_find_near(struct trace_str text, char c)
{
	size_t at = 0;

	for (; at + sizeof(uint64_t) <= text.len; at += sizeof(uint64_t)) {
		uint64_t word = trace_word_at(text.bytes + at) ^ TRACE_EACH_BYTE(c);
		uint64_t zeros = (word - TRACE_EACH_BYTE(1)) & ~word & TRACE_EACH_BYTE(0x80);

		if (zeros != 0)
			return at + (size_t)__builtin_ctzll(zeros) / 8;
	}
	while (at < text.len && text.bytes[at] != c)
		at++;
	return at;
}

static inline void
trace_scan_spaces(struct trace_str *rest)
{
	size_t len = 0;

	/* Padding varies in length, so a loop over its bytes would be mispredicted. */
	for (; len + sizeof(uint64_t) <= rest->len; len += sizeof(uint64_t)) {
		uint64_t others = trace_word_at(rest->bytes + len) ^ TRACE_EACH_BYTE(' ');

		if (others != 0) {
			*rest = trace_str_after(*rest, len + (size_t)__builtin_ctzll(others) / 8);
			return;
		}
	}
	while (len < rest->len && rest->bytes[len] == ' ')
		len++;
	*rest = trace_str_after(*rest, len);
}

/* All up to the next space, which may be nothing. */
static inline struct trace_str
trace_scan_word(struct trace_str *rest)
{
	struct trace_str word = { rest->bytes, trace_find_near(*rest, ' ') };

	*rest = trace_str_after(*rest, word.len);
	return word;
}

/* One to 18 digits. */
static inline bool
trace_scan_digits(struct trace_str *rest, int64_t *value)
{
	uint64_t sum = 0;
	size_t len = 0;

	for (; len < rest->len && trace_is_digit(rest->bytes[len]); len++)
		sum = sum * 10 + (uint64_t)(rest->bytes[len] - '0');
	if (len == 0 || len > 18)
		return false;
	*value = (int64_t)sum;
	*rest = trace_str_after(*rest, len);
	return true;
}

/* A 32-bit number, with an optional minus sign. */
static inline bool
trace_scan_int(struct trace_str *rest, int32_t *value)
{
	struct trace_str ahead = *rest;
	bool is_negative = trace_scan_char(&ahead, '-');
	int64_t size;

	if (!trace_scan_digits(&ahead, &size) || size > INT32_MAX)
		return false;
	*value = (int32_t)(is_negative ? -size : size);
	*rest = ahead;
	return true;
}

/* "WHOLE[.FRACTION]", as a count of units that are 10^-scale of a whole. scale is at most 9. */
static inline bool
trace_scan_decimal(struct trace_str *rest, unsigned scale, int64_t *value)
{
	struct trace_str ahead = *rest;
	int64_t whole, fraction = 0;

	if (!trace_scan_digits(&ahead, &whole))
		return false;
	if (trace_scan_char(&ahead, '.')) {
		size_t before = ahead.len;

		if (!trace_scan_digits(&ahead, &fraction) || before - ahead.len > scale)
			return false;
		fraction *= trace_power_of_ten(scale - (before - ahead.len));
	}
	if (__builtin_mul_overflow(whole, trace_power_of_ten(scale), &whole) ||
	    __builtin_add_overflow(whole, fraction, value))
		return false;
	*rest = ahead;
	return true;
}

#endif
