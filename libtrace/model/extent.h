/* The time that a stream covers: its trace, or the window that a filter cut from that. */
#ifndef TRACE_MODEL_EXTENT_H
#define TRACE_MODEL_EXTENT_H

#include "model/event.h"

/* All zeros has seen nothing. */
struct trace_extent {
	bool has_times, has_window;
	int64_t trace_first, trace_last;
	int64_t window_first, window_last;
};

/* Takes every event of the stream. */
void trace_extent_observe(struct trace_extent *extent, const struct trace_event *event);

static inline int64_t
trace_extent_first(const struct trace_extent *extent)
{
	return extent->has_window ? TRACE_MAX(extent->trace_first, extent->window_first)
				  : extent->trace_first;
}

static inline int64_t
trace_extent_last(const struct trace_extent *extent)
{
	return extent->has_window ? TRACE_MIN(extent->trace_last, extent->window_last)
				  : extent->trace_last;
}

#endif
