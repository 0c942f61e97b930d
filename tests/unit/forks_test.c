/* Slicing on many threads must give just what one gives, however tangled the events. */
#include "analysis/slice/skeleton.h"
#include "analysis/slice/slicer.h"
#include "base/limits.h"
#include "base/workers.h"
#include "model.h"
#include "unit.h"

/* How a trace is drawn. Each rarity N means one event in N. */
struct habits {
	int64_t lanes, longest, tie_rarity, misnamed_rarity, oddity_rarity;
	const char *phases;
};

static struct habits
draw_habits(uint64_t *seed)
{
	static const char *const mixes[] = { "BE", "X", "be", "BEX", "BBEEEXXi", "BEXXXXibe" };

	return (struct habits){ .lanes = 1 + model_random(seed, 4),
		.longest = (int64_t)2 << model_random(seed, 7),
		.tie_rarity = 2 + model_random(seed, 8),
		.misnamed_rarity = (int64_t)2 << model_random(seed, 7),
		.oddity_rarity = (int64_t)16 << model_random(seed, 8),
		.phases = mixes[model_random(seed, TRACE_COUNT_OF(mixes))] };
}

/* What a skeleton has to keep, to leave out, or to give up on. */
static void
make_odd(struct trace_builder *builder, struct trace_event *event, uint64_t *seed)
{
	static const char controls[] = { TRACE_CONTROL_CHILDREN_FIRST, TRACE_CONTROL_CHILDREN_FIRST,
		TRACE_CONTROL_GAP, TRACE_CONTROL_INPUT_END };

	switch (model_random(seed, 8)) {
	case 0:
	case 1:
		event->type = TRACE_TYPE_CONTROL;
		event->phase = controls[model_random(seed, TRACE_COUNT_OF(controls))];
		event->self = model_random(seed, 2);
		break;
	case 2:
		event->type = TRACE_TYPE_COUNTER;
		break;
	case 3:
		event->flags |= (uint16_t)(1 << model_random(seed, 7));
		break;
	case 4:
		event->ts += model_random(seed, 30) - 20;
		break;
	case 5:
		event->stack = trace_builder_stack(builder, NULL, event->label);
		break;
	case 6:
		event->dur = event->type == TRACE_TYPE_SLICE ? INT64_MAX : event->dur;
		break;
	default:
		event->depth = (int32_t)model_random(seed, 4);
	}
}

static void
draw_events(struct trace_builder *builder, uint64_t *seed)
{
	static const char *const other_names[] = { "b", NULL };
	struct habits habits = draw_habits(seed);

	for (int64_t ts = 0, left = 600; left > 0; left--) {
		char phase = habits.phases[model_random(seed, (int64_t)strlen(habits.phases))];
		int64_t lane = model_random(seed, habits.lanes);
		int64_t dur = model_random(seed, model_random(seed, 8) == 0 ? habits.longest : 4);
		const char *name =
		    model_random(seed, habits.misnamed_rarity) == 0 ? other_names[left % 2] : "a";
		struct trace_event *event = model_add(builder, phase, lane, ts, dur, name);

		/* It tells apart events that are otherwise alike. */
		event->args = trace_builder_thread(builder, 0, left, -1)->tid;
		if (event->type == TRACE_TYPE_END)
			event->args = NULL;
		if (model_random(seed, habits.oddity_rarity) == 0)
			make_odd(builder, event, seed);
		ts += model_random(seed, habits.tie_rarity) != 0;
	}
	builder->batch->order = TRACE_SORTED;
}

static struct trace_batch *
slice_on(unsigned threads, const struct trace_batch *events, struct trace_slice_opts opts,
    struct trace_diagnostics *diag)
{
	struct trace_batch *slices;

	trace_workers_set_threads(threads);
	model_run(events, opts.section_events, 16, diag,
	    (struct trace_stage *[]){ trace_slicer_new(&opts), model_sink(&slices), NULL });
	return slices;
}

static bool
are_alike(const struct trace_event *a, const struct trace_event *b)
{
	return a->ts == b->ts && a->dur == b->dur && a->self == b->self && a->depth == b->depth &&
	    a->flags == b->flags && trace_stack_id(a->stack) == trace_stack_id(b->stack) &&
	    trace_text_hash(a->args) == trace_text_hash(b->args);
}

static void
compare_threads(uint64_t seed)
{
	struct trace_builder builder = { 0 };
	struct trace_diagnostics alone = { 0 }, forked = { 0 };
	uint64_t state = seed << 32;
	struct trace_slice_opts opts = { .section_events = 1 + (size_t)model_random(&state, 60),
		.max_bytes = model_random(&state, 4) == 0 ? 32 << 10 : 0 };

	draw_events(&builder, &state);

	struct trace_batch *expected = slice_on(1, builder.batch, opts, &alone);
	struct trace_batch *got = slice_on(4, builder.batch, opts, &forked);
	size_t same = 0;

	while (same < TRACE_MIN(got->count, expected->count) &&
	    are_alike(&got->events[same], &expected->events[same]))
		same++;
	ck_assert_msg(same == expected->count && same == got->count, "seed %d differs at event %zu",
	    (int)seed, same);
	ck_assert_mem_eq(forked.counts, alone.counts, sizeof(alone.counts));
	trace_batch_free(expected);
	trace_batch_free(got);
	trace_builder_free(&builder);
}

START_TEST(forks_give_what_one_thread_gives)
{
	for (uint64_t seed = 0; seed < 100; seed++)
		compare_threads((uint64_t)_i * 100 + seed);
}
END_TEST

static const struct {
	const char *events, *skeleton;
} skeletons[] = {
	{ "B 1 a, B 2 b, E 3, X 4+2 c, i 7 d", "1 a" },
	{ "B 1 a, E 2, E 3 b, X 4+9 c", "3 b, 4 c" },
	{ "X 1+3 a, X 2+1 b, B 4 c, X 4+1 d, X 5+1 e", "1 a, 4 c, 4 d" },
	{ "B 1 a, X 2+9 b, E 3 a", "1 a, 2 b, 3 a" },
	{ "B 1 a, B 2 b, E 3 a, B 4 c, E 5 c", "1 a, 2 b, 3 a" },
};

START_TEST(a_skeleton_leaves_out_what_is_over)
{
	struct trace_batch *section = model_parse(skeletons[_i].events);
	struct skeleton skeleton = trace_skeleton_of(section, section->count, 10);
	char *kept = model_dump(skeleton.events, "ts,name");

	ck_assert_str_eq(kept, skeletons[_i].skeleton);
	free(kept);
	trace_batch_free(skeleton.events);
	trace_batch_free(section);
}
END_TEST

START_TEST(a_fork_tells_of_the_depth_limit)
{
	struct trace_builder builder = { 0 };
	struct trace_diagnostics diag = { 0 };
	int64_t count = 5 * TRACE_MAX_DEPTH;

	for (int64_t i = 0; i < count; i++)
		model_add(&builder, i <= TRACE_MAX_DEPTH ? 'X' : 'i', 1, i,
		    2 * (TRACE_MAX_DEPTH - i) + 1, "deep");
	builder.batch->order = TRACE_SORTED;
	trace_batch_free(slice_on(4, builder.batch,
	    (struct trace_slice_opts){ .section_events = 4 * TRACE_MAX_DEPTH }, &diag));
	ck_assert_ptr_nonnull(strstr(diag.error, "deeper than the limit"));
	trace_builder_free(&builder);
}
END_TEST

void
add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, forks_give_what_one_thread_gives, 0, 20);
	ADD_TABLE_TEST(tests, a_skeleton_leaves_out_what_is_over, skeletons);
	tcase_add_test(tests, a_fork_tells_of_the_depth_limit);
}
