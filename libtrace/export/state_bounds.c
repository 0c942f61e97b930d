#include "export/state_bounds.h"

#include "model/arrival.h"
#include "model/bounds.h"
#include "model/extent.h"

struct state_bounds {
	struct trace_stage stage;
	struct trace_extent extent;
	int64_t first, last; /* of the events themselves */
	bool has_events;     /* summaries count here, though not towards the times */
};

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct state_bounds *bounds = (struct state_bounds *)stage;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		trace_extent_observe(&bounds->extent, event);
		if (trace_event_is_control(event, TRACE_CONTROL_ARRIVAL))
			*event = trace_arrival_to_meta(event, batch->arena);
		bounds->has_events |= trace_type_has_time(event->type);
		if (!trace_event_is_timed(event))
			continue;
		bounds->first = TRACE_MIN(bounds->first, event->ts);
		bounds->last = TRACE_MAX(bounds->last, trace_event_end(event));
	}
	return trace_stage_pass(stage, batch);
}

static int
finish(struct trace_stage *stage)
{
	const struct state_bounds *bounds = (struct state_bounds *)stage;
	const struct trace_extent *extent = &bounds->extent;
	int64_t since = trace_extent_first(extent), until = trace_extent_last(extent);
	bool is_wider = extent->trace_first < bounds->first || extent->trace_last > bounds->last;
	bool is_cut = since <= until && (since > extent->trace_first || until < extent->trace_last);
	struct trace_builder builder = { 0 };

	if (!bounds->has_events || !extent->has_times || !(is_wider || is_cut))
		return 0;
	if (is_wider)
		trace_bounds_add_member(
		    &builder, TRACE_CONTROL_START, extent->trace_first, extent->trace_last);
	if (is_cut)
		trace_bounds_add_member(&builder, TRACE_CONTROL_WINDOW, since, until);

	struct trace_batch *batch = trace_builder_take(&builder);

	trace_builder_free(&builder);
	batch->order = TRACE_SLICED;
	return trace_stage_pass(stage, batch);
}

static void
free_state_bounds(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
trace_state_bounds_new(struct trace_stage *sink)
{
	struct state_bounds *bounds = TRACE_NEW(struct state_bounds);

	bounds->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_state_bounds,
		.needs = TRACE_NEED_SLICED,
		.next = sink };
	bounds->first = INT64_MAX;
	bounds->last = INT64_MIN;
	return &bounds->stage;
}
