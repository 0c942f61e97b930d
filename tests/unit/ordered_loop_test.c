/* Check runs each test in a process of its own, so each has a fresh pool. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/ordered_loop.h"
#include "base/ordered_map.h"
#include "base/workers.h"
#include "unit.h"

enum { ITEMS = 300, NEVER = -1 };

static const unsigned thread_counts[] = { 1, 2, 4, TRACE_MAX_THREADS };

static pthread_t home;
static bool must_stay_home;

static void
choose_threads(int row)
{
	trace_workers_set_threads(thread_counts[row]);
	home = pthread_self();
	must_stay_home = true;
}

/* Takes an uneven time, so that later items overtake earlier ones. */
static void
dawdle(int number)
{
	for (int i = number * 7 % 5; i > 0; i--)
		sched_yield();
}

/* A loop that counts, squares each number, and notes it in its diagnostics. */
struct count {
	int items, pause_every, failing_fetch, failing_commit;
	int (*also)(struct count *count, int number); /* in each commit; may be NULL */

	struct trace_diagnostics diag;
	struct trace_ordered_map jobs;
	atomic_int fetched, committed, live_items;
	int notes;
};

struct number {
	int value, square;
	bool is_live;
};

static bool
pauses_after(const struct count *count, int number)
{
	return count->pause_every > 0 && (number + 1) % count->pause_every == 0;
}

static enum trace_fetch
fetch_number(void *context, void *item, struct trace_diagnostics *diag)
{
	struct count *count = context;
	struct number *number = item;

	ck_assert(!must_stay_home || pthread_equal(pthread_self(), home));
	count->live_items += !number->is_live;
	*number = (struct number){ count->fetched++, .is_live = true };
	ck_assert_int_lt(number->value, count->items);
	if (pauses_after(count, number->value - 1))
		ck_assert_int_eq(count->committed, number->value);
	trace_note(diag, "%d", number->value);
	if (number->value == count->failing_fetch)
		return trace_fail(diag, "fetch");
	if (number->value == count->items - 1)
		return TRACE_FETCH_LAST;
	return pauses_after(count, number->value) ? TRACE_FETCH_PAUSE : TRACE_FETCH_MORE;
}

static void
square_number(const void *context, void *item)
{
	struct number *number = item;

	ck_assert_int_ne(number->value, ((const struct count *)context)->failing_fetch);
	dawdle(number->value);
	number->square = number->value * number->value;
}

static int
commit_number(void *context, void *item)
{
	struct count *count = context;
	const struct number *number = item;

	ck_assert(!must_stay_home || pthread_equal(pthread_self(), home));
	ck_assert_int_eq(number->value, count->committed);
	ck_assert_int_eq(number->square, number->value * number->value);
	ck_assert_int_eq(count->notes, number->value + 1);
	if (number->value == count->failing_commit)
		return trace_fail(&count->diag, "commit");
	if (count->also != NULL && count->also(count, number->value) < 0)
		return trace_fail(&count->diag, "also");
	count->committed++;
	return 0;
}

static void
free_number(void *context, void *item)
{
	((struct count *)context)->live_items -= ((struct number *)item)->is_live;
}

static void
hear_note(void *context, bool is_damage, const char *message)
{
	struct count *count = context;

	ck_assert(!must_stay_home || pthread_equal(pthread_self(), home));
	ck_assert(!is_damage);
	ck_assert_int_eq(strtol(message, NULL, 10), count->notes);
	count->notes++;
}

static struct count
count_to(int items)
{
	return (struct count){ items, .failing_fetch = NEVER, .failing_commit = NEVER };
}

static int
run_count(struct count *count)
{
	static const struct trace_loop_steps steps = { sizeof(struct number), fetch_number,
		square_number, commit_number, free_number };

	count->diag = (struct trace_diagnostics){ .tell = hear_note, .context = count };

	int status = trace_ordered_loop_run(&steps, count, &count->diag);

	ck_assert_int_eq(count->live_items, 0);
	return status;
}

START_TEST(items_and_their_notes_come_in_order)
{
	static const int pauses[] = { 0, 1, 2, 17 };

	choose_threads(_i);
	for (size_t i = 0; i < TRACE_COUNT_OF(pauses); i++) {
		struct count count = count_to(ITEMS);

		count.pause_every = pauses[i];
		ck_assert_int_eq(run_count(&count), 0);
		ck_assert_int_eq(count.committed, ITEMS);
	}
}
END_TEST

START_TEST(a_failed_fetch_is_the_last_and_keeps_its_turn)
{
	choose_threads(_i);
	for (int failing = 0; failing < 40; failing++) {
		struct count count = count_to(40);

		count.failing_fetch = failing;
		ck_assert_int_eq(run_count(&count), -1);
		ck_assert_str_eq(count.diag.error, "fetch");
		ck_assert_int_eq(count.committed, failing);
		ck_assert_int_eq(count.fetched, failing + 1);
	}
}
END_TEST

START_TEST(nothing_is_heard_of_items_after_a_failed_commit)
{
	choose_threads(_i);
	for (int failing = 0; failing < 40; failing++) {
		struct count count = count_to(40);

		count.failing_commit = failing;
		count.failing_fetch = failing + 2;
		ck_assert_int_eq(run_count(&count), -1);
		ck_assert_str_eq(count.diag.error, "commit");
		ck_assert_int_eq(count.committed, failing);
		ck_assert_int_eq(count.notes, failing + 1);
	}
}
END_TEST

/* That fetch might block, and keep the failure waiting. */
START_TEST(no_fetch_follows_a_pause_that_fails)
{
	struct count count = count_to(ITEMS);

	choose_threads(_i);
	count.pause_every = 10;
	count.failing_commit = 29;
	ck_assert_int_eq(run_count(&count), -1);
	ck_assert_int_eq(count.fetched, 30);
}
END_TEST

enum { OUTER_ITEMS = 30, FAILING_OUTER_ITEM = 20 };

static int
count_within(struct count *outer, int number)
{
	struct count inner = count_to(number % 7 + 1);

	if (outer->items == OUTER_ITEMS) {
		inner.also = count_within;
		inner.failing_commit = number == FAILING_OUTER_ITEM ? 3 : NEVER;
	}

	int status = run_count(&inner);

	ck_assert_int_eq(inner.committed, status == 0 ? inner.items : 3);
	return status;
}

START_TEST(loops_nest_three_deep)
{
	struct count count = count_to(OUTER_ITEMS);

	choose_threads(_i);
	count.also = count_within;
	ck_assert_int_eq(run_count(&count), -1);
	ck_assert_int_eq(count.committed, FAILING_OUTER_ITEM);
}
END_TEST

static int submitted, worked, collected;
static size_t job_bytes;

static void
work_in_order(void *context, void *item)
{
	const struct number *number = item;

	(void)context;
	ck_assert_int_eq(number->value, worked);
	dawdle(number->value);
	worked++;
}

static void
work_in_any_order(void *context, void *item)
{
	(void)context;
	dawdle(((const struct number *)item)->value);
}

static int
collect_number(void *context, void *item)
{
	(void)context;
	ck_assert_int_eq(((const struct number *)item)->value, collected);
	collected++;
	return 0;
}

/* Some commits submit more than may be in flight. Every fourth job is too small to share. */
static int
submit_jobs(struct count *count, int number)
{
	for (int i = number % 50 == 0 ? 60 : number % 3; i > 0; i--) {
		struct number *item = trace_ordered_map_item(&count->jobs);

		item->value = submitted++;
		ck_assert_int_eq(
		    trace_ordered_map_push(&count->jobs, item, i % 4 == 0 ? 0 : job_bytes), 0);
		ck_assert(count->jobs.count == 1 || count->jobs.bytes < 64 << 20);
	}
	return 0;
}

START_TEST(a_map_keeps_the_order_and_lets_few_large_items_wait)
{
	choose_threads(_i);
	for (int kind = 0; kind < 4; kind++) {
		bool is_serial = kind % 2 == 0;
		struct trace_map_steps steps = { sizeof(struct number),
			is_serial ? work_in_order : work_in_any_order, collect_number,
			.is_serial = is_serial, .min_bytes = 1 };
		struct count count = count_to(ITEMS);

		submitted = worked = collected = 0;
		job_bytes = kind < 2 ? 1 : 30 << 20;
		count.also = submit_jobs;
		count.jobs.steps = &steps;
		ck_assert_int_eq(run_count(&count), 0);
		ck_assert_int_eq(trace_ordered_map_drain(&count.jobs), 0);
		ck_assert_int_eq(collected, submitted);
		ck_assert_int_eq(worked, is_serial ? submitted : 0);
		trace_ordered_map_free(&count.jobs);
	}
}
END_TEST

static void
count_in_job(void *context, void *item)
{
	struct count count = count_to(ITEMS);

	(void)context;
	ck_assert_int_eq(run_count(&count), 0);
	((struct number *)item)->value = count.committed;
}

static int
add_number(void *sum, void *item)
{
	*(int *)sum += ((const struct number *)item)->value;
	return 0;
}

START_TEST(jobs_run_loops_side_by_side)
{
	static const struct trace_map_steps steps = { sizeof(struct number), count_in_job,
		.collect = add_number };
	int sum = 0;
	struct trace_ordered_map map = { &steps, .context = &sum };

	choose_threads(_i);
	must_stay_home = false;
	for (int i = 0; i < 6; i++)
		trace_ordered_map_submit(&map, trace_ordered_map_item(&map), 0);
	ck_assert_int_eq(trace_ordered_map_drain(&map), 0);
	ck_assert_int_eq(sum, 6 * ITEMS);
	trace_ordered_map_free(&map);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, items_and_their_notes_come_in_order, thread_counts);
	ADD_TABLE_TEST(tests, a_failed_fetch_is_the_last_and_keeps_its_turn, thread_counts);
	ADD_TABLE_TEST(tests, nothing_is_heard_of_items_after_a_failed_commit, thread_counts);
	ADD_TABLE_TEST(tests, no_fetch_follows_a_pause_that_fails, thread_counts);
	ADD_TABLE_TEST(tests, loops_nest_three_deep, thread_counts);
	ADD_TABLE_TEST(tests, a_map_keeps_the_order_and_lets_few_large_items_wait, thread_counts);
	ADD_TABLE_TEST(tests, jobs_run_loops_side_by_side, thread_counts);
}
