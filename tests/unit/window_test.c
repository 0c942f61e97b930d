#include <stdio.h>
#include <unistd.h>

#include "analysis/select/select.h"
#include "chain/chain.h"
#include "stream/writer.h"
#include "unit.h"

enum { SLICES = 100000 };

/* Counts the events that reach it, and passes them on if a stage follows. */
struct meter {
	struct trace_stage stage;
	size_t slices, counters;
};

static int
measure(struct trace_stage *stage, struct trace_batch *batch)
{
	struct meter *meter = (struct meter *)stage;

	for (size_t i = 0; i < batch->count; i++) {
		meter->slices += batch->events[i].type == TRACE_TYPE_SLICE;
		meter->counters += batch->events[i].type == TRACE_TYPE_COUNTER;
	}
	return stage->next != NULL ? trace_stage_pass(stage, batch)
				   : trace_stage_discard(stage, batch);
}

static void
leave_alone(struct trace_stage *stage)
{
	(void)stage;
}

/* Replaces the file with a sliced stream: a slice each microsecond, and a counter at 20 ms. */
static void
write_stream(char *path)
{
	FILE *json = fdopen(mkstemp(path), "w");
	struct trace_diagnostics diag = { 0 };

	ck_assert_ptr_nonnull(json);
	(void)fprintf(json, "{\"ph\":\"C\",\"name\":\"queue\",\"ts\":20000,\"args\":{\"n\":4}}\n");
	for (int i = 0; i < SLICES; i++)
		(void)fprintf(json, "{\"ph\":\"X\",\"name\":\"job\",\"ts\":%d,\"dur\":0.5}\n", i);
	ck_assert_int_eq(fclose(json), 0);

	struct trace_output *output = trace_output_open(path, TRACE_OUTPUT_WHOLE, &diag);
	struct trace_chain *chain =
	    trace_chain_new(&(struct trace_chain_opts){ .paths = &path, .path_count = 1 }, &diag);

	trace_chain_require(chain, TRACE_NEED_SLICED);
	trace_chain_add(chain, trace_writer_new(output, NULL));
	ck_assert_int_eq(trace_chain_run(chain), 0);
	trace_chain_free(chain);
	ck_assert_int_eq(trace_output_commit(output), 0);
	trace_output_free(output);
}

/* Of seven blocks it needs four: the first, the counter's, the window's, and the short last one. */
START_TEST(passes_over_blocks_but_those_with_counters)
{
	char name[] = "/tmp/window_test.XXXXXX", *path = name;
	struct trace_time_bound moment = { TRACE_FROM_FIRST, 70000000 };
	struct trace_select_opts opts = { .since = { &moment, 1, 1 }, .until = { &moment, 1, 1 } };
	struct meter decoded = { .stage = { .push = measure, .free = leave_alone } },
		     kept = decoded;
	struct trace_diagnostics diag = { 0 };

	write_stream(path);

	struct trace_chain *chain =
	    trace_chain_new(&(struct trace_chain_opts){ .paths = &path, .path_count = 1 }, &diag);

	trace_chain_watch_input(chain, &decoded.stage);
	trace_chain_add(chain, trace_select_new(&opts));
	trace_chain_add(chain, &kept.stage);
	ck_assert_int_eq(trace_chain_run(chain), 0);
	trace_chain_free(chain);
	unlink(path);
	ck_assert_uint_lt(decoded.slices, SLICES * 6 / 10);
	ck_assert_uint_eq(kept.slices, 1);
	ck_assert_uint_eq(kept.counters, 1);
}
END_TEST

void
add_tests(TCase *tests)
{
	tcase_add_test(tests, passes_over_blocks_but_those_with_counters);
}
