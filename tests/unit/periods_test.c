#include "analysis/select/periods.h"
#include "unit.h"

enum { SPAN = 200000 };

static const int longest[] = { 2, 9, 100000 };

/* Enough periods to fill several pages; the rare long ones swallow pages that are on disk. */
START_TEST(agrees_with_a_bitmap)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_periods *periods = trace_periods_new(&diag);
	bool *covered = trace_alloc_zeroed(SPAN + 20, sizeof(*covered)); /* from t to t + 1 */
	unsigned seed = 1;
	int wrong = 0;

	for (int end = 10; end < SPAN; end += rand_r(&seed) % 12) {
		int limit = rand_r(&seed) % 9000 == 0 ? longest[_i] : 3;
		int start = end - 1 - rand_r(&seed) % TRACE_MIN(limit, end - 1);

		wrong += trace_periods_add(periods, (struct trace_period){ start, end }) != 0;
		memset(covered + start, true, (size_t)(end - start));
	}
	for (int i = 0; i < 20000; i++) {
		int start = 1 + rand_r(&seed) % SPAN, len = rand_r(&seed) % 4;
		bool meets = len == 0 ? covered[start - 1] || covered[start]
				      : memchr(covered + start, true, (size_t)len) != NULL;

		wrong += trace_periods_meet(periods, (struct trace_period){ start, start + len }) !=
		    meets;
	}
	ck_assert_int_eq(wrong, 0);
	trace_periods_free(periods);
	free(covered);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, agrees_with_a_bitmap, longest);
}
