#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>

enum { MAX_EXPONENT = 100000 };

static const char *
skip_digits(const char *at, const char *end)
{
	while (at < end && trace_is_digit(*at))
		at++;
	return at;
}

/* Reads an exponent such as "e-3", if one is there. NULL if it has no digits. */
static const char *
parse_exponent(const char *at, const char *end, int64_t *exponent)
{
	*exponent = 0;
	if (at == end || (*at != 'e' && *at != 'E'))
		return at;
	at++;

	bool negative = at < end && *at == '-';

	at += negative || (at < end && *at == '+');
	if (at == end || !trace_is_digit(*at))
		return NULL;
	for (; at < end && trace_is_digit(*at); at++)
		*exponent = TRACE_MIN(*exponent * 10 + (*at - '0'), MAX_EXPONENT);
	*exponent = negative ? -*exponent : *exponent;
	return at;
}

static bool
append_digit(int64_t *value, int digit)
{
	return !__builtin_mul_overflow(*value, 10, value) &&
	    !__builtin_add_overflow(*value, digit, value);
}

/* Any unsigned decimal, digit by digit. */
static __attribute__((noinline)) bool
parse_magnitude(const char *at, const char *end, int scale, int64_t *value)
{
	const char *point = skip_digits(at, end);
	bool has_point = point < end && *point == '.';
	const char *digits_end = has_point ? skip_digits(point + 1, end) : point;
	int64_t exponent;

	if (digits_end - at == has_point || parse_exponent(digits_end, end, &exponent) != end)
		return false;

	int64_t wanted = (point - at) + exponent + scale;

	for (*value = 0; at < digits_end && wanted >= 0; at++) {
		if (at == point)
			continue;
		if (wanted-- == 0)
			return !__builtin_add_overflow(*value, *at >= '5', value);
		if (!append_digit(value, *at - '0'))
			return false;
	}
	for (; wanted > 0 && *value != 0; wanted--) {
		if (!append_digit(value, 0))
			return false;
	}
	return true;
}

/* Adds eight digits to the sum, if that is what the bytes are: pairs, then fours, then all. */
static inline bool
take_eight_digits(const char *at, uint64_t *sum)
{
	uint64_t word = trace_load(at, 8) ^ 0x3030303030303030;

	if (((word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) != 0)
		return false;
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	*sum = *sum * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
	return true;
}

/* The usual time stamp: too few digits to overflow, and no exponent. */
static inline bool
parse_plain(const char *at, const char *end, int scale, int64_t *value)
{
	const char *start = at;
	uint64_t sum = 0;

	while (end - at >= 8 && take_eight_digits(at, &sum))
		at += 8;
	for (; at < end && trace_is_digit(*at); at++)
		sum = sum * 10 + (uint64_t)(*at - '0');
	if (at == start || at - start + scale > 19 || (size_t)scale > TRACE_MAX_POWER)
		return false;
	if (at < end && *at == '.') {
		for (at++; at < end && scale > 0 && trace_is_digit(*at); at++, scale--)
			sum = sum * 10 + (uint64_t)(*at - '0');
		if (scale == 0 && at < end) {
			sum += *at >= '5';
			at = skip_digits(at, end);
		}
	}
	sum *= (uint64_t)trace_power_of_ten((size_t)scale);
	*value = (int64_t)sum;
	return at == end && sum <= INT64_MAX;
}

bool
trace_parse_decimal(struct trace_str text, int scale, int64_t *value)
{
	if (text.len == 0)
		return false;

	bool negative = text.bytes[0] == '-';
	const char *at = text.bytes + negative, *end = text.bytes + text.len;
	int64_t magnitude;

	if (!parse_plain(at, end, scale, &magnitude) &&
	    !parse_magnitude(at, end, scale, &magnitude))
		return false;
	*value = negative ? -magnitude : magnitude;
	return true;
}

bool
trace_parse_integer(struct trace_str text, int64_t *value)
{
	return text.len > 0 &&
	    skip_digits(text.bytes + (text.bytes[0] == '-'), text.bytes + text.len) ==
	    text.bytes + text.len &&
	    trace_parse_decimal(text, 0, value);
}

bool
trace_parse_unsigned(struct trace_str text, int base, uint64_t *value)
{
	char digits[TRACE_NUMBER_MAX_BYTES] = "", *end;

	if (text.len == 0 || text.len >= sizeof(digits) || !isxdigit((unsigned char)text.bytes[0]))
		return false;
	trace_copy(digits, text);
	errno = 0;
	*value = strtoull(digits, &end, base);
	return errno == 0 && end == digits + text.len;
}

double
trace_parse_double(struct trace_str text)
{
	char room[64], *copy = text.len < sizeof(room) ? room : trace_alloc(text.len + 1);
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

	if (plain == NULL)
		trace_out_of_memory();
	memcpy(copy, text.bytes, text.len);
	copy[text.len] = '\0';

	double value = strtod_l(copy, NULL, plain);

	freelocale(plain);
	if (copy != room)
		free(copy);
	return value;
}

bool
trace_is_json_number(struct trace_str text)
{
	if (text.len == 0)
		return false;

	const char *start = text.bytes + (text.bytes[0] == '-'), *end = text.bytes + text.len;
	const char *at = skip_digits(start, end);
	int64_t exponent;

	if (at == start || (*start == '0' && at > start + 1))
		return false;
	if (at < end && *at == '.') {
		start = at + 1;
		at = skip_digits(start, end);
	}
	return at > start && parse_exponent(at, end, &exponent) == end;
}

struct unit {
	const char *suffix;
	int scale;
	int64_t times, over;
};

static bool
parse_with_unit(struct trace_str text, const struct unit *unit, int64_t *value)
{
	for (; unit->suffix != NULL; unit++) {
		size_t len = strlen(unit->suffix);

		if (text.len <= len ||
		    !trace_str_is(trace_str_after(text, text.len - len), unit->suffix) ||
		    !trace_parse_decimal(
			(struct trace_str){ text.bytes, text.len - len }, unit->scale, value) ||
		    __builtin_mul_overflow(*value, unit->times, value))
			continue;
		*value /= unit->over;
		return true;
	}
	*value = 0;
	return trace_str_is(text, "0");
}

bool
trace_parse_duration(struct trace_str text, int64_t *ns)
{
	static const struct unit units[] = { { "ns", 0, 1, 1 }, { "us", 3, 1, 1 },
		{ "\xc2\xb5s", 3, 1, 1 }, { "ms", 6, 1, 1 }, { "s", 9, 1, 1 }, { "m", 9, 60, 1 },
		{ "min", 9, 60, 1 }, { "h", 9, 3600, 1 }, { 0 } };

	return parse_with_unit(text, units, ns);
}

bool
trace_parse_size(struct trace_str text, int64_t *bytes)
{
	static const struct unit units[] = { { "K", 3, 1 << 10, 1000 }, { "k", 3, 1 << 10, 1000 },
		{ "M", 3, 1 << 20, 1000 }, { "G", 3, 1 << 30, 1000 }, { "T", 3, 1LL << 40, 1000 },
		{ 0 } };

	if (text.len > 1 && text.bytes[text.len - 1] == 'B') {
		text.len -= text.bytes[text.len - 2] == 'i' ? 2 : 1;
		if (trace_parse_integer(text, bytes))
			return true;
	}
	return parse_with_unit(text, units, bytes);
}

/* Eight digits with leading zeros, the first in the lowest byte: halves, quarters, then digits. */
static inline uint64_t
eight_digits(uint64_t value)
{
	uint64_t halves = value / 10000 | value % 10000 << 32;
	uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007f;
	uint64_t quarters = hundreds | (halves - hundreds * 100) << 16;
	uint64_t tens = (quarters * 103 >> 10) & 0x000f000f000f000f;

	return tens | (quarters - tens * 10) << 8;
}

static inline char *
write_digits(char *out, uint64_t digits, unsigned count)
{
	_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are stored as one word");
	digits = (digits | 0x3030303030303030) >> (8 * (8 - count));
	memcpy(out, &digits, sizeof(digits));
	return out + count;
}

static inline char *
write_small(char *out, uint64_t value)
{
	uint64_t digits = eight_digits(value);

	return write_digits(out, digits, 8 - (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

char *
trace_write_uint(char *out, uint64_t value)
{
	const uint64_t group = 100000000;

	if (value < group)
		return write_small(out, value);
	if (value < group * group) {
		out = write_small(out, value / group);
	} else {
		out = write_small(out, value / group / group);
		out = write_digits(out, eight_digits(value / group % group), 8);
	}
	return write_digits(out, eight_digits(value % group), 8);
}

static uint64_t
write_sign(char **out, int64_t value)
{
	if (value >= 0)
		return (uint64_t)value;
	*(*out)++ = '-';
	return 0 - (uint64_t)value;
}

char *
trace_write_int(char *out, int64_t value)
{
	uint64_t magnitude = write_sign(&out, value);

	return trace_write_uint(out, magnitude);
}

char *
trace_write_microseconds(char *out, int64_t ns)
{
	uint64_t magnitude = write_sign(&out, ns);
	unsigned fraction = (unsigned)(magnitude % 1000);

	out = trace_write_uint(out, magnitude / 1000);
	out[0] = '.';
	out[1] = (char)('0' + fraction / 100);
	out[2] = (char)('0' + fraction / 10 % 10);
	out[3] = (char)('0' + fraction % 10);
	return out + (fraction != 0 ? 4 : 0);
}

void
trace_buf_put_duration(struct trace_buf *buf, int64_t ns)
{
	static const char units[][3] = { "ns", "us", "ms", "s" };
	char *out = trace_buf_room(buf, TRACE_NUMBER_MAX_BYTES);
	uint64_t size = write_sign(&out, ns), divisor = 1;
	unsigned dropped = 0;

	for (; dropped < 9 && size + divisor / 2 >= 1000 * divisor; dropped++)
		divisor *= 10;

	unsigned unit = (dropped + 2) / 3, decimals = unit * 3 - dropped;
	uint64_t digits = (size + divisor / 2) / divisor;

	if (decimals == 0) {
		out = trace_write_uint(out, digits);
	} else {
		char second = (char)('0' + digits / 10 % 10);

		*out++ = (char)('0' + digits / 100);
		*out++ = (char)(decimals == 2 ? '.' : second);
		*out++ = (char)(decimals == 2 ? second : '.');
		*out++ = (char)('0' + digits % 10);
	}
	memcpy(out, units[unit], 2);
	trace_buf_commit(buf, out + 1 + (unit < 3));
}
