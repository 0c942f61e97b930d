#include "model/extent.h"

/* The first time stays as it was first seen, since periods are counted from it. */
static void
add_times(struct trace_extent *extent, int64_t first, int64_t last)
{
	if (!extent->has_times)
		extent->trace_first = extent->trace_last = first;
	extent->has_times = true;
	extent->trace_last = TRACE_MAX(extent->trace_last, last);
}

/* Inputs that were cut to different windows are taken to cover all that lies between them. */
static void
add_window(struct trace_extent *extent, int64_t first, int64_t last)
{
	extent->window_first = extent->has_window ? TRACE_MIN(extent->window_first, first) : first;
	extent->window_last = extent->has_window ? TRACE_MAX(extent->window_last, last) : last;
	extent->has_window = true;
}

void
trace_extent_observe(struct trace_extent *extent, const struct trace_event *event)
{
	if (trace_event_is_timed(event)) {
		int64_t end = trace_event_end(event);

		add_times(extent, event->ts, end);
		/* What lies wholly outside the window comes from an input that was not cut. */
		if (extent->has_window &&
		    (end < extent->window_first || event->ts > extent->window_last))
			add_window(extent, extent->trace_first, INT64_MAX);
	} else if (trace_event_is_control(event, TRACE_CONTROL_START)) {
		add_times(extent, event->ts, event->self);
	} else if (trace_event_is_control(event, TRACE_CONTROL_WINDOW)) {
		add_window(extent, event->ts, event->self);
	}
}
