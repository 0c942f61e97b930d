#include "analysis/select/clip.h"

static int64_t
take_covered_ns(struct trace_clipper *clipper, uint64_t parent)
{
	const struct trace_map_slot *slot = trace_map_find(&clipper->covered_ns, parent);

	if (slot == NULL)
		return 0;

	int64_t covered_ns = (int64_t)slot->number;

	trace_map_remove(&clipper->covered_ns, parent);
	trace_map_remove(&clipper->covered_until, parent);
	return covered_ns;
}

/* Siblings start in the order that they end, so the last end is enough to give their union. */
static void
cover(struct trace_clipper *clipper, uint64_t parent, int64_t start, int64_t end)
{
	struct trace_map_slot *until = trace_map_find(&clipper->covered_until, parent);

	if (until != NULL)
		start = TRACE_MAX(start, (int64_t)until->number);
	else
		until = trace_map_put(&clipper->covered_until, parent);
	until->number = (uint64_t)end;
	trace_map_put(&clipper->covered_ns, parent)->number +=
	    (uint64_t)TRACE_MAX(trace_subtract_clamped(end, start), 0);
}

void
trace_clip(struct trace_clipper *clipper, struct trace_period period, struct trace_event *slice)
{
	int64_t start = TRACE_MAX(slice->ts, period.start);
	int64_t end = TRACE_MIN(trace_event_end(slice), period.end);
	int64_t covered_ns = 0;

	if (slice->stack != NULL) {
		uint64_t lane = trace_event_lane(slice);

		covered_ns = take_covered_ns(clipper, trace_hash_mix(lane, slice->stack->hash));
		if (slice->stack->parent != NULL)
			cover(
			    clipper, trace_hash_mix(lane, slice->stack->parent->hash), start, end);
	}
	if (start == slice->ts && end == trace_event_end(slice))
		return;
	slice->ts = start;
	slice->dur = trace_subtract_clamped(end, start);
	slice->self = TRACE_MIN(slice->self, TRACE_MAX(slice->dur - covered_ns, 0));
	/* Nothing says when within the slice its thread had the CPU. */
	slice->tts = slice->tdur = TRACE_NONE;
}

void
trace_clipper_free(struct trace_clipper *clipper)
{
	trace_map_free(&clipper->covered_ns);
	trace_map_free(&clipper->covered_until);
}
