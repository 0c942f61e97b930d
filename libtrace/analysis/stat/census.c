#include "analysis/stat/census.h"

#include "analysis/stat/visitor.h"

static void
count_track(struct trace_census *census, const struct trace_track *track)
{
	if (track->hash == census->last_track_hash)
		return;
	census->last_track_hash = track->hash;
	if (track->cpu >= 0)
		trace_map_put(&census->cpus, (uint64_t)track->cpu + 1);
	if ((track->traits & TRACE_TRACK_CPU) == 0) {
		trace_map_put(&census->processes, track->process_key);
		trace_map_put(&census->threads, track->key);
	}
}

static void
count_time(struct trace_census *census, const struct trace_event *event)
{
	int64_t end = trace_event_end(event);

	census->first = census->has_times ? TRACE_MIN(census->first, event->ts) : event->ts;
	census->last = census->has_times ? TRACE_MAX(census->last, end) : end;
	census->has_times = true;
}

static int
visit(void *context, const struct trace_event *event, struct trace_diagnostics *diag)
{
	struct trace_census *census = context;

	(void)diag;
	if (event == NULL || event->type == TRACE_TYPE_CONTROL)
		return 0;
	trace_map_put(&census->inputs, (uint64_t)event->track->input + 1);
	for (unsigned flags = event->flags & TRACE_FLAGS_SHOWN; flags != 0; flags &= flags - 1)
		census->flags[__builtin_ctz(flags)]++;
	if ((event->flags & TRACE_FLAG_SUMMARY) != 0)
		return 0;
	census->types[event->type]++;
	if (event->type != TRACE_TYPE_META && event->label->name != NULL)
		trace_map_put(&census->names, event->label->name->hash);
	if (event->type != TRACE_TYPE_INSTANT)
		census->levels = TRACE_MAX(census->levels, event->depth + 1LL);
	if (trace_event_is_timed(event)) {
		count_track(census, event->track);
		count_time(census, event);
	}
	return 0;
}

struct trace_stage *
trace_census_sink(struct trace_census *census)
{
	return trace_visitor_new(visit, census, TRACE_NEED_SLICED);
}

void
trace_census_free(struct trace_census *census)
{
	trace_map_free(&census->inputs);
	trace_map_free(&census->processes);
	trace_map_free(&census->threads);
	trace_map_free(&census->cpus);
	trace_map_free(&census->names);
}
