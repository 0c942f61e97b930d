#include "export/relative.h"

struct relative {
	struct trace_stage stage;
	int64_t first;
};

static int
relative_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct relative *relative = (struct relative *)stage;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (relative->first == TRACE_NONE &&
		    (trace_event_is_control(event, TRACE_CONTROL_START) ||
			trace_event_is_timed(event)))
			relative->first = event->ts;
		if (relative->first != TRACE_NONE &&
		    (trace_event_is_control(event, TRACE_CONTROL_START) ||
			trace_event_is_control(event, TRACE_CONTROL_WINDOW)))
			trace_shift_time(&event->self, -relative->first);
		/* What stands outside time, and would lie before the start, stands at the start. */
		if (relative->first != TRACE_NONE)
			trace_shift_time(&event->ts, -relative->first);
		if (!trace_event_is_timed(event) && event->ts != TRACE_NONE)
			event->ts = relative->first != TRACE_NONE ? TRACE_MAX(event->ts, 0) : 0;
	}
	if (relative->first != TRACE_NONE)
		trace_shift_time(&batch->watermark, -relative->first);
	return trace_stage_pass(stage, batch);
}

static void
relative_free(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
trace_relative_new(struct trace_stage *sink)
{
	struct relative *relative = TRACE_NEW(struct relative);

	relative->stage = (struct trace_stage){ .push = relative_push,
		.free = relative_free,
		.needs = sink->needs | TRACE_NEED_FIRST_TIME,
		.next = sink };
	relative->first = TRACE_NONE;
	return &relative->stage;
}
