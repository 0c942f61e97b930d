#include <stdio.h>

#include "base/workers.h"
#include "model.h"
#include "stream/spill/external_sort.h"
#include "stream/spill/spool.h"
#include "unit.h"

enum { EVENTS = 9000 };

/* From many extra passes to none at all. */
static const size_t budgets[] = { 1, 100 << 10, 1 << 20, 100 << 20 };

/* Few keys, spread over all 64 bits as hashes are, and fewer ties. */
static void
order_by_hash(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t ts = (uint64_t)events[i].ts;

		keys[i] = (struct trace_sort_key){ ts % 7 == 0 ? INT64_MIN
			    : ts % 7 == 1                      ? INT64_MAX
							       : (int64_t)trace_hash_mix(ts % 7, 1),
			ts % 3 * (UINT64_MAX / 2) };
	}
}

/* Events at random times. The duration tells each one's place in the input. */
static struct trace_batch *
make_batch(uint64_t *seed, int64_t *made)
{
	struct trace_builder builder = { 0 };

	for (int64_t left = 1 + model_random(seed, 1500); left > 0 && *made < EVENTS; left--)
		model_add(&builder, 'X', 1, model_random(seed, 1000), (*made)++, "a");

	struct trace_batch *batch = trace_builder_take(&builder);

	trace_builder_free(&builder);
	return batch;
}

static bool
is_before(const struct trace_event *pair)
{
	struct trace_sort_key keys[2];

	order_by_hash(pair, 2, keys);
	if (keys[0].key != keys[1].key)
		return keys[0].key < keys[1].key;
	return keys[0].tie != keys[1].tie ? keys[0].tie < keys[1].tie : pair[0].dur < pair[1].dur;
}

START_TEST(sorts_by_key_then_tie_then_arrival_and_can_be_used_again)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_external_sort *sort =
	    trace_external_sort_new(order_by_hash, budgets[_i], &diag);
	uint64_t seed = 1;

	for (unsigned threads = 1; threads <= 3; threads += 2) {
		struct trace_batch *got;
		struct trace_stage *sink = model_sink(&got);
		size_t misplaced = 0;

		trace_workers_set_threads(threads);
		for (int64_t made = 0; made < EVENTS;)
			ck_assert_int_eq(
			    trace_external_sort_add(sort, make_batch(&seed, &made)), 0);
		ck_assert_int_eq(trace_external_sort_replay(sort, sink, TRACE_UNORDERED), 0);
		ck_assert_uint_eq(got->count, EVENTS);
		for (size_t i = 0; i + 1 < got->count; i++)
			misplaced += !is_before(&got->events[i]);
		ck_assert_uint_eq(misplaced, 0);
		trace_stages_free(sink);
		trace_batch_free(got);
	}
	trace_external_sort_free(sort);
}
END_TEST

static void
order_against_ties(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	for (size_t i = 0; i < count; i++)
		keys[i] =
		    (struct trace_sort_key){ events[i].ts, UINT64_MAX - (uint64_t)events[i].ts };
}

START_TEST(a_shift_to_the_end_of_64_bits_loses_no_event)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_external_sort *sort =
	    trace_external_sort_new(order_against_ties, budgets[_i], &diag);
	struct trace_batch *got;
	struct trace_stage *sink = model_sink(&got);
	uint64_t seed = 1;
	size_t misplaced = 0;

	for (int64_t made = 0; made < EVENTS;)
		ck_assert_int_eq(trace_external_sort_add(sort, make_batch(&seed, &made)), 0);
	ck_assert_int_eq(trace_external_sort_shift(sort, &(int64_t){ INT64_MAX }), 0);
	ck_assert_int_eq(trace_external_sort_replay(sort, sink, TRACE_UNORDERED), 0);
	ck_assert_uint_eq(got->count, EVENTS);
	for (size_t i = 0; i < got->count; i++)
		misplaced += got->events[i].ts != INT64_MAX;
	ck_assert_uint_eq(misplaced, 0);
	trace_stages_free(sink);
	trace_batch_free(got);
	trace_external_sort_free(sort);
}
END_TEST

/* Each event brings 4 KB of its own, so they are more than a spool keeps in memory. */
static int
fill_spool(struct trace_spool *spool)
{
	static char name[4096];
	struct trace_builder builder = { 0 };
	int status = 0;

	memset(name, 'a', sizeof(name) - 1);
	for (int i = 0; status == 0 && i < EVENTS / 2; i++) {
		name[snprintf(name, sizeof(name), "%d", i)] = 'a';
		model_add(&builder, 'X', 1, -i, i, name);
		if (i % 500 == 499)
			status = trace_spool_add(spool, trace_builder_take(&builder));
	}
	trace_builder_free(&builder);
	return status;
}

START_TEST(a_spool_keeps_the_order_of_arrival)
{
	struct trace_spool *spool = trace_spool_new(&(struct trace_diagnostics){ 0 });
	struct trace_batch *got;
	struct trace_stage *sink = model_sink(&got);
	size_t misplaced = 0;

	ck_assert_int_eq(fill_spool(spool), 0);
	ck_assert_int_eq(trace_spool_replay(spool, sink), 0);
	ck_assert_uint_eq(got->count, EVENTS / 2);
	for (size_t i = 0; i < got->count; i++)
		misplaced += got->events[i].dur != (int64_t)i;
	ck_assert_uint_eq(misplaced, 0);
	trace_spool_free(spool);
	trace_stages_free(sink);
	trace_batch_free(got);
}
END_TEST

START_TEST(a_spool_says_when_it_cannot_spill)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_spool *spool = trace_spool_new(&diag);

	setenv("TMPDIR", "/nonexistent", 1);
	ck_assert_int_eq(fill_spool(spool), -1);
	unsetenv("TMPDIR");
	ck_assert_ptr_nonnull(strstr(diag.error, "/nonexistent: cannot use a temporary file"));
	trace_spool_free(spool);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, sorts_by_key_then_tie_then_arrival_and_can_be_used_again, budgets);
	ADD_TABLE_TEST(tests, a_shift_to_the_end_of_64_bits_loses_no_event, budgets);
	tcase_add_test(tests, a_spool_keeps_the_order_of_arrival);
	tcase_add_test(tests, a_spool_says_when_it_cannot_spill);
}
