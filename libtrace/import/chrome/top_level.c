/* The meaning of the top-level keys. */
#include "import/chrome/document.h"
#include "import/chrome/v8.h"
#include "model/bounds.h"

const char *const trace_chrome_document_keys[] = { "traceEvents", "systemTraceEvents",
	"stackFrames", NULL };

static void
pass_through(struct trace_builder *builder, struct trace_str key, struct trace_str value)
{
	struct trace_event *member = trace_builder_event(builder, TRACE_TYPE_META, TRACE_NONE);

	member->phase = TRACE_META_MEMBER;
	member->label = trace_builder_label(builder, &(struct trace_label_spec){ .name = key });
	member->args = trace_builder_value(builder, value);
	trace_bounds_restore(member);
}

int
trace_chrome_take_member(struct chrome_document *document, struct trace_chunk *chunk,
    struct trace_str key, struct trace_str value)
{
	int64_t origin = trace_origin_of_member(key, value);

	trace_chrome_gather_member(&document->profiles, key, value);
	document->has_trace |= trace_v8_is_call_tree(key, value);
	if (origin != TRACE_NONE) {
		trace_batch_add_control(
		    trace_builder_batch(&chunk->builder), TRACE_CONTROL_INPUT_END, TRACE_NONE)
		    ->origin = origin;
	}
	pass_through(&chunk->builder, key, value);
	return 0;
}

void
trace_chrome_note_names(struct chrome_document *document, const struct trace_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		if (event->type != TRACE_TYPE_META)
			continue;
		if (trace_str_is(trace_text_str(event->label->name), "thread_name"))
			trace_map_put(&document->named, event->track->key);
		else if (trace_str_is(trace_text_str(event->label->name), "process_name"))
			trace_map_put(&document->named, event->track->process_key);
	}
}

int
trace_chrome_take_system_text(
    struct chrome_document *document, struct trace_chunk *chunk, struct trace_str lines)
{
	struct trace_buf value = { 0 };

	if (document->ftrace == NULL && trace_ftrace_recognise(lines))
		document->ftrace = trace_ftrace_new(&document->named);
	if (document->ftrace != NULL) {
		trace_ftrace_take(document->ftrace, chunk, lines, false);
		return 0;
	}
	trace_value_put_string(&value, lines);
	pass_through(&chunk->builder, TRACE_STR("systemTraceEvents"), trace_buf_str(&value));
	trace_buf_free(&value);
	return 0;
}
