#include "base/spill_file.h"
#include "base/spill_map.h"
#include "model.h"
#include "unit.h"

START_TEST(a_file_gives_back_what_was_written)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_spill_file file = { 0 };
	char text[8] = "";

	ck_assert_int_eq(trace_spill_append(&file, "abcd", 4, &diag), 0);
	ck_assert_int_eq(trace_spill_write(&file, "X", 1, 1, &diag), 0);
	ck_assert_int_eq(trace_spill_append(&file, "ef", 2, &diag), 0);
	ck_assert_int_eq(trace_spill_read(&file, text, 5, 1, &diag), 0);
	ck_assert_str_eq(text, "Xcdef");
	ck_assert_int_eq(trace_spill_read(&file, text, 6, 1, &diag), -1);
	ck_assert_ptr_nonnull(strstr(diag.error, "cannot use a temporary file"));
	trace_spill_close(&file);
	ck_assert_uint_eq(file.len, 0);
}
END_TEST

/* From a table of one record to one that never spills. */
static const size_t budgets[] = { 0, 1 << 10, 64 << 10, 64 << 20 };

START_TEST(a_map_agrees_with_an_array)
{
	enum { KEYS = 6000 };
	static uint32_t expected[KEYS]; /* 0 for a key that was never put */
	struct trace_diagnostics diag = { 0 };
	struct trace_spill_map *map = trace_spill_map_new(sizeof(uint32_t), budgets[_i], &diag);
	uint64_t seed = 1;

	memset(expected, 0, sizeof(expected));
	for (uint32_t step = 1; step <= (budgets[_i] > 0 ? 20000 : 1000); step++) {
		uint64_t put = step < 3 ? step - 1 : (uint64_t)model_random(&seed, KEYS);
		uint64_t asked = step % 2 == 0 ? (uint64_t)model_random(&seed, KEYS) : step % 3;
		uint32_t value = 0;

		expected[put] = step;
		if (trace_spill_map_put(map, put, &step) < 0 ||
		    trace_spill_map_get(map, asked, &value) != (expected[asked] != 0) ||
		    value != expected[asked])
			ck_abort_msg("step %u: got %u for %u", step, value, expected[asked]);
	}
	trace_spill_map_free(map);
}
END_TEST

START_TEST(a_map_says_when_it_cannot_spill)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_spill_map *map = trace_spill_map_new(1, 0, &diag);

	setenv("TMPDIR", "/nonexistent", 1);
	ck_assert_int_eq(trace_spill_map_put(map, 7, "x"), -1);
	unsetenv("TMPDIR");
	ck_assert_ptr_nonnull(strstr(diag.error, "/nonexistent: cannot use a temporary file"));
	trace_spill_map_free(map);
}
END_TEST

void
add_tests(TCase *tests)
{
	tcase_add_test(tests, a_file_gives_back_what_was_written);
	ADD_TABLE_TEST(tests, a_map_agrees_with_an_array, budgets);
	tcase_add_test(tests, a_map_says_when_it_cannot_spill);
}
