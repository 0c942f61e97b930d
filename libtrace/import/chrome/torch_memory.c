#include "import/chrome/torch_memory.h"

#include "model/value.h"

#define MARK TRACE_STR("counterAdded")

static bool
needs_counter(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_INSTANT &&
	    trace_str_is(trace_text_str(event->label->name), "[memory]") &&
	    trace_value_member(trace_text_str(event->args), TRACE_STR("Total Allocated")).len > 0 &&
	    trace_value_member(trace_text_str(event->extra), MARK).len == 0;
}

/* As PyTorch names devices. The types are those of c10::DeviceType. */
static const struct trace_text *
device_of(struct trace_builder *builder, struct trace_str args, struct trace_buf *name)
{
	struct trace_str type =
	    trace_value_text(trace_value_member(args, TRACE_STR("Device Type")));
	struct trace_str id = trace_value_text(trace_value_member(args, TRACE_STR("Device Id")));

	name->len = 0;
	if (trace_str_is(type, "0") || trace_str_is(type, "1")) {
		trace_buf_puts(name, trace_str_is(type, "0") ? "cpu" : "cuda");
	} else {
		trace_buf_puts(name, "device");
		trace_buf_put_str(name, type);
	}
	if (id.len > 0 && !trace_str_is(id, "-1")) {
		trace_buf_putc(name, ':');
		trace_buf_put_str(name, id);
	}
	return trace_builder_text(builder, trace_buf_str(name));
}

static const struct trace_text *
totals_of(struct trace_builder *builder, struct trace_str args, struct trace_buf *object)
{
	struct trace_cursor members = trace_value_enter(args);

	object->len = 0;
	trace_value_put_tag(object, TRACE_VALUE_OBJECT);
	for (struct trace_str key, value; trace_value_next_member(&members, &key, &value);) {
		if (trace_str_is(key, "Total Allocated") || trace_str_is(key, "Total Reserved")) {
			trace_value_put_string(object, key);
			trace_buf_put_str(object, value);
		}
	}
	trace_value_put_tag(object, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(object));
}

static struct trace_event
counter_of(
    struct trace_builder *builder, const struct trace_event *instant, struct trace_buf *scratch)
{
	struct trace_event counter = *trace_blank_event();

	counter.type = TRACE_TYPE_COUNTER;
	counter.phase = 'C';
	counter.ts = instant->ts;
	counter.track = instant->track;
	counter.label = instant->label;
	counter.flags = TRACE_FLAG_ID_QUOTED;
	counter.id = device_of(builder, trace_text_str(instant->args), scratch);
	counter.args = totals_of(builder, trace_text_str(instant->args), scratch);
	return counter;
}

static void
mark(struct trace_builder *builder, struct trace_event *instant, struct trace_buf *scratch)
{
	scratch->len = 0;
	trace_value_put_tag(scratch, TRACE_VALUE_OBJECT);
	trace_value_put_string(scratch, MARK);
	trace_value_put_tag(scratch, TRACE_VALUE_TRUE);
	trace_value_put_tag(scratch, TRACE_VALUE_CLOSE);

	const struct trace_text *member = trace_builder_value(builder, trace_buf_str(scratch));

	instant->extra = trace_text_merge(builder->batch->arena, scratch, instant->extra, member);
}

/* The batch grows first, and is then filled from its end, so that each event moves only once. */
void
trace_chrome_add_memory_counters(struct trace_builder *builder)
{
	struct trace_batch *batch = trace_builder_batch(builder);
	struct trace_buf scratch = { 0 };
	size_t from = batch->count;

	for (size_t i = 0; i < from; i++) {
		if (needs_counter(&batch->events[i]))
			trace_batch_add(batch, trace_blank_event());
	}
	for (size_t to = batch->count; to > from;) {
		struct trace_event event = batch->events[--from];

		if (needs_counter(&event)) {
			batch->events[--to] = counter_of(builder, &event, &scratch);
			mark(builder, &event, &scratch);
		}
		batch->events[--to] = event;
	}
	trace_buf_free(&scratch);
}
