/* The collector on rings that this test writes by hand, as a program would or should not. */
#include "collect/collector.h"

#include <tracepipe/trace.h>

#include "collect/clock.h"
#include "unit.h"

/* Writes each event as a letter for its type, and "!" if it is unfinished. */
struct sink {
	struct trace_stage stage;
	struct trace_buf seen;
	int64_t last_ns;
	long open;
};

struct rig {
	struct trace_diagnostics diag;
	struct sink sink;
	struct trace_session *session;
	struct trace_collector *collector;
};

static int
see(struct trace_stage *stage, struct trace_batch *batch)
{
	struct sink *sink = (struct sink *)stage;

	for (const struct trace_event *e = batch->events; e < batch->events + batch->count; e++) {
		if (e->type == TRACE_TYPE_META)
			continue;
		ck_assert_int_ge(e->ts, sink->last_ns);
		sink->last_ns = e->ts;
		if ((e->flags & TRACE_FLAG_ASYNC) == 0)
			sink->open += (e->type == TRACE_TYPE_BEGIN) - (e->type == TRACE_TYPE_END);
		ck_assert_int_ge(sink->open, 0);
		trace_buf_printf(&sink->seen, "%c%s", trace_type_names[e->type][0],
		    (e->flags & TRACE_FLAG_UNFINISHED) != 0 ? "!" : "");
	}
	trace_batch_free(batch);
	return 0;
}

static void
start(struct rig *rig, int64_t min_dur_ns)
{
	static const uint64_t part = 1;

	*rig = (struct rig){ .sink.stage.push = see };
	rig->session = trace_session_new(false, false, &rig->diag);
	ck_assert_ptr_nonnull(rig->session);
	rig->collector = trace_collector_new(rig->session,
	    &(struct trace_collector_opts){ &rig->sink.stage, &part, NULL, min_dur_ns },
	    &rig->diag);
	rig->session->arena->owners[0] = (uint64_t)getpid() << 32 | (uint32_t)gettid();
	rig->session->arena->slots_used = 1;
}

static void
put(struct rig *rig, bool aside, uint64_t ticks, uint64_t what)
{
	struct ring_slot *slot = &rig->session->arena->slots[0];
	struct ring_cell *cells = trace_session_rings(rig->session, ring_place_of(0, 0));

	if (aside)
		cells[RING_LARGE_CELLS + slot->side.head++ % RING_SIDE_CELLS] =
		    (struct ring_cell){ ticks, what };
	else
		cells[slot->main.head++ % RING_LARGE_CELLS] = (struct ring_cell){ ticks, what };
}

/* Gives what was seen, for the caller to free. */
static char *
finish(struct rig *rig)
{
	ck_assert_int_eq(trace_collector_finish(rig->collector), 0);
	ck_assert_int_eq(rig->sink.open, 0);
	trace_collector_free(rig->collector);
	trace_session_free(rig->session);
	trace_buf_putc(&rig->sink.seen, '\0');
	return rig->sink.seen.bytes;
}

/*
 * Records come a microsecond apart: b, e, i for a mark, h for a hidden begin, ? for garbage and
 * > for a mark from the future. ^ is a mark from a signal handler, and | a visit of the collector.
 */
static const struct {
	const char *name, *records, *events;
	int64_t min_dur_ns;
	uint64_t lost, unmatched;
} cases[] = {
	{ "nested", "bbiee", "bbiee", .lost = 0 },
	{ "left open", "bb|e", "bbee!", .lost = 0 },
	{ "stray end", "ebe", "be", .unmatched = 1 },
	{ "hidden", "bhbeee", "bbee", .lost = 0 },
	{ "handler", "b^e^|be", "bieibe", .lost = 0 },
	{ "garbage", "b?ie|be", "be!be", .lost = 3 },
	{ "future", "be>be", "be", .lost = 3 },
	{ "short in long", "bibieie", "biie", .min_dur_ns = 3000 },
	{ "just long enough", "biie", "biie", .min_dur_ns = 3000 },
	{ "short and unfinished", "bi", "bie!", .min_dur_ns = 1000000000 },
	{ "short in hidden", "bhbeiee", "bie", .min_dur_ns = 3000 },
};

static void
put_letter(struct rig *rig, char letter, uint64_t ns)
{
	static const uint64_t kinds[] = { ['b'] = RING_BEGIN,
		['e'] = RING_END,
		['i'] = RING_MARK,
		['h'] = RING_HIDDEN_BEGIN,
		['?'] = 0xff,
		['>'] = RING_MARK };

	if (letter == '|') {
		trace_collector_poll(rig->collector);
	} else if (letter == '^') {
		put(rig, true, rig->session->arena->slots[0].main.head, RING_POSITION);
		put(rig, true, ns, RING_MARK);
	} else {
		put(rig, false, letter == '>' ? 2 * ns + 1000000000 : ns, kinds[(int)letter]);
	}
}

START_TEST(turns_records_into_events)
{
	struct rig rig;

	start(&rig, cases[_i].min_dur_ns);

	uint64_t ns = ring_monotonic_ns();

	for (const char *letter = cases[_i].records; *letter != '\0'; letter++)
		put_letter(&rig, *letter, ns += 1000);

	char *seen = finish(&rig);

	ck_assert_msg(strcmp(seen, cases[_i].events) == 0, "%s: got %s", cases[_i].name, seen);
	ck_assert_uint_eq(rig.diag.counts[TRACE_COUNT_LOST_EVENTS], cases[_i].lost);
	ck_assert_uint_eq(rig.diag.counts[TRACE_COUNT_UNMATCHED_ENDS], cases[_i].unmatched);
	free(seen);
}
END_TEST

/* A record of any kind, whose other fields are mostly ones that pass the checks. */
static uint64_t
plausible_record(uint64_t bits)
{
	enum ring_kind kind = (enum ring_kind)(bits % (RING_KINDS + 1));
	uint64_t number = (bits >> 8) % 16 == 0 ? (bits >> 16) % 100 : kind >= RING_HELLO ? 8 : 0;

	if (kind == RING_STEP_BEGIN) /* it would be on another track than the one that is checked */
		kind = RING_BEGIN;
	if (kind >= RING_HELLO)
		number |= (bits >> 32) % (TRACEPIPE_STRING + 2) << RING_LENGTH_BITS;
	return ring_what(kind, (bits >> 40) % 32 == 0, number);
}

START_TEST(random_records_give_ordered_and_paired_events)
{
	struct rig rig;

	start(&rig, _i * 2000);
	for (uint64_t i = 0; i < 50000; i++) {
		uint64_t bits = trace_hash_mix(i, (uint64_t)_i);
		bool aside = (bits >> 48) % 64 == 0;

		if (aside)
			put(&rig, true, rig.session->arena->slots[0].main.head + (bits >> 62),
			    RING_POSITION);
		put(&rig, aside, ring_monotonic_ns(), plausible_record(bits));
		if (i % 5 == 0)
			trace_collector_poll(rig.collector);
	}

	char *seen = finish(&rig);

	ck_assert_uint_gt(strlen(seen), 1000);
	ck_assert(trace_diagnostics_is_damaged(&rig.diag));
	free(seen);
}
END_TEST

START_TEST(ticks_convert_to_the_monotonic_clock)
{
	struct trace_clock clock;

	trace_clock_start(&clock, trace_clock_trusts_counter());
	for (int i = 0; i < 20; i++) {
		usleep(200);

		int64_t before = (int64_t)ring_monotonic_ns();
		uint64_t ticks = clock.use_counter ? ring_counter() : ring_monotonic_ns();
		int64_t after = (int64_t)ring_monotonic_ns();

		trace_clock_update(&clock);
		ck_assert_int_gt(trace_clock_ns(&clock, ticks), before - 2000);
		ck_assert_int_lt(trace_clock_ns(&clock, ticks), after + 2000);
	}
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, turns_records_into_events, cases);
	tcase_add_loop_test(tests, random_records_give_ordered_and_paired_events, 0, 2);
	tcase_add_test(tests, ticks_convert_to_the_monotonic_clock);
}
