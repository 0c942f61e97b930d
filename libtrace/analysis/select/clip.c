#include "analysis/select/clip.h"

/*
 * The children that were seen may account for less than the slice's duration less its self. In a
 * whole trace the rest is a child that outlives the slice, and so covers its end. After a filter
 * the rest could lie anywhere.
 */
static int64_t
self_within(
    const struct trace_event *slice, struct trace_period cut, const struct trace_covered *seen)
{
	int64_t dur = trace_subtract_clamped(cut.end, cut.start), end = trace_event_end(slice);

	if (slice->self == slice->dur || dur == 0)
		return dur;
	if (slice->self == TRACE_NONE || slice->self <= 0)
		return slice->self;

	int64_t unseen = slice->dur - slice->self - seen->before.ns;

	if (unseen != 0 &&
	    (unseen < 0 || (slice->flags & (TRACE_FLAG_FILTERED | TRACE_FLAG_LINKED)) != 0))
		return TRACE_NONE;
	dur -= seen->after.ns +
	    TRACE_MAX(trace_subtract_clamped(cut.end, TRACE_MAX(cut.start, end - unseen)), 0);
	return TRACE_MIN(TRACE_MAX(dur, 0), slice->self);
}

int
trace_clip(struct trace_coverage *coverage, struct trace_period period, struct trace_event *slice,
    struct trace_diagnostics *diag)
{
	struct trace_period cut = { TRACE_MAX(slice->ts, period.start),
		TRACE_MIN(trace_event_end(slice), period.end) };
	struct trace_covered seen = { 0 };

	if (trace_event_is_nested(slice) &&
	    trace_coverage_take(coverage, slice, cut, &seen, diag) < 0)
		return -1;
	if (cut.end < cut.start || (cut.start == slice->ts && cut.end == trace_event_end(slice)))
		return 0;
	slice->self = self_within(slice, cut, &seen);
	slice->ts = cut.start;
	slice->dur = trace_subtract_clamped(cut.end, cut.start);
	/* Nothing says when within the slice its thread had the CPU. */
	slice->tts = slice->tdur = TRACE_NONE;
	return 0;
}
