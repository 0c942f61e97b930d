#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "model.h"
#include "unit.h"

#define BAD TRACE_NONE

static const struct {
	const char *text;
	int64_t ns;
} microseconds[] = {
	{ "0", 0 },
	{ "12", 12000 },
	{ "-90.25", -90250 },
	{ "1788800123456789.001", 1788800123456789001 },
	{ "0.0004", 0 },
	{ "0.0005", 1 },
	{ "-0.0005", -1 },
	{ "1.9995", 2000 },
	{ "1e3", 1000000 },
	{ "1.5E-2", 15 },
	{ "5e-4", 1 },
	{ "5e-5", 0 },
	{ "0e999999999999", 0 },
	{ "9223372036854775.807", INT64_MAX },
	{ "9223372036854775.808", BAD },
	{ "1e99", BAD },
	{ "", BAD },
	{ "-", BAD },
	{ ".", BAD },
	{ "1e", BAD },
	{ "1,5", BAD },
	{ "0x10", BAD },
};

START_TEST(decimals_are_exact)
{
	int64_t ns = BAD;

	trace_parse_decimal(trace_span_of(microseconds[_i].text), 3, &ns);
	ck_assert_msg(ns == microseconds[_i].ns, "%s: got %" PRId64, microseconds[_i].text, ns);
}
END_TEST

static const struct {
	const char *text;
	int64_t ns, bytes;
} quantities[] = {
	{ "250ms", 250000000, BAD },
	{ "1.5s", 1500000000, BAD },
	{ "2m", 120000000000, BAD },
	{ "-3us", -3000, BAD },
	{ "0", 0, 0 },
	{ "5", BAD, BAD },
	{ "512M", BAD, 512 << 20 },
	{ "1.5K", BAD, 1536 },
	{ "2GiB", BAD, 2LL << 30 },
	{ "100B", BAD, 100 },
	{ "1e30s", BAD, BAD },
};

START_TEST(quantities_need_units)
{
	struct trace_span text = trace_span_of(quantities[_i].text);
	int64_t value;

	ck_assert_int_eq(trace_parse_duration(text, &value) ? value : BAD, quantities[_i].ns);
	ck_assert_int_eq(trace_parse_size(text, &value) ? value : BAD, quantities[_i].bytes);
}
END_TEST

START_TEST(integers_print_as_printf_does)
{
	uint64_t seed = 0;

	for (int i = 0; i < 20000; i++) {
		int64_t value = (model_random(&seed, INT64_MAX) >> i % 64) * (i % 3 - 1), back;
		char want[32], got[TRACE_NUMBER_MAX_BYTES + 1];

		(void)snprintf(want, sizeof(want), "%" PRId64, value);
		*trace_write_int(got, value) = '\0';
		ck_assert_str_eq(got, want);
		ck_assert(trace_parse_decimal(
		    trace_span_between(got, trace_write_microseconds(got, value)), 3, &back));
		ck_assert_int_eq(back, value);
	}
}
END_TEST

static const struct {
	void (*put)(struct trace_buf *, struct trace_span);
	const char *text, *want;
} texts[] = {
	{ trace_buf_put_escaped, "a\tb\n\\ \"\x1b[2J\xc2\x9b\xc3\xa9",
	    "a\\tb\\n\\\\ \"\\x1b[2J\\xc2\\x9b\xc3\xa9" },
	{ trace_buf_put_json_string, "more than sixteen bytes \"\x01\x7f",
	    "\"more than sixteen bytes \\\"\\u0001\\u007f\"" },
	{ trace_buf_put_csv_text, "=1+1", "'=1+1" },
	{ trace_buf_put_csv_text, " @a,\"b\"", "\"' @a,\"\"b\"\"\"" },
	{ trace_buf_put_csv_text, "-5", "-5" },
	{ trace_buf_put_utf8, "caf\xe9 \xf0\x9f\x9a\x80", "caf\xc3\xa9 \xf0\x9f\x9a\x80" },
	{ trace_buf_put_utf8, "\xed\xb0\x80\xc0\xaf", "\xef\xbf\xbd\xc3\x80\xc2\xaf" },
};

START_TEST(text_stays_text)
{
	struct trace_buf got = { 0 };

	texts[_i].put(&got, trace_span_of(texts[_i].text));
	trace_buf_putc(&got, '\0');
	ck_assert_str_eq(got.bytes, texts[_i].want);
	trace_buf_free(&got);
}
END_TEST

static const struct {
	const char *pattern, *text;
	bool matches;
} globs[] = {
	{ "a*c", "abcbc", true },
	{ "a*c", "abcb", false },
	{ "*bc*", "abxbbcd", true },
	{ "*?c", "abbc", true },
	{ "*\\?", "ab?", true },
	{ "a*", "abc", true },
	{ "caf?", "caf\xc3\xa9", true },
	{ "v[0]", "v[0]", true },
	{ "v[0]", "v0", false },
	{ "a\\*", "a*", true },
	{ "a\\*", "ab", false },
	{ "*", "", true },
	{ "?", "", false },
};

START_TEST(globs_know_three_signs)
{
	ck_assert_int_eq(
	    trace_glob_match(globs[_i].pattern, trace_span_of(globs[_i].text)), globs[_i].matches);
}
END_TEST

START_TEST(a_map_matches_an_array)
{
	struct trace_map map = { 0 };
	uint64_t values[500] = { 0 }, seed = 0;

	/* Keys that share their low bits make long runs for removal to mend. */
	for (uint64_t step = 1; step < 20000; step++) {
		uint64_t index = (uint64_t)model_random(&seed, 500),
			 key = (index + 1) << 32 | index % 7;
		const struct trace_map_slot *slot = trace_map_find(&map, key);

		ck_assert_uint_eq(slot != NULL ? slot->number : 0, values[index]);
		values[index] = step % 3 != 0 ? step : 0;
		if (values[index] != 0)
			trace_map_put(&map, key)->number = step;
		else
			trace_map_remove(&map, key);
	}
	trace_map_free(&map);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, decimals_are_exact, microseconds);
	ADD_TABLE_TEST(tests, quantities_need_units, quantities);
	tcase_add_test(tests, integers_print_as_printf_does);
	ADD_TABLE_TEST(tests, text_stays_text, texts);
	ADD_TABLE_TEST(tests, globs_know_three_signs, globs);
	tcase_add_test(tests, a_map_matches_an_array);
}
