/* Check runs each test in a process of its own, so each has a fresh pool. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/relay.h"
#include "base/workers.h"
#include "unit.h"

enum { ITEMS = 300, NEVER = -1 };

static const struct {
	unsigned threads;
	bool roams;
} ways[] = { { 1, false }, { 4, false }, { 1, true }, { 2, true }, { TRACE_MAX_THREADS, true } };

static pthread_t home;
static bool must_stay_home;

static void
choose_way(int way)
{
	trace_workers_set_threads(ways[way].threads);
	if (ways[way].roams)
		trace_relays_roam();
	home = pthread_self();
	must_stay_home = !ways[way].roams;
}

/* Takes an uneven time, so that later items overtake earlier ones. */
static void
dawdle(int number)
{
	for (int i = number * 7 % 5; i > 0; i--)
		sched_yield();
}

/* A relay that counts, squares each number, and notes it in its report. */
struct count {
	int items, pause_every, failing_fetch, failing_commit;
	int (*also)(struct count *count, int number); /* in each commit; may be NULL */

	struct trace_diagnostics diag;
	struct trace_queue jobs;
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
	static const struct trace_relay relay = { sizeof(struct number), fetch_number,
		square_number, commit_number, free_number };

	count->diag = (struct trace_diagnostics){ .tell = hear_note, .context = count };

	int status = trace_relay_run(&relay, count, &count->diag);

	ck_assert_int_eq(count->live_items, 0);
	return status;
}

START_TEST(items_and_their_notes_come_in_order)
{
	static const int pauses[] = { 0, 1, 2, 17 };

	choose_way(_i);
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
	choose_way(_i);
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
	choose_way(_i);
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

	choose_way(_i);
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

START_TEST(relays_nest_three_deep)
{
	struct count count = count_to(OUTER_ITEMS);

	choose_way(_i);
	count.also = count_within;
	ck_assert_int_eq(run_count(&count), -1);
	ck_assert_int_eq(count.committed, FAILING_OUTER_ITEM);
}
END_TEST

struct numbered_job {
	struct trace_job job;
	int number;
	bool has_run;
};

static int submitted, finished, taken;

static void
run_job(struct trace_job *job)
{
	struct numbered_job *numbered = (struct numbered_job *)job;

	dawdle(numbered->number);
	numbered->has_run = true;
}

static void
finish_job(struct trace_job *job)
{
	const struct numbered_job *numbered = (struct numbered_job *)job;

	ck_assert(numbered->has_run);
	ck_assert_int_eq(numbered->number, finished);
	dawdle(numbered->number + 1);
	finished++;
}

static void
take_job(struct trace_queue *jobs)
{
	struct numbered_job *numbered = (struct numbered_job *)trace_queue_take(jobs);

	ck_assert_int_eq(numbered->number, taken);
	taken++;
	free(numbered);
}

/* Some commits submit more than a thread may keep. */
static int
submit_jobs(struct count *count, int number)
{
	for (int i = number % 50 == 0 ? 60 : number % 3; i > 0; i--) {
		struct numbered_job *numbered = TRACE_NEW(struct numbered_job);

		*numbered = (struct numbered_job){ { .run = run_job, .finish = finish_job },
			submitted++, false };
		(i % 4 == 0 ? trace_queue_run_here : trace_queue_submit)(
		    &count->jobs, &numbered->job);
		while (trace_queue_is_due(&count->jobs))
			take_job(&count->jobs);
		if (count->jobs.job_bytes == SIZE_MAX)
			ck_assert_uint_le(count->jobs.count, trace_workers_threads() + 2);
	}
	return 0;
}

START_TEST(jobs_finish_in_order_and_few_large_ones_wait)
{
	choose_way(_i);
	for (int is_large = 0; is_large <= 1; is_large++) {
		struct count count = count_to(ITEMS);

		count.also = submit_jobs;
		count.jobs.job_bytes = is_large ? SIZE_MAX : 0;
		ck_assert_int_eq(run_count(&count), 0);
		while (count.jobs.count > 0)
			take_job(&count.jobs);
		ck_assert_int_eq(finished, submitted);
	}
}
END_TEST

static void
count_in_job(struct trace_job *job)
{
	struct count count = count_to(ITEMS);

	ck_assert_int_eq(run_count(&count), 0);
	((struct numbered_job *)job)->number = count.committed;
}

START_TEST(jobs_run_relays_side_by_side)
{
	struct numbered_job jobs[6];
	struct trace_queue queue = { 0 };

	choose_way(_i);
	must_stay_home = false;
	for (size_t i = 0; i < TRACE_COUNT_OF(jobs); i++) {
		jobs[i] = (struct numbered_job){ .job.run = count_in_job };
		trace_queue_submit(&queue, &jobs[i].job);
	}
	while (queue.count > 0)
		ck_assert_int_eq(((struct numbered_job *)trace_queue_take(&queue))->number, ITEMS);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, items_and_their_notes_come_in_order, ways);
	ADD_TABLE_TEST(tests, a_failed_fetch_is_the_last_and_keeps_its_turn, ways);
	ADD_TABLE_TEST(tests, nothing_is_heard_of_items_after_a_failed_commit, ways);
	ADD_TABLE_TEST(tests, no_fetch_follows_a_pause_that_fails, ways);
	ADD_TABLE_TEST(tests, relays_nest_three_deep, ways);
	ADD_TABLE_TEST(tests, jobs_finish_in_order_and_few_large_ones_wait, ways);
	ADD_TABLE_TEST(tests, jobs_run_relays_side_by_side, ways);
}
