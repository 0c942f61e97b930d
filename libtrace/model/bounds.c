#include "model/bounds.h"

#include "model/member.h"

#define BOUNDS_MEMBER "tracepipe_bounds"
#define WINDOW_MEMBER "tracepipe_window"

void
trace_bounds_add_member(
    struct trace_builder *builder, enum trace_control phase, int64_t first, int64_t last)
{
	const struct trace_member_number times[] = { { "first_ns", first }, { "last_ns", last } };

	trace_member_add(builder, phase == TRACE_CONTROL_START ? BOUNDS_MEMBER : WINDOW_MEMBER,
	    times, TRACE_COUNT_OF(times));
}

void
trace_bounds_restore(struct trace_event *event)
{
	bool is_window = trace_event_is_member(event, WINDOW_MEMBER);
	int64_t first, last;

	if (!is_window && !trace_event_is_member(event, BOUNDS_MEMBER))
		return;
	if (!trace_member_read(event, "first_ns", &first) ||
	    !trace_member_read(event, "last_ns", &last) || first == TRACE_NONE || first > last)
		return;
	*event = *trace_blank_event();
	event->type = TRACE_TYPE_CONTROL;
	event->phase = is_window ? TRACE_CONTROL_WINDOW : TRACE_CONTROL_START;
	event->ts = first;
	event->self = last;
}
