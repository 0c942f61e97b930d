#include "export/json/json.h"

#include "export/json/event.h"
#include "export/json/members.h"
#include "export/json/ties.h"
#include "export/json/viewer.h"
#include "export/state_bounds.h"
#include "export/state_inputs.h"
#include "stream/renderer.h"

#define OPENING "{\"traceEvents\":["

enum { USUAL_EVENT_BYTES = 256 };

struct json_sink {
	struct trace_stage stage;
	struct trace_renderer renderer;
	struct trace_json_members members;
	bool has_events;
	struct trace_buf text;
};

static void
render_events(const void *context, const struct trace_batch *batch, struct trace_buf *out)
{
	struct trace_builder builder = { 0 };
	struct trace_text_cache cache = { 0 };

	(void)context;
	trace_buf_room(out, batch->count * USUAL_EVENT_BYTES);
	for (size_t i = 0; i < batch->count; i++) {
		trace_event_prefetch(batch->events, i, batch->count);
		if (trace_json_shows(&batch->events[i]))
			trace_json_put_event(out, &batch->events[i], &builder, &cache);
	}
	trace_builder_free(&builder);
}

/* The first event takes no comma, so it is written here, and then hidden in the batch. */
static int
write_first_event(struct json_sink *sink, struct trace_batch *batch)
{
	struct trace_builder builder = { 0 };

	for (size_t i = 0; i < batch->count && sink->text.len == 0; i++) {
		if (trace_json_shows(&batch->events[i]))
			trace_json_put_event(&sink->text, &batch->events[i], &builder, NULL);
		batch->events[i].type = TRACE_TYPE_CONTROL;
	}
	trace_builder_free(&builder);
	if (sink->text.len == 0)
		return 0;
	sink->has_events = true;
	trace_buf_consume(&sink->text, 1);
	if (trace_output_write(sink->renderer.output, TRACE_STR(OPENING)) < 0)
		return -1;
	return trace_output_drain(sink->renderer.output, &sink->text);
}

static int
take_untimed(struct json_sink *sink, const struct trace_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		if (event->type == TRACE_TYPE_META && event->phase == TRACE_META_MEMBER) {
			trace_json_members_add(&sink->members, event);
		} else if (event->type == TRACE_TYPE_NODE || event->type == TRACE_TYPE_ROW) {
			return trace_fail(sink->stage.diag,
			    "a call tree or statistics have no times to show as trace JSON; try --jsonl");
		}
	}
	return 0;
}

static int
json_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct json_sink *sink = (struct json_sink *)stage;
	bool flushes = batch->flush;

	if (take_untimed(sink, batch) < 0 ||
	    (!sink->has_events && write_first_event(sink, batch) < 0)) {
		trace_batch_free(batch);
		return -1;
	}
	if (trace_renderer_push(&sink->renderer, batch) < 0)
		return -1;
	return flushes ? trace_renderer_flush(&sink->renderer) : 0;
}

static int
json_finish(struct trace_stage *stage)
{
	struct json_sink *sink = (struct json_sink *)stage;

	if (trace_renderer_drain(&sink->renderer) < 0)
		return -1;
	trace_buf_puts(&sink->text, sink->has_events ? "\n]" : OPENING "\n]");
	trace_json_members_put(&sink->members, &sink->text);
	trace_buf_puts(&sink->text, "}\n");
	return trace_output_drain(sink->renderer.output, &sink->text);
}

static void
json_free(struct trace_stage *stage)
{
	struct json_sink *sink = (struct json_sink *)stage;

	trace_renderer_free(&sink->renderer);
	trace_json_members_free(&sink->members);
	trace_buf_free(&sink->text);
	free(sink);
}

struct trace_stage *
trace_json_sink_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	struct json_sink *sink = TRACE_NEW(struct json_sink);

	(void)diag;
	sink->stage =
	    (struct trace_stage){ .push = json_push, .finish = json_finish, .free = json_free };
	sink->renderer = (struct trace_renderer){ .output = output, .render = render_events };
	if (!opts->is_raw)
		return trace_state_bounds_new(trace_state_inputs_new(
		    trace_json_viewer_new(trace_export_max_bytes(opts), false, &sink->stage)));

	struct trace_stage *ties = trace_ties_new();

	ties->next = &sink->stage;
	return ties;
}
