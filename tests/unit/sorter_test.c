#include "base/workers.h"
#include "model.h"
#include "sort/presort.h"
#include "sort/sorter.h"
#include "unit.h"

enum { EVENTS = 6000, SEEDS = 12 };

/* How far an event may stray from its place: not at all, a little, or anywhere. */
static const int64_t strays[] = { 1, 40, 100000 };

static struct trace_batch *
make_events(uint64_t seed, int64_t stray)
{
	struct trace_builder builder = { 0 };

	for (int64_t i = 0; i < EVENTS; i++) {
		int64_t ts = i / 3 - 500 - model_random(&seed, stray);

		/* The duration tells each event's place in the input. */
		model_add(&builder, 'X', model_random(&seed, 5), ts * 1000, i, "a");
	}

	struct trace_batch *batch = trace_builder_take(&builder);

	trace_builder_free(&builder);
	return batch;
}

/* The obvious stable sort, on keys that the caller has put in self. */
static void
insertion_sort(struct trace_batch *batch)
{
	for (size_t i = 1; i < batch->count; i++) {
		struct trace_event event = batch->events[i];
		size_t at = i;

		while (at > 0 && batch->events[at - 1].self > event.self)
			at--;
		memmove(&batch->events[at + 1], &batch->events[at], (i - at) * sizeof(event));
		batch->events[at] = event;
	}
}

/* An event that is more than the window behind the newest is late, and leaves at once. */
static void
check_against_model(uint64_t seed, struct trace_sort_opts opts)
{
	struct trace_batch *events = make_events(seed, strays[seed % 3]), *got;
	struct trace_diagnostics diag = { 0 };
	int64_t floor = TRACE_NONE;
	uint64_t late = 0;

	trace_workers_set_threads(1 + seed % 2 * 2);
	ck_assert_int_eq(
	    model_run(events, seed, 300, &diag,
		(struct trace_stage *[]){ trace_sorter_new(&opts, &diag), model_sink(&got), NULL }),
	    0);
	for (struct trace_event *event = events->events; event < events->events + EVENTS; event++) {
		event->self = TRACE_MAX(event->ts, floor);
		event->flags = event->ts < floor ? TRACE_FLAG_LATE : 0;
		late += event->ts < floor;
		if (opts.has_window)
			floor = TRACE_MAX(floor, event->ts - opts.window_ns);
	}
	insertion_sort(events);

	char *want_text = model_dump(events, "ts,dur,tid,flags"),
	     *got_text = model_dump(got, "ts,dur,tid,flags");

	ck_assert_msg(
	    strcmp(got_text, want_text) == 0, "seed %d differs from the model", (int)seed);
	ck_assert_uint_eq(diag.counts[TRACE_COUNT_LATE_EVENTS], late);
	free(want_text);
	free(got_text);
	trace_batch_free(events);
	trace_batch_free(got);
}

START_TEST(sorts_in_memory)
{
	check_against_model(_i, (struct trace_sort_opts){ .max_bytes = 128 << 20 });
}
END_TEST

START_TEST(sorts_through_a_spill)
{
	check_against_model(_i, (struct trace_sort_opts){ .max_bytes = 1 << (10 + _i % 4 * 3) });
}
END_TEST

START_TEST(sorts_within_a_window)
{
	check_against_model(_i,
	    (struct trace_sort_opts){
		.max_bytes = 128 << 20, .has_window = true, .window_ns = _i * 5000 });
}
END_TEST

START_TEST(spills_within_a_window)
{
	check_against_model(_i,
	    (struct trace_sort_opts){
		.max_bytes = 64 << 10, .has_window = true, .window_ns = 90000000 });
}
END_TEST

/* A few events lie far back, and the cut that parts them from the rest falls among ties. */
START_TEST(sorts_stragglers_stably)
{
	struct trace_batch *events = make_events(1, 1), *got;
	struct trace_sort_opts opts = { .max_bytes = 64 << 10 };
	struct trace_diagnostics diag = { 0 };

	for (int64_t i = 0; i < EVENTS; i++)
		events->events[i].ts = events->events[i].self =
		    i % 50 == 0 ? -1000 - i % 3 : i / 700;
	ck_assert_int_eq(
	    model_run(events, _i, EVENTS, &diag,
		(struct trace_stage *[]){ trace_sorter_new(&opts, &diag), model_sink(&got), NULL }),
	    0);
	insertion_sort(events);

	char *want_text = model_dump(events, "ts,dur"), *got_text = model_dump(got, "ts,dur");

	ck_assert(strcmp(got_text, want_text) == 0);
	free(want_text);
	free(got_text);
	trace_batch_free(events);
	trace_batch_free(got);
}
END_TEST

START_TEST(a_failed_spill_is_told)
{
	struct trace_batch *events = make_events(1, 100), *got;
	struct trace_sort_opts opts = { .max_bytes = 1024 };
	struct trace_diagnostics diag = { 0 };

	setenv("TMPDIR", "/nonexistent", 1);
	ck_assert_int_eq(
	    model_run(events, 1, 300, &diag,
		(struct trace_stage *[]){ trace_sorter_new(&opts, &diag), model_sink(&got), NULL }),
	    -1);
	unsetenv("TMPDIR");
	ck_assert_ptr_nonnull(strstr(diag.error, "/nonexistent: cannot use a temporary file"));
	trace_batch_free(events);
	trace_batch_free(got);
}
END_TEST

static int
keep_last_batch(struct trace_stage *stage, struct trace_batch *batch)
{
	struct trace_batch **last = (struct trace_batch **)(stage + 1);

	trace_batch_free(*last);
	*last = batch;
	return 0;
}

/* Only a crafted stream gives a begin a stack. */
START_TEST(a_held_begin_outlives_its_batch)
{
	struct {
		struct trace_stage stage;
		struct trace_batch *last;
	} sink = { .stage.push = keep_last_batch };
	struct trace_stage *presorter = trace_presorter_new();
	struct trace_batch *batch = model_parse("B 1 a");
	const struct trace_stack *stack = trace_stack_new(batch->arena, NULL, batch->events->label);
	uintptr_t old_place = (uintptr_t)stack;

	batch->events->stack = stack;
	batch->events->flags = TRACE_FLAG_ASYNC;
	batch->events->depth = 0;
	presorter->next = &sink.stage;
	ck_assert_int_eq(trace_stage_push(presorter, batch), 0);
	ck_assert_int_eq(trace_stage_push(presorter, trace_batch_new(0)), 0);
	ck_assert_uint_ne((uintptr_t)sink.last->events->stack, old_place);
	ck_assert_str_eq(sink.last->events->stack->label->name->bytes, "a");
	trace_batch_free(sink.last);
	presorter->free(presorter);
}
END_TEST

void
add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, sorts_in_memory, 0, SEEDS);
	tcase_add_loop_test(tests, sorts_through_a_spill, 0, SEEDS);
	tcase_add_loop_test(tests, sorts_within_a_window, 0, SEEDS);
	tcase_add_loop_test(tests, spills_within_a_window, 0, SEEDS);
	tcase_add_loop_test(tests, sorts_stragglers_stably, 0, SEEDS);
	tcase_add_test(tests, a_failed_spill_is_told);
	tcase_add_test(tests, a_held_begin_outlives_its_batch);
}
