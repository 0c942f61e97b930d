#include "analysis/slice/slicer.h"
#include "base/limits.h"
#include "model.h"
#include "sort/settle.h"
#include "sort/sorter.h"
#include "unit.h"

static struct trace_batch *
slice(const struct trace_batch *events, struct trace_slice_opts opts, uint64_t seed,
    struct trace_diagnostics *diag)
{
	static const struct trace_sort_opts sort = { .feeds_slicer = true };
	struct trace_batch *sorted, *slices;

	/* In two runs, so that the slicer too gets batches of every size. */
	model_run(events, seed, 3, diag,
	    (struct trace_stage *[]){
		trace_settler_new(), trace_sorter_new(&sort), model_sink(&sorted), NULL });
	sorted->order = TRACE_SORTED;
	model_run(sorted, seed, 1 + (int64_t)seed % 9, diag,
	    (struct trace_stage *[]){ trace_slicer_new(&opts), model_sink(&slices), NULL });
	trace_batch_free(sorted);
	return slices;
}

/* Slices are "stack ts dur self flags". */
static const struct {
	const char *name, *events, *slices;
	int64_t min_dur_ns;
	uint64_t unmatched;
} cases[] = {
	{ "nested", "B 1 a, B 2 b, E 3, E 5", "a;b 2 1 1, a 1 4 3", 0, 0 },
	{ "stray end", "E 1, B 2 a, E 4", "a 2 2 2", 0, 1 },
	{ "an end of another name", "B 1 a, E 2 b, E 4 a", "a 1 3 3", 0, 1 },
	{ "an end skips a child", "B 1 a, B 2 b, E 5 a", "a;b 2 3 3 unfinished, a 1 4 1", 0, 0 },
	{ "no end", "B 1 a, X 2+7 b", "a;b 2 7 7, a 1 8 1 unfinished", 0, 0 },
	{ "ties as written", "B 1 a, B 1 b, E 1, E 4, B 4 c, E 6", "a;b 1 0 0, a 1 3 3, c 4 2 2", 0,
	    0 },
	{ "longest first", "X 1+2 b, X 1+5 a", "a;b 1 2 2, a 1 5 3", 0, 0 },
	{ "equal spans", "X 1+5 a, X 1+5 b", "a;b 1 5 5, a 1 5 0", 0, 0 },
	{ "overlap", "X 0+20 r, X 1+5 a, X 4+6 b, X 7+1 c",
	    "r;a 1 5 5, r;b;c 7 1 1, r;b 4 6 5 overlap, r 0 20 11", 0, 0 },
	{ "a begin outlives its parent", "X 0+5 a, B 2 b, E 8", "a 0 5 2, a;b 2 6 6 overlap", 0,
	    0 },
	{ "a child outlives its begin", "B 0 a, X 2+6 b, E 5", "a 0 5 2, a;b 2 6 6 overlap", 0, 0 },
	{ "ends together", "X 0+5 a, B 2 b, X 3+2 c, E 5", "a;b;c 3 2 2, a;b 2 3 1, a 0 5 2", 0,
	    0 },
	{ "starts where a pair ends", "B 0 a, X 5+2 b, E 5", "a 0 5 5, b 5 2 2", 0, 0 },
	{ "length zero", "X 0+9 r, X 2+3 a, X 2+0 y, X 5+0 z",
	    "r;y 2 0 0, r;a 2 3 3, r;z 5 0 0, r 0 9 6", 0, 0 },
	{ "longer than any duration",
	    "B -9000000000000000000 a, B -9000000000000000000 b, E 0, B 0 c, "
	    "E 9000000000000000000, E 9000000000000000000",
	    "a;b -9000000000000000000 9000000000000000000 9000000000000000000, "
	    "a;c 0 9000000000000000000 9000000000000000000, "
	    "a -223372036854775807 9223372036854775807 0",
	    0, 0 },
	{ "instants", "X 0+4 a, i 2 in, i 4 out", "a;in 2, a 0 4 4, out 4", 0, 0 },
	{ "async cuts no other", "b 1 a, b 2 b, e 3 a, e 5 b",
	    "a 1 2 1 async, a;b 2 3 3 async,overlap", 0, 0 },
	{ "async stays apart", "B 0 t, b 1 a, E 2, e 3 a", "t 0 2 2, a 1 2 2 async", 0, 0 },
	{ "short ones go",
	    "B 0 a, i 1 kept, B 2 b, i 3 gone, E 4, X 5+2 c, i 6 gone, X 10+5 d, E 20",
	    "a;d 10 5 5, a;kept 1, a 0 20 15", 3, 0 },
};

START_TEST(slices_by_the_rules)
{
	struct trace_batch *events = model_parse(cases[_i].events);

	for (uint64_t seed = 0; seed < 9; seed++) {
		struct trace_diagnostics diag = { 0 };
		struct trace_batch *slices = slice(events,
		    (struct trace_slice_opts){ .min_dur_ns = cases[_i].min_dur_ns }, seed, &diag);
		char *got = model_dump(slices, "stack,ts,dur,self,flags");

		ck_assert_msg(
		    strcmp(got, cases[_i].slices) == 0, "%s: got %s", cases[_i].name, got);
		ck_assert_msg(diag.counts[TRACE_COUNT_UNMATCHED_ENDS] == cases[_i].unmatched,
		    "%s: unmatched ends", cases[_i].name);
		free(got);
		trace_batch_free(slices);
	}
	trace_batch_free(events);
}
END_TEST

enum { SPANS = 120 };

/* A string's name is its index. */
struct span {
	int64_t tid, ts, end;
	int parent;
};

static bool
starts_before(const struct span *spans, int a, int b)
{
	if (spans[a].ts != spans[b].ts)
		return spans[a].ts < spans[b].ts;
	return spans[a].end != spans[b].end ? spans[a].end > spans[b].end : a < b;
}

static int
find_parent(const struct span *spans, int count, int child)
{
	const struct span *inner = &spans[child];
	int parent = -1;

	for (int i = 0; i < count; i++) {
		bool holds = inner->ts == inner->end
		    ? spans[i].ts < inner->ts && spans[i].end > inner->end
		    : starts_before(spans, i, child) && spans[i].end >= inner->end;

		if (holds && spans[i].tid == inner->tid &&
		    (parent < 0 || starts_before(spans, parent, i)))
			parent = i;
	}
	return parent;
}

static void
check_span(const struct span *spans, int count, const struct trace_event *got)
{
	int index = (int)strtol(got->label->name->bytes, NULL, 10), depth = 0;
	const struct span *span = &spans[index];
	bool overlaps = false;
	int64_t self = 0;

	for (int above = span->parent; above >= 0; above = spans[above].parent)
		depth++;
	for (int i = 0; i < count; i++) {
		overlaps |= spans[i].tid == span->tid && spans[i].ts < span->ts &&
		    span->ts < spans[i].end && spans[i].end < span->end;
	}
	for (int64_t tick = span->ts; tick < span->end; tick++) {
		bool is_covered = false;

		for (int i = 0; i < count; i++)
			is_covered |=
			    spans[i].parent == index && spans[i].ts <= tick && tick < spans[i].end;
		self += !is_covered;
	}
	ck_assert_int_eq(got->ts, span->ts);
	ck_assert_int_eq(got->dur, span->end - span->ts);
	ck_assert_int_eq(got->depth, depth);
	ck_assert_int_eq(got->self, self);
	ck_assert_int_eq(got->flags, overlaps ? TRACE_FLAG_OVERLAP : 0);
	ck_assert_int_eq(got->stack->parent != NULL
		? strtol(got->stack->parent->label->name->bytes, NULL, 10)
		: -1,
	    span->parent);
}

static void
check_spans(struct trace_builder *builder, const struct span *spans, int count, uint64_t seed)
{
	struct trace_batch *slices = slice(
	    builder->batch, (struct trace_slice_opts){ 0 }, seed, &(struct trace_diagnostics){ 0 });

	ck_assert_uint_eq(slices->count, count);
	for (size_t i = 0; i < slices->count; i++) {
		check_span(spans, count, &slices->events[i]);
		ck_assert(i == 0 ||
		    trace_event_end(&slices->events[i - 1]) <= trace_event_end(&slices->events[i]));
	}
	trace_batch_free(slices);
	trace_builder_free(builder);
}

static void
add_span(struct trace_builder *builder, char phase, const struct span *spans, int index)
{
	char *name = trace_asprintf("%d", index);
	const struct span *span = &spans[index];

	model_add(builder, phase, span->tid, phase == 'E' ? span->end : span->ts,
	    span->end - span->ts, name);
	free(name);
}

/* Few distinct times, so that ties and overlaps of every kind turn up. */
START_TEST(complete_events_match_the_model)
{
	struct trace_builder builder = { 0 };
	struct span spans[SPANS];
	uint64_t seed = (uint64_t)_i << 32;

	for (int i = 0; i < SPANS; i++) {
		spans[i].tid = model_random(&seed, 2);
		spans[i].ts = model_random(&seed, 10 + _i * 2);
		spans[i].end = spans[i].ts + model_random(&seed, 2 + _i % 30);
		add_span(&builder, 'X', spans, i);
	}
	for (int i = 0; i < SPANS; i++)
		spans[i].parent = find_parent(spans, SPANS, i);
	check_spans(&builder, spans, SPANS, _i);
}
END_TEST

START_TEST(pairs_nest_as_written)
{
	struct trace_builder builder = { 0 };
	struct span spans[SPANS];
	uint64_t seed = (uint64_t)_i << 32;
	int top[2] = { -1, -1 }, count = 0;

	for (int64_t now = 0; count < SPANS || top[0] >= 0 || top[1] >= 0;
	     now += model_random(&seed, 2)) {
		int64_t tid = model_random(&seed, 2);

		if (count < SPANS && model_random(&seed, 2) == 0) {
			spans[count] = (struct span){ tid, now, now, top[tid] };
			add_span(&builder, 'B', spans, top[tid] = count++);
		} else if (top[tid] >= 0) {
			spans[top[tid]].end = now;
			add_span(&builder, 'E', spans, top[tid]);
			top[tid] = spans[top[tid]].parent;
		}
	}
	check_spans(&builder, spans, count, _i);
}
END_TEST

START_TEST(the_oldest_async_slice_makes_room)
{
	struct trace_builder builder = { 0 };
	struct trace_diagnostics diag = { 0 };

	for (int64_t id = 1; id <= 100; id++)
		model_add(&builder, 'b', id, id, 0, "request");
	model_add(&builder, 'e', 100, 500, 0, "request");

	struct trace_batch *slices =
	    slice(builder.batch, (struct trace_slice_opts){ .max_bytes = 32 << 10 }, 1, &diag);

	ck_assert_uint_eq(slices->count, 100);
	ck_assert_int_eq(slices->events[0].ts, 1);
	ck_assert_int_lt(slices->events[0].dur, 99);
	ck_assert_uint_eq(diag.counts[TRACE_COUNT_UNFINISHED_SLICES], 99);
	trace_batch_free(slices);
	trace_builder_free(&builder);
}
END_TEST

START_TEST(depth_has_a_limit)
{
	struct trace_builder builder = { 0 };
	struct trace_diagnostics diag = { 0 };
	struct trace_batch *slices;

	for (int64_t i = 0; i < TRACE_MAX_DEPTH + _i; i++)
		model_add(&builder, 'B', 1, i, 0, "deep");
	model_run(builder.batch, 1, 1000, &diag,
	    (struct trace_stage *[]){
		trace_slicer_new(&(struct trace_slice_opts){ 0 }), model_sink(&slices), NULL });
	ck_assert_uint_eq(slices->count, _i == 0 ? TRACE_MAX_DEPTH : 0);
	ck_assert_int_eq(strstr(diag.error, "deeper than the limit") != NULL, _i);
	trace_batch_free(slices);
	trace_builder_free(&builder);
}
END_TEST

START_TEST(a_stated_depth_cannot_overflow)
{
	struct trace_batch *events = model_parse("X 0+9 a, X 1+7 b, X 2+5 c");

	events->events[0].depth = INT32_MAX - 1;

	struct trace_batch *slices =
	    slice(events, (struct trace_slice_opts){ 0 }, 1, &(struct trace_diagnostics){ 0 });

	ck_assert_int_eq(slices->events[0].depth, INT32_MAX - 1);
	trace_batch_free(slices);
	trace_batch_free(events);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, slices_by_the_rules, cases);
	tcase_add_loop_test(tests, complete_events_match_the_model, 0, 60);
	tcase_add_loop_test(tests, pairs_nest_as_written, 0, 30);
	tcase_add_test(tests, a_stated_depth_cannot_overflow);
	tcase_add_test(tests, the_oldest_async_slice_makes_room);
	tcase_add_loop_test(tests, depth_has_a_limit, 0, 2);
}
