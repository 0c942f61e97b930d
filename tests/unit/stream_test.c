#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/workers.h"
#include "export/export.h"
#include "model.h"
#include "model/value.h"
#include "stream/frame.h"
#include "stream/reader.h"
#include "stream/writer.h"
#include "unit.h"

#define ALL_FIELDS \
	"ts,dur,self,pid,tid,depth,type,cat,name,args,flags,cpu,id,tdur,stack,stack_id,file,line"

static void
add_random_event(struct trace_builder *builder, uint64_t *seed, const struct trace_stack **stack)
{
	static const int64_t times[] = { 0, -1, 1000, INT64_MAX, -INT64_MAX, 1788800123456789001 };
	char *name = trace_asprintf("name %d \xc3\xa9", (int)model_random(seed, 200));
	struct trace_event *event =
	    model_add(builder, "BEXibe"[model_random(seed, 6)], model_random(seed, 9),
		times[model_random(seed, 6)], model_random(seed, INT64_MAX), name);
	struct trace_buf args = { 0 };

	if (model_random(seed, 3) == 0) {
		trace_value_put_tag(&args, TRACE_VALUE_OBJECT);
		trace_value_put_string(&args, trace_str_of(name));
		trace_value_put_int(&args, model_random(seed, 1000));
		trace_value_put_tag(&args, TRACE_VALUE_CLOSE);
		event->args = trace_builder_value(builder, trace_buf_str(&args));
	}
	if (event->type == TRACE_TYPE_SLICE) {
		*stack = *stack != NULL && model_random(seed, 2) == 0
		    ? (*stack)->parent
		    : trace_builder_stack(builder, *stack, event->label);
		event->stack = *stack;
		event->depth = (int32_t)model_random(seed, 40);
		event->self = event->tdur = model_random(seed, 5000);
	}
	trace_buf_free(&args);
	free(name);
}

static struct trace_batch *
make_events(uint64_t seed, int count)
{
	struct trace_builder builder = { 0 };
	const struct trace_stack *stack = NULL;

	for (int i = 0; i < count; i++)
		add_random_event(&builder, &seed, &stack);

	struct trace_batch *batch = trace_builder_take(&builder);

	trace_builder_free(&builder);
	return batch;
}

static struct trace_buf
write_stream(const struct trace_batch *events, uint64_t seed, struct trace_diagnostics *diag)
{
	int fd = memfd_create("stream", 0);
	struct trace_output *output = trace_output_of_fd(fd, "stream", diag);
	struct trace_buf bytes = { 0 };

	ck_assert_int_eq(model_run(events, seed, 5000, diag,
			     (struct trace_stage *[]){ trace_writer_new(output, NULL), NULL }),
	    0);
	ck_assert_int_eq(trace_output_commit(output), 0);
	bytes.len = trace_output_offset(output);
	trace_buf_grow(&bytes, 0);
	ck_assert_int_eq(trace_read_at(fd, bytes.bytes, bytes.len, 0), 0);
	trace_output_free(output);
	close(fd);
	return bytes;
}

static struct trace_batch *
read_stream(struct trace_str bytes, struct trace_diagnostics *diag)
{
	struct trace_batch *events;
	struct trace_import import = { .source = trace_source_of_bytes(bytes, "stream", diag),
		.name = "stream",
		.opts = &(struct trace_import_opts){ 0 },
		.diag = diag,
		.next = model_sink(&events) };

	trace_stream_read(&import);
	trace_source_free(import.source);
	trace_stages_free(import.next);
	return events;
}

START_TEST(events_and_counts_come_back)
{
	struct trace_diagnostics written = { .counts[TRACE_COUNT_LOST_EVENTS] = 7 }, read = { 0 };
	struct trace_batch *events = make_events(_i, _i * _i * 3000);
	struct trace_buf bytes = write_stream(events, _i, &written);
	struct trace_batch *back = read_stream(trace_buf_str(&bytes), &read);
	char *want = model_dump(events, ALL_FIELDS), *got = model_dump(back, ALL_FIELDS);

	ck_assert(strcmp(got, want) == 0);
	ck_assert_mem_eq(read.counts, written.counts, sizeof(read.counts));
	free(want);
	free(got);
	trace_buf_free(&bytes);
	trace_batch_free(events);
	trace_batch_free(back);
}
END_TEST

START_TEST(bytes_depend_on_events_alone)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_batch *events = make_events(1, 70000);

	trace_workers_set_threads(1);

	struct trace_buf first = write_stream(events, 1, &diag);

	trace_workers_set_threads(4);

	struct trace_buf second = write_stream(events, 1 << 20, &diag);

	ck_assert(trace_str_equal(trace_buf_str(&first), trace_buf_str(&second)));
	trace_buf_free(&first);
	trace_buf_free(&second);
	trace_batch_free(events);
}
END_TEST

static void
expect_damage(struct trace_str bytes, size_t place)
{
	struct trace_diagnostics diag = { 0 };

	trace_batch_free(read_stream(bytes, &diag));
	ck_assert_msg(trace_diagnostics_is_damaged(&diag), "damage at byte %zu went untold", place);
}

START_TEST(every_cut_and_flip_is_told)
{
	struct trace_batch *events = make_events(1, 40);
	struct trace_buf bytes = write_stream(events, 1, &(struct trace_diagnostics){ 0 });

	for (size_t at = 0; at < bytes.len; at++) {
		if (at > 0)
			expect_damage((struct trace_str){ bytes.bytes, at }, at);
		bytes.bytes[at] ^= 0x10;
		expect_damage(trace_buf_str(&bytes), at);
		bytes.bytes[at] ^= 0x10;
	}
	trace_buf_free(&bytes);
	trace_batch_free(events);
}
END_TEST

START_TEST(a_false_claim_of_order_is_damage)
{
	struct trace_batch *events = model_parse("i 5 a, i 3 b, i 6 c");
	struct trace_diagnostics diag = { 0 };

	events->order = TRACE_SORTED;

	struct trace_buf bytes = write_stream(events, 1, &diag);
	struct trace_batch *back = read_stream(trace_buf_str(&bytes), &diag);
	char *got = model_dump(back, "name,flags");

	ck_assert_str_eq(got, "a, b late, c");
	ck_assert(trace_diagnostics_is_damaged(&diag));
	free(got);
	trace_buf_free(&bytes);
	trace_batch_free(events);
	trace_batch_free(back);
}
END_TEST

START_TEST(unknown_types_are_skipped_and_counted)
{
	struct trace_batch *events = model_parse("i 1 a, i 2 future, i 3 b");
	struct trace_diagnostics diag = { 0 };

	events->events[1].type = 200;

	struct trace_buf bytes = write_stream(events, 1, &diag);
	char end_marker[TRACE_FRAME_HEADER_BYTES];

	bytes.len -= sizeof(end_marker);
	memcpy(end_marker, bytes.bytes + bytes.len, sizeof(end_marker));
	trace_frame_close(&bytes, trace_frame_open(&bytes), '?');
	trace_buf_put(&bytes, end_marker, sizeof(end_marker));

	struct trace_batch *back = read_stream(trace_buf_str(&bytes), &diag);
	char *got = model_dump(back, "name");

	ck_assert_str_eq(got, "a, b");
	ck_assert_uint_eq(diag.counts[TRACE_COUNT_UNKNOWN_RECORDS], 2);
	ck_assert(!trace_diagnostics_is_damaged(&diag));
	free(got);
	trace_buf_free(&bytes);
	trace_batch_free(events);
	trace_batch_free(back);
}
END_TEST

START_TEST(a_newer_version_is_refused)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_buf bytes = { 0 };

	trace_frame_open(&bytes);
	trace_buf_put_varint(&bytes, TRACE_STREAM_VERSION + 1);
	trace_frame_close(&bytes, 0, TRACE_FRAME_HEADER);
	trace_batch_free(read_stream(trace_buf_str(&bytes), &diag));
	ck_assert_ptr_nonnull(strstr(diag.error, "newer than this tracepipe"));
	trace_buf_free(&bytes);
}
END_TEST

/* A stream may state any depth, so none may size an array. */
START_TEST(a_stated_depth_takes_no_memory)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_batch *events = model_parse("X 0+5 node");
	int fd = memfd_create("protobuf", 0);
	struct trace_output *output = trace_output_of_fd(fd, "protobuf", &diag);
	struct trace_stage *sink =
	    trace_export_new(&(struct trace_export_opts){ .format = "perfetto" }, output, &diag);
	struct rusage before, after;

	events->events[0].type = TRACE_TYPE_NODE;
	events->events[0].depth = 100000000;
	getrusage(RUSAGE_SELF, &before);
	ck_assert_int_eq(model_run(events, 1, 1, &diag, (struct trace_stage *[]){ sink, NULL }), 0);
	getrusage(RUSAGE_SELF, &after);
	ck_assert_int_lt(after.ru_maxrss - before.ru_maxrss, 100 << 10);
	ck_assert_uint_gt(trace_output_offset(output), 0);
	trace_output_free(output);
	close(fd);
	trace_batch_free(events);
}
END_TEST

void
add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, events_and_counts_come_back, 0, 5);
	tcase_add_test(tests, bytes_depend_on_events_alone);
	tcase_add_test(tests, every_cut_and_flip_is_told);
	tcase_add_test(tests, a_false_claim_of_order_is_damage);
	tcase_add_test(tests, unknown_types_are_skipped_and_counted);
	tcase_add_test(tests, a_newer_version_is_refused);
	tcase_add_test(tests, a_stated_depth_takes_no_memory);
}
