#include "analysis/select/prune.h"
#include "analysis/slice/slicer.h"
#include "base/limits.h"
#include "model.h"
#include "sort/presort.h"
#include "sort/sorter.h"
#include "unit.h"

struct slice_opts {
	int64_t min_dur_ns;
	size_t max_bytes;
};

static struct trace_batch *
slice(const struct trace_batch *events, struct slice_opts opts, uint64_t seed,
    struct trace_diagnostics *diag)
{
	static const struct trace_sort_opts sort = { .max_bytes = 1 << 20, .feeds_slicer = true };
	struct trace_batch *sorted, *slices;

	/* In two runs, so that the slicer too gets batches of every size. */
	model_run(events, seed, 3, diag,
	    (struct trace_stage *[]){
		trace_presorter_new(), trace_sorter_new(&sort, diag), model_sink(&sorted), NULL });
	sorted->order = TRACE_SORTED;
	model_run(sorted, seed, 1 + (int64_t)seed % 9, diag,
	    (struct trace_stage *[]){
		trace_slicer_new(opts.max_bytes > 0 ? opts.max_bytes : TRACE_DEFAULT_MAX_BYTES),
		trace_pruner_new(opts.min_dur_ns), model_sink(&slices), NULL });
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
	{ "a begin between complete events", "X 0+30 a, B 0 b, X 0+1 c, E 2 b",
	    "a;b;c 0 1 1, a;b 0 2 1, a 0 30 28", 0, 0 },
	{ "named ends in any order", "B 1 a, B 2 b, B 3 b, B 4 c, E 5 a, E 5 b, E 5 b, E 5 c",
	    "a;b;b;c 4 1 1, a;b;b 3 2 1, a;b 2 3 1, a 1 4 1", 0, 0 },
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
	    "a;kept 1, a;d 10 5 5, a 0 20 15", 3, 0 },
};

START_TEST(slices_by_the_rules)
{
	struct trace_batch *events = model_parse(cases[_i].events);

	for (uint64_t seed = 0; seed < 9; seed++) {
		struct trace_diagnostics diag = { 0 };
		struct trace_batch *slices = slice(
		    events, (struct slice_opts){ .min_dur_ns = cases[_i].min_dur_ns }, seed, &diag);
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

enum { INTERVALS = 120 };

/* A slice's name is its index. */
struct interval {
	int64_t tid, ts, end;
	int parent;
};

static bool
starts_before(const struct interval *intervals, int a, int b)
{
	if (intervals[a].ts != intervals[b].ts)
		return intervals[a].ts < intervals[b].ts;
	return intervals[a].end != intervals[b].end ? intervals[a].end > intervals[b].end : a < b;
}

static int
find_parent(const struct interval *intervals, int count, int child)
{
	const struct interval *inner = &intervals[child];
	int parent = -1;

	for (int i = 0; i < count; i++) {
		bool holds = inner->ts == inner->end
		    ? intervals[i].ts < inner->ts && intervals[i].end > inner->end
		    : starts_before(intervals, i, child) && intervals[i].end >= inner->end;

		if (holds && intervals[i].tid == inner->tid &&
		    (parent < 0 || starts_before(intervals, parent, i)))
			parent = i;
	}
	return parent;
}

static void
check_interval(const struct interval *intervals, int count, const struct trace_event *got)
{
	int index = (int)strtol(got->label->name->bytes, NULL, 10), depth = 0;
	const struct interval *interval = &intervals[index];
	bool overlaps = false;
	int64_t self = 0;

	for (int above = interval->parent; above >= 0; above = intervals[above].parent)
		depth++;
	for (int i = 0; i < count; i++) {
		overlaps |= intervals[i].tid == interval->tid && intervals[i].ts < interval->ts &&
		    interval->ts < intervals[i].end && intervals[i].end < interval->end;
	}
	for (int64_t tick = interval->ts; tick < interval->end; tick++) {
		bool is_covered = false;

		for (int i = 0; i < count; i++)
			is_covered |= intervals[i].parent == index && intervals[i].ts <= tick &&
			    tick < intervals[i].end;
		self += !is_covered;
	}
	ck_assert_int_eq(got->ts, interval->ts);
	ck_assert_int_eq(got->dur, interval->end - interval->ts);
	ck_assert_int_eq(got->depth, depth);
	ck_assert_int_eq(got->self, self);
	ck_assert_int_eq(got->flags & TRACE_FLAGS_SHOWN, overlaps ? TRACE_FLAG_OVERLAP : 0);
	ck_assert_int_eq(got->stack->parent != NULL
		? strtol(got->stack->parent->label->name->bytes, NULL, 10)
		: -1,
	    interval->parent);
}

static void
check_intervals(
    struct trace_builder *builder, const struct interval *intervals, int count, uint64_t seed)
{
	struct trace_batch *slices =
	    slice(builder->batch, (struct slice_opts){ 0 }, seed, &(struct trace_diagnostics){ 0 });

	ck_assert_uint_eq(slices->count, count);
	for (size_t i = 0; i < slices->count; i++) {
		check_interval(intervals, count, &slices->events[i]);
		ck_assert(i == 0 ||
		    trace_event_end(&slices->events[i - 1]) <= trace_event_end(&slices->events[i]));
	}
	trace_batch_free(slices);
	trace_builder_free(builder);
}

static void
add_interval(struct trace_builder *builder, char phase, const struct interval *intervals, int index)
{
	char *name = trace_asprintf("%d", index);
	const struct interval *interval = &intervals[index];

	model_add(builder, phase, interval->tid, phase == 'E' ? interval->end : interval->ts,
	    interval->end - interval->ts, name);
	free(name);
}

/* Few distinct times, so that ties and overlaps of every kind turn up. */
START_TEST(complete_events_match_the_model)
{
	struct trace_builder builder = { 0 };
	struct interval intervals[INTERVALS];
	uint64_t seed = (uint64_t)_i << 32;

	for (int i = 0; i < INTERVALS; i++) {
		intervals[i].tid = model_random(&seed, 2);
		intervals[i].ts = model_random(&seed, 10 + _i * 2);
		intervals[i].end = intervals[i].ts + model_random(&seed, 2 + _i % 30);
		add_interval(&builder, 'X', intervals, i);
	}
	for (int i = 0; i < INTERVALS; i++)
		intervals[i].parent = find_parent(intervals, INTERVALS, i);
	check_intervals(&builder, intervals, INTERVALS, _i);
}
END_TEST

START_TEST(pairs_nest_as_written)
{
	struct trace_builder builder = { 0 };
	struct interval intervals[INTERVALS];
	uint64_t seed = (uint64_t)_i << 32;
	int top[2] = { -1, -1 }, count = 0;

	for (int64_t now = 0; count < INTERVALS || top[0] >= 0 || top[1] >= 0;
	     now += model_random(&seed, 2)) {
		int64_t tid = model_random(&seed, 2);

		if (count < INTERVALS && model_random(&seed, 2) == 0) {
			intervals[count] = (struct interval){ tid, now, now, top[tid] };
			add_interval(&builder, 'B', intervals, top[tid] = count++);
		} else if (top[tid] >= 0) {
			intervals[top[tid]].end = now;
			add_interval(&builder, 'E', intervals, top[tid]);
			top[tid] = intervals[top[tid]].parent;
		}
	}
	check_intervals(&builder, intervals, count, _i);
}
END_TEST

/* A kilobyte holds one async slice, so that every partition overflows in turn. */
START_TEST(async_slices_overflow_to_the_same_result)
{
	struct trace_builder builder = { 0 };
	struct trace_diagnostics diag = { 0 };
	uint64_t seed = (uint64_t)_i << 32;

	for (int64_t i = 0; i < 2000; i++) {
		model_add(&builder, "bbeXB"[model_random(&seed, 5)], model_random(&seed, 300),
		    i / 3, 2, model_random(&seed, 2) == 0 ? "a" : "b");
	}

	const char *fields = "slice_id,parent_id,stack,ts,dur,self,flags";
	struct trace_batch *roomy = slice(builder.batch, (struct slice_opts){ 0 }, 1, &diag);
	uint64_t unfinished = diag.counts[TRACE_COUNT_UNFINISHED_SLICES];
	struct trace_batch *tight =
	    slice(builder.batch, (struct slice_opts){ .max_bytes = 1024 << 2 * _i }, 2, &diag);
	char *expected = model_dump(roomy, fields), *got = model_dump(tight, fields);

	ck_assert_uint_gt(roomy->count, 1000);
	ck_assert(strcmp(got, expected) == 0);
	ck_assert_uint_eq(diag.counts[TRACE_COUNT_UNFINISHED_SLICES], 2 * unfinished);
	free(expected);
	free(got);
	trace_batch_free(roomy);
	trace_batch_free(tight);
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
		trace_slicer_new(TRACE_DEFAULT_MAX_BYTES), model_sink(&slices), NULL });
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
	    slice(events, (struct slice_opts){ 0 }, 1, &(struct trace_diagnostics){ 0 });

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
	tcase_add_loop_test(tests, async_slices_overflow_to_the_same_result, 0, 4);
	tcase_add_loop_test(tests, depth_has_a_limit, 0, 2);
}
