#include "base/radix.h"
#include "model.h"
#include "unit.h"

enum { MAX_ITEMS = 3000, MAX_TEXT_BYTES = 40 };

/* On both sides of where the method, and then the width of a digit, changes. */
static const size_t counts[] = { 0, 1, 2, 48, 49, 511, 512, MAX_ITEMS };

static struct trace_ranked items[MAX_ITEMS];

START_TEST(numbers_fall_and_ties_keep_their_order)
{
	static const int64_t centres[] = { INT64_MIN, -4, 1 << 20, INT64_MAX - 7 };
	static int64_t numbers[MAX_ITEMS];
	uint64_t seed = 1;

	for (size_t i = 0; i < counts[_i]; i++) {
		numbers[i] = centres[model_random(&seed, 4)] + model_random(&seed, 8);
		items[i] = (struct trace_ranked){ trace_rank_falling(numbers[i]), .index = i };
	}
	trace_radix_sort(items, counts[_i]);
	for (size_t i = 1; i < counts[_i]; i++) {
		size_t a = items[i - 1].index, b = items[i].index;

		ck_assert(numbers[a] > numbers[b] || (numbers[a] == numbers[b] && a < b));
	}
}
END_TEST

static struct trace_str
text_of(const void *texts, const struct trace_ranked *item)
{
	return ((const struct trace_str *)texts)[item->index];
}

/* By bytes, with memcmp()'s result; a prefix comes first. */
static int
compare_texts(struct trace_str a, struct trace_str b)
{
	size_t shared = a.len < b.len ? a.len : b.len;
	int order = shared > 0 ? memcmp(a.bytes, b.bytes, shared) : 0;

	return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

/* Mostly NULs, so that the texts share long starts, and some differ in their length alone. */
START_TEST(texts_sort_by_their_bytes)
{
	static char bytes[MAX_ITEMS][MAX_TEXT_BYTES];
	static struct trace_str texts[MAX_ITEMS];
	uint64_t seed = 2;

	for (size_t i = 0; i < counts[_i]; i++) {
		memset(bytes[i], 0, MAX_TEXT_BYTES);
		bytes[i][model_random(&seed, MAX_TEXT_BYTES)] = "\0a\xff"[model_random(&seed, 3)];
		texts[i] =
		    (struct trace_str){ bytes[i], (size_t)model_random(&seed, MAX_TEXT_BYTES) };
		items[i].index = i;
	}
	trace_radix_sort_texts(items, counts[_i], text_of, texts);
	for (size_t i = 1; i < counts[_i]; i++) {
		size_t a = items[i - 1].index, b = items[i].index;
		int order = compare_texts(texts[a], texts[b]);

		ck_assert(order < 0 || (order == 0 && a < b));
		ck_assert((items[i - 1].rank == items[i].rank) == (order == 0));
	}
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, numbers_fall_and_ties_keep_their_order, counts);
	ADD_TABLE_TEST(tests, texts_sort_by_their_bytes, counts);
}
