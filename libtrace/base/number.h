/* Numbers to and from text, exactly and whatever the locale. */
#ifndef TRACE_BASE_NUMBER_H
#define TRACE_BASE_NUMBER_H

#include <stdint.h>

#include "base/buf.h"

enum { TRACE_NUMBER_MAX_BYTES = 24, TRACE_MAX_POWER = 9 };

static inline int64_t
trace_power_of_ten(size_t power)
{
	static const int64_t powers[TRACE_MAX_POWER + 1] = { 1, 10, 100, 1000, 10000, 100000,
		1000000, 10000000, 100000000, 1000000000 };

	return powers[power];
}

/*
 * Reads all of text, such as "-12.5e3", times ten to the power of scale, rounded half away from
 * zero. False if it is no number or lies outside +-INT64_MAX.
 */
bool trace_parse_decimal(struct trace_str text, int scale, int64_t *value);

/* Reads all of text as digits with an optional minus sign. */
bool trace_parse_integer(struct trace_str text, int64_t *value);

/* Reads all of text as digits that fit 64 bits. In base 16 it may start with 0x. */
bool trace_parse_unsigned(struct trace_str text, int base, uint64_t *value);

/* The double nearest to a JSON number. */
double trace_parse_double(struct trace_str text);

/* Whether text is a number by JSON's grammar. */
bool trace_is_json_number(struct trace_str text);

/* A number with its unit: ns, us, ms, s, m or h; K, M, G or T (powers of 1024), or B. */
bool trace_parse_duration(struct trace_str text, int64_t *ns);
bool trace_parse_size(struct trace_str text, int64_t *bytes);

/* Each needs TRACE_NUMBER_MAX_BYTES of room, and gives the end of what it wrote. */
char *trace_write_uint(char *out, uint64_t value);
char *trace_write_int(char *out, int64_t value);
char *trace_write_microseconds(char *out, int64_t ns); /* with three decimals, unless whole */

static inline void
trace_buf_put_int(struct trace_buf *buf, int64_t value)
{
	trace_buf_commit(buf, trace_write_int(trace_buf_room(buf, TRACE_NUMBER_MAX_BYTES), value));
}

/* For people: three digits and a unit, such as "12.3ms". */
void trace_buf_put_duration(struct trace_buf *buf, int64_t ns);

/* Sums and differences of times from outside stop at +-INT64_MAX. */
static inline int64_t
trace_add_clamped(int64_t a, int64_t b)
{
	int64_t sum;

	if (TRACE_UNLIKELY(__builtin_add_overflow(a, b, &sum) || sum == INT64_MIN))
		return b < 0 ? -INT64_MAX : INT64_MAX;
	return sum;
}

static inline int64_t
trace_subtract_clamped(int64_t a, int64_t b)
{
	return b == INT64_MIN ? INT64_MAX : trace_add_clamped(a, -b);
}

#endif
