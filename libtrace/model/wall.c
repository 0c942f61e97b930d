#include "model/wall.h"

/* perf adds modifiers and terms to a name, as in "cpu-clock:u" and "cs/period=1/". */
static bool
is_perf_event(struct trace_str event, const char *name)
{
	size_t len = strlen(name);

	return trace_str_starts_with(event, (struct trace_str){ name, len }) &&
	    (event.len == len || event.bytes[len] == ':' || event.bytes[len] == '/');
}

enum trace_wall_part
trace_wall_part_of(struct trace_str event)
{
	if (is_perf_event(event, "cpu-clock") || is_perf_event(event, "task-clock"))
		return TRACE_WALL_CPU;
	if (trace_str_is(event, TRACE_EVENT_OFF_CPU) || is_perf_event(event, "offcpu-time"))
		return TRACE_WALL_WAITS;
	return TRACE_WALL_PARTS;
}

bool
trace_event_counts_switches(struct trace_str event)
{
	return is_perf_event(event, "cs") || is_perf_event(event, "context-switches") ||
	    is_perf_event(event, "sched:sched_switch");
}
