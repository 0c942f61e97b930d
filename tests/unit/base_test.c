#include <inttypes.h>
#include <stdio.h>

#include "base/diagnostics.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/text_cache.h"
#include "base/varint.h"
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

	trace_parse_decimal(trace_str_of(microseconds[_i].text), 3, &ns);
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
	struct trace_str text = trace_str_of(quantities[_i].text);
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
		    trace_str_between(got, trace_write_microseconds(got, value)), 3, &back));
		ck_assert_int_eq(back, value);
	}
}
END_TEST

static const struct {
	void (*put)(struct trace_buf *, struct trace_str);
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

START_TEST(varints_are_the_same_without_a_loop)
{
	for (uint64_t edge = 1; edge != 0; edge <<= 1) {
		for (uint64_t value = edge - 1; value <= edge + 1; value++) {
			char looped[TRACE_VARINT_MAX_BYTES], flat[TRACE_VARINT_MAX_BYTES];
			ptrdiff_t len = trace_varint_write(looped, value) - looped;

			ck_assert_int_eq(trace_varint_write_flat(flat, value) - flat, len);
			ck_assert_mem_eq(flat, looped, len);
		}
	}
}
END_TEST

START_TEST(text_stays_text)
{
	struct trace_buf got = { 0 };

	texts[_i].put(&got, trace_str_of(texts[_i].text));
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
	    trace_glob_match(globs[_i].pattern, trace_str_of(globs[_i].text)), globs[_i].matches);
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

/* Texts of one byte repeated, and each of those with one byte changed, in every place. */
START_TEST(a_brief_hash_heeds_every_byte_and_the_length)
{
	struct trace_map seen = { 0 };
	size_t count = 1;

	trace_map_put(&seen, trace_hash_briefly(TRACE_NO_STR));
	for (size_t len = 0; len <= 70; len++) {
		char *bytes = trace_alloc_zeroed(len, 1);
		struct trace_str text = { bytes, len };

		ck_assert_ptr_nonnull(bytes);
		trace_map_put(&seen, trace_hash_briefly(text));
		for (size_t at = 0; at < len; at++) {
			bytes[at] = 'a';
			trace_map_put(&seen, trace_hash_briefly(text));
			bytes[at] = '\0';
		}
		count += 1 + len;
		free(bytes);
	}
	ck_assert_uint_eq(seen.count, count);
	ck_assert_uint_eq(trace_hash_briefly((struct trace_str){ "abcx", 3 }),
	    trace_hash_briefly((struct trace_str){ "abcy", 3 }));
	trace_map_free(&seen);
}
END_TEST

/* Gives whether it was repeated. */
static bool
echo_text(struct trace_text_cache *cache, struct trace_buf *out, uint64_t key, const char *text)
{
	if (trace_text_cache_repeat(cache, out, key))
		return true;
	trace_buf_puts(out, text);
	trace_text_cache_learn(cache, out, key);
	return false;
}

START_TEST(an_echo_repeats_only_its_own_keys_text)
{
	struct trace_text_cache cache = { 0 };
	struct trace_buf out = { 0 };
	uint64_t rival = 1 + TRACE_COUNT_OF(cache.slots);

	ck_assert(!echo_text(&cache, &out, 0, "zero "));
	ck_assert(!echo_text(&cache, &out, 1, "one "));
	ck_assert(!echo_text(&cache, &out, 2, ""));
	ck_assert(echo_text(&cache, &out, 1, "?"));
	ck_assert(echo_text(&cache, &out, 2, "?"));
	ck_assert(!echo_text(&cache, &out, rival, "rival "));
	ck_assert(!echo_text(&cache, &out, 1, "again "));
	ck_assert(!echo_text(NULL, &out, 1, "none"));
	ck_assert(trace_str_is(trace_buf_str(&out), "zero one one rival again none"));
	/* The buffer moves as it grows. */
	for (int i = 0; i < 100000; i++)
		echo_text(&cache, &out, 1, "?");
	ck_assert(trace_str_is(trace_str_after(trace_buf_str(&out), out.len - 6), "again "));
	trace_buf_free(&out);
}
END_TEST

static void
hear_message(void *heard, bool is_damage, const char *message)
{
	trace_buf_printf(heard, "%s%s ", is_damage ? "!" : "", message);
}

static void
hear_progress(void *heard, const char *verb, uint64_t done, uint64_t total)
{
	trace_buf_printf(heard, "%s:%" PRIu64 "/%" PRIu64 " ", verb, done, total);
}

START_TEST(a_held_report_delivers_all_that_it_heard_once)
{
	struct trace_buf heard = { 0 };
	struct trace_diagnostics held = { 0 };
	struct trace_diagnostics diag = {
		.tell = hear_message, .progress = hear_progress, .context = &heard
	};

	trace_diagnostics_hold(&held);
	trace_note(&held, "first");
	trace_progress(&held, "reading", 1, 9);
	trace_progress(&held, "reading", 2, 9);
	for (int i = 0; i < 7; i++) {
		trace_damage(&diag, TRACE_COUNT_INVALID_LINES, "%d", i);
		trace_damage(&held, TRACE_COUNT_INVALID_LINES, "%c", 'a' + i);
	}
	trace_note(&held, "last");
	ck_assert_int_eq(trace_diagnostics_deliver(&diag, &held), 0);
	ck_assert_int_eq(trace_diagnostics_deliver(&diag, &held), 0);
	ck_assert_str_eq(heard.bytes, "!0 !1 !2 !3 !4 !5 !6 first !a !b !c last reading:2/9 ");
	ck_assert_uint_eq(diag.counts[TRACE_COUNT_INVALID_LINES], 14);
	trace_fail(&held, "100%% full");
	ck_assert_int_eq(trace_diagnostics_deliver(&diag, &held), -1);
	ck_assert_str_eq(diag.error, "100% full");
	trace_buf_free(&heard);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, decimals_are_exact, microseconds);
	ADD_TABLE_TEST(tests, quantities_need_units, quantities);
	tcase_add_test(tests, integers_print_as_printf_does);
	tcase_add_test(tests, varints_are_the_same_without_a_loop);
	ADD_TABLE_TEST(tests, text_stays_text, texts);
	ADD_TABLE_TEST(tests, globs_know_three_signs, globs);
	tcase_add_test(tests, a_map_matches_an_array);
	tcase_add_test(tests, a_brief_hash_heeds_every_byte_and_the_length);
	tcase_add_test(tests, an_echo_repeats_only_its_own_keys_text);
	tcase_add_test(tests, a_held_report_delivers_all_that_it_heard_once);
}
