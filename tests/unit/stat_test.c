/* Statistics against plain, slow ways to the same figures, on random input. */
#include <math.h>
#include <stdio.h>

#include "analysis/naming/simplify.h"
#include "analysis/stat/aggregator.h"
#include "analysis/stat/busy.h"
#include "model/ancestry.h"
#include "model/builder.h"
#include "unit.h"

static uint64_t random_state;

static int64_t
random_below(int64_t limit)
{
	return (int64_t)(trace_hash_mix(++random_state, 7) % (uint64_t)limit);
}

static int
compare_values(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	    (*(const int64_t *)a < *(const int64_t *)b);
}

static const size_t sizes[] = { 1, 2, 3, 31, 32, 33, 34, 64, 65, 100, 1000, 20000 };

/* Of every magnitude up to a random one, and all of one sign. */
static int64_t *
random_values(size_t count)
{
	int64_t *values = trace_alloc_zeroed(count, sizeof(*values));
	int64_t bits = 1 + random_below(62), sign = random_below(4) == 0 ? -1 : 1;

	for (size_t i = 0; i < count; i++)
		values[i] = sign * random_below(2LL << random_below(bits));
	return values;
}

START_TEST(percentiles_are_near_the_exact_ones)
{
	size_t count = sizes[_i];
	struct trace_bins bins = { 0 };

	for (int round = 0; round < 20; round++) {
		struct trace_distribution set = { 0 };
		int64_t *values = random_values(count);

		for (size_t i = 0; i < count; i++)
			trace_distribution_add(&set, values[i], 1);
		trace_distribution_bins(&set, &bins);
		qsort(values, count, sizeof(*values), compare_values);
		for (int percent = 0; percent <= 100; percent++) {
			size_t below = (count - 1) * percent / 100,
			       above = TRACE_MIN(below + 1, count - 1);
			long double exact = values[below] +
			    (long double)(values[above] - values[below]) *
				((count - 1) * percent % 100) / 100;
			long double error = fabsl(trace_bins_percentile(&bins, percent) - exact);

			ck_assert_msg(error <= 0.5 + (count > 32 ? fabsl(exact) * 0.004 : 0),
			    "p%d of %zu: %Lg from %Lg", percent, count, error, exact);
		}
		trace_distribution_free(&set);
		free(values);
	}
	free(bins.items);
}
END_TEST

START_TEST(merged_parts_equal_the_whole)
{
	enum { PARTS = 3 };
	struct trace_distribution whole = { 0 }, merged = { 0 }, parts[PARTS] = { 0 };
	struct trace_bins bins = { 0 }, expected = { 0 };
	int64_t *values = random_values(sizes[_i]);

	for (size_t i = 0; i < sizes[_i]; i++) {
		trace_distribution_add(&whole, values[i], 1);
		trace_distribution_add(&parts[random_below(1 + random_below(PARTS))], values[i], 1);
	}
	for (size_t part = 0; part < PARTS; part++) {
		trace_distribution_bins(&parts[part], &bins);
		for (size_t i = 0; i < bins.count; i++)
			trace_distribution_add(&merged, bins.items[i].value, bins.items[i].count);
		if (bins.count > 0) {
			merged.min = TRACE_MIN(merged.min, bins.min);
			merged.max = TRACE_MAX(merged.max, bins.max);
		}
		trace_distribution_free(&parts[part]);
	}
	trace_distribution_bins(&whole, &expected);
	trace_distribution_bins(&merged, &bins);
	ck_assert_uint_eq(bins.count, expected.count);
	ck_assert_mem_eq(bins.items, expected.items, bins.count * sizeof(*bins.items));
	trace_distribution_free(&whole);
	trace_distribution_free(&merged);
	free(bins.items);
	free(expected.items);
	free(values);
}
END_TEST

enum { KEYS = 5, MAX_LEVELS = 12 };

static const char *const key_names[KEYS] = { "0", "1", "2", "3", "4" };

static const struct trace_label *
label_of(struct trace_builder *builder, int64_t name, int64_t cat)
{
	return trace_builder_label(builder,
	    &(struct trace_label_spec){
		.name = trace_str_of(key_names[name]), .cat = trace_str_of(key_names[cat]) });
}

static const struct forest {
	const char *by;
	int64_t kept_percent, slices, levels;
} forests[] = {
	{ "name", 100, 30000, MAX_LEVELS }, { "name", 60, 30000, MAX_LEVELS },
	{ "cat", 100, 30000, MAX_LEVELS }, { "cat", 30, 60000, MAX_LEVELS },
	{ "cat", 100, 600000, 2 }, /* the children of one root fill the temporary file */
};

/* Makes slices children first, and sums the outermost ones from the top down. */
struct grower {
	const struct forest *forest;
	struct trace_builder builder;
	struct trace_stage *sink;
	int64_t now, slices, ids[MAX_LEVELS], names[MAX_LEVELS], cats[MAX_LEVELS];
	int64_t open[KEYS], outermost[KEYS], total[KEYS];
};

static void
emit(struct grower *grower, int depth, int64_t start)
{
	struct trace_builder *builder = &grower->builder;
	const struct trace_stack *stack = NULL;
	const struct trace_ancestry *ancestry = NULL;

	for (int i = 0; i <= depth; i++) {
		stack = trace_builder_stack(
		    builder, stack, label_of(builder, grower->names[i], grower->cats[i]));
		ancestry = trace_ancestry_new(builder->batch->arena, ancestry, grower->ids[i]);
	}

	struct trace_event *slice = trace_builder_event(builder, TRACE_TYPE_SLICE, start);

	slice->dur = slice->self = grower->now - start;
	slice->depth = depth;
	slice->stack = stack;
	slice->ancestry = ancestry;
	slice->label = stack->label;
	if (builder->batch->count == TRACE_BATCH_EVENTS)
		ck_assert_int_eq(trace_stage_push(grower->sink, trace_builder_take(builder)), 0);
}

static void
grow(struct grower *grower, int depth)
{
	const struct forest *forest = grower->forest;
	int64_t start = grower->now += random_below(2);

	grower->names[depth] = random_below(KEYS);
	grower->cats[depth] = random_below(KEYS);
	grower->ids[depth] = ++grower->slices;

	int64_t key = strcmp(forest->by, "name") == 0 ? grower->names[depth] : grower->cats[depth];
	bool is_kept = random_below(100) < forest->kept_percent;

	grower->open[key] += is_kept;
	while (depth + 1 < forest->levels && grower->slices < forest->slices &&
	    (depth == 0 || random_below(5) < 3))
		grow(grower, depth + 1);
	grower->now += random_below(2);
	grower->open[key] -= is_kept;
	if (is_kept && grower->open[key] == 0) {
		grower->outermost[key]++;
		grower->total[key] += grower->now - start;
	}
	if (is_kept)
		emit(grower, depth, start);
}

START_TEST(outermost_is_exact)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_stats *stats =
	    trace_stats_new(&(struct trace_stats_opts){ .keys.by = forests[_i].by }, &diag);
	struct grower grower = { .forest = &forests[_i], .sink = trace_aggregator_new(stats) };

	grower.sink->diag = &diag;
	grow(&grower, 0);
	ck_assert_int_eq(trace_stage_push(grower.sink, trace_builder_take(&grower.builder)), 0);
	ck_assert_int_eq(trace_stages_finish(grower.sink), 0);
	ck_assert_int_eq(trace_stats_sort(stats, forests[_i].by, &diag), 0);
	ck_assert_uint_eq(stats->keys.rows.count, KEYS);
	for (size_t key = 0; key < KEYS; key++) {
		ck_assert_int_eq(trace_stats_row(stats, key)->outer.count, grower.outermost[key]);
		ck_assert_int_eq(trace_stats_row(stats, key)->outer.total, grower.total[key]);
	}
	trace_stages_free(grower.sink);
	trace_builder_free(&grower.builder);
	trace_stats_free(stats);
}
END_TEST

enum { MOMENTS = 2000, LONGEST = 30 };

/* Checks a row against how many slices of each key ran in each nanosecond. Key 0 covers. */
static void
check_busy_row(const struct trace_busy_row *row, int running[KEYS][MOMENTS + LONGEST], int64_t key,
    int64_t from, int64_t until)
{
	int64_t time = 0, overlap = 0, slice_time = 0;

	for (int64_t moment = from; moment < TRACE_MIN(until, MOMENTS + LONGEST); moment++) {
		time += running[key][moment] > 0;
		overlap += running[key][moment] > 0 && running[0][moment] > (key == 0 ? 1 : 0);
		slice_time += running[key][moment];
	}
	ck_assert_int_eq(row->busy, time);
	ck_assert_int_eq(row->overlap, overlap);
	ck_assert_int_eq((int64_t)row->slice_time, slice_time);
}

START_TEST(busy_time_and_overlap_are_exact)
{
	static const int64_t intervals[] = { 0, 1, 7, 100 };
	int64_t interval = intervals[_i % 4];
	int running[KEYS][MOMENTS + LONGEST] = { 0 };
	struct trace_diagnostics diag = { 0 };
	struct trace_builder builder = { 0 };
	struct trace_busy *busy = trace_busy_new(
	    &(struct trace_stats_opts){ .interval_ns = interval }, "0", false, &diag);
	struct trace_stage *sink = trace_busy_sink(busy);

	random_state = (uint64_t)_i << 32;
	for (int64_t now = 0; now < MOMENTS; now += random_below(2 + _i)) {
		struct trace_event *slice = trace_builder_event(&builder, TRACE_TYPE_SLICE, now);
		int64_t key = random_below(KEYS);

		slice->dur = random_below(LONGEST);
		slice->label = label_of(&builder, key, 0);
		slice->stack = trace_builder_stack(&builder, NULL, slice->label);
		slice->ancestry = trace_ancestry_new(builder.batch->arena, NULL, now + 1);
		for (int64_t moment = now; moment < now + slice->dur; moment++)
			running[key][moment]++;
	}
	ck_assert_int_eq(trace_stage_push(sink, trace_builder_take(&builder)), 0);
	ck_assert_int_eq(trace_stages_finish(sink), 0);
	ck_assert_uint_ge(
	    busy->keys.rows.count, KEYS * (size_t)(interval > 0 ? 1900 / interval : 1));
	for (size_t i = 0; i < busy->keys.rows.count; i++) {
		const struct trace_busy_row *row = trace_keys_visit(&busy->keys, i);
		int64_t key = trace_key_cell(&row->key, interval > 0).text.bytes[0] - '0';
		int64_t from = interval > 0 ? trace_series_offset(&row->key) : 0;

		check_busy_row(row, running, key, from, interval > 0 ? from + interval : INT64_MAX);
	}
	trace_stages_free(sink);
	trace_builder_free(&builder);
	trace_busy_free(busy);
}
END_TEST

static const struct {
	const char *name, *simple;
} names[] = {
	{ "std::map<int, std::pair<a, b>>::insert<c &>", "std::map<$>::insert<$>" },
	{ "_ZNSt6vectorIiSaIiEE9push_backEOi", "std::vector<$>::push_back" },
	{ "(_ZNSt6vectorIiSaIiEE9push_backEOi, main, _Z1fv)",
	    "(std::vector<$>::push_back, main, f)" },
	{ "_Z1fv@plt", "f@plt" },
	{ "std::_Rb_tree<_RAIter>::_Zone", "std::_Rb_tree<$>::_Zone" },
	{ "std::basic_ostream<char>::operator<<", "std::basic_ostream<$>::operator<<" },
	{ "std::operator<<<char>", "std::operator<<<$>" },
	{ "std::operator<< <char>", "std::operator<<<$>" },
	{ "std::operator<<int>", "std::operator<<$>" },
	{ "a<b>::operator()<c>", "a<$>::operator()<$>" },
	{ "a<b>::operator->", "a<$>::operator->" },
	{ "a<&b::operator>, (1 > 2), auto () -> c>::d", "a<$>::d" },
	{ "<built-in method add of Tensor object at 0x7f3a5c1f8700>",
	    "<built-in method add of Tensor object at 0x$>" },
	{ "mask 0xff if a < b", "mask 0xff if a < b" },
	{ "ProfilerStep#12", "ProfilerStep#$" },
	{ "Optimizer.step#Adam.step #1a", "Optimizer.step#Adam.step #1a" },
	{ "void k<4, a<b>>(int, void (*)(char))", "void k<$>" },
	{ "a::f(int) const &::{lambda(char)#2}::operator()(char) const",
	    "a::f::{lambda#$}::operator()" },
	{ "(anonymous namespace)::f()", "(anonymous namespace)::f" },
	{ "main.(*T).Run", "main.(*T).Run" },
	{ "Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD (Pageable -> Device)" },
	{ "nn/module.py(1501): forward", "nn/module.py(1501): forward" },
	{ "enumerate(DataLoader)#Iter.__next__", "enumerate(DataLoader)#Iter.__next__" },
	{ "<module> (lib/w.py:120)", "<module> (lib/w.py)" },
	{ "never(closed(a)", "never(closed(a)" },
	{ "never<closed<a>", "never<closed<a>" },
};

START_TEST(simplifies_names)
{
	struct trace_buf simple = { 0 };

	trace_simplify(&simple, trace_str_of(names[_i].name));
	trace_buf_putc(&simple, '\0');
	ck_assert_str_eq(simple.bytes, names[_i].simple);
	trace_buf_free(&simple);
}
END_TEST

/* Eighths lie exactly between two roundings, and thousandths only seem to. */
START_TEST(shares_round_as_printf_does)
{
	static const double steps[] = { 0.125, 0.001, 1e12 + 0.125 };
	struct trace_buf ours = { 0 };
	char theirs[80];

	for (int i = -1200; i < 1200; i++) {
		struct trace_cell share = { TRACE_CELL_PERCENT, .percent = i * steps[_i] };

		ours.len = 0;
		trace_cell_put_number(&ours, &share);
		trace_cell_put_readable(&ours, &share);
		trace_buf_putc(&ours, '\0');
		(void)snprintf(theirs, sizeof(theirs), "%.2f%.1f%%", share.percent, share.percent);
		ck_assert_str_eq(ours.bytes, theirs);
	}
	trace_buf_free(&ours);
}
END_TEST

static const struct {
	int64_t ns;
	const char *text;
} durations[] = { { 0, "0ns" }, { 999, "999ns" }, { 1000, "1.00us" }, { -1005, "-1.01us" },
	{ 9994, "9.99us" }, { 9995, "10.0us" }, { 99950, "100us" }, { 999500, "1.00ms" },
	{ 12340000000, "12.3s" }, { INT64_MIN, "-9223372037s" } };

START_TEST(durations_have_three_digits)
{
	struct trace_buf text = { 0 };

	trace_buf_put_duration(&text, durations[_i].ns);
	trace_buf_putc(&text, '\0');
	ck_assert_str_eq(text.bytes, durations[_i].text);
	trace_buf_free(&text);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, percentiles_are_near_the_exact_ones, sizes);
	ADD_TABLE_TEST(tests, merged_parts_equal_the_whole, sizes);
	ADD_TABLE_TEST(tests, outermost_is_exact, forests);
	tcase_add_loop_test(tests, busy_time_and_overlap_are_exact, 0, 20);
	ADD_TABLE_TEST(tests, simplifies_names, names);
	tcase_add_loop_test(tests, shares_round_as_printf_does, 0, 3);
	ADD_TABLE_TEST(tests, durations_have_three_digits, durations);
}
