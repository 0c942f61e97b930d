#include "export/timeline/flame_chart.h"

#include "model/unit.h"

/* A longer sample is cut, so that its end is a time. */
#define MAX_PERIOD_NS (INT64_C(1) << 59)

/* Ends the frames beyond the first `kept`. */
static int
close_frames(struct flame_chart *chart, struct pyramid *pyramid, size_t kept, int64_t end)
{
	while (chart->frames.count > kept) {
		size_t depth = --chart->frames.count;
		const struct open_frame *frame = &chart->frames.items[depth];
		struct box box = { .start = frame->start,
			.dur = end - frame->start,
			.self = end - frame->start - frame->callees_ns,
			.row = (uint16_t)TRACE_MIN(depth, TRACK_MAX_ROWS - (size_t)1),
			.rows_below_parent = depth > 0 && depth < TRACK_MAX_ROWS };

		if (depth > 0)
			chart->frames.items[depth - 1].callees_ns += box.dur;
		if (trace_pyramid_add(pyramid, box, frame->stack, TRACE_NO_STR) != 0)
			return -1;
	}
	return 0;
}

static int64_t
expected_ns(const struct flame_chart *chart)
{
	return chart->last_period_ns > 0 ? chart->last_period_ns : chart->usual_gap_ns;
}

/*
 * A sample lasts until the next, unless that comes so late that the thread cannot have run all the
 * while. Where the cost is no time, as with cycles, a moving average of the gaps stands in for it.
 */
static int64_t
end_of_last_sample(struct flame_chart *chart, int64_t next_start)
{
	int64_t gap = next_start - chart->last_start, usual = chart->usual_gap_ns;
	int64_t expected = expected_ns(chart);

	if (usual == 0 || gap < usual / 8)
		chart->usual_gap_ns = gap;
	else
		chart->usual_gap_ns += (TRACE_MIN(gap, 2 * usual) - usual) / 4;
	return expected == 0 || gap / 2 <= expected ? next_start : chart->last_start + expected;
}

/* How many frames from the root the stack shares with the last sample. */
static size_t
count_shared(const struct flame_chart *chart, const struct trace_stack *stack)
{
	size_t shared = TRACE_MIN(chart->frames.count, stack->depth + (size_t)1);

	/* Names are compared, since a wait's frames have another category than a CPU sample's. */
	for (; stack != NULL; stack = stack->parent) {
		if (stack->depth < shared &&
		    trace_text_hash(stack->label->name) !=
			trace_text_hash(chart->frames.items[stack->depth].stack->label->name))
			shared = stack->depth;
	}
	return shared;
}

static int64_t
period_ns(const struct trace_event *sample)
{
	int64_t cost = trace_sample_cost(sample);
	enum trace_unit unit = trace_sampled_unit(
	    trace_text_str(sample->label->cat), cost, trace_sample_count(sample));

	return unit == TRACE_UNIT_NANOSECONDS ? TRACE_MIN(cost, MAX_PERIOD_NS) : 0;
}

int
trace_flame_chart_add(struct flame_chart *chart, struct pyramid *pyramid,
    const struct trace_event *sample, int64_t start)
{
	struct trace_stack bare = { trace_stack_hash(NULL, sample->label), .label = sample->label };
	const struct trace_stack *stack = sample->stack != NULL ? sample->stack : &bare;

	if (chart->frames.count > 0) {
		int64_t end = end_of_last_sample(chart, start);
		size_t kept = end == start ? count_shared(chart, stack) : 0;

		if (close_frames(chart, pyramid, kept, end) != 0)
			return -1;
	}
	while (chart->frames.count <= stack->depth)
		*TRACE_PUSH(chart->frames) = (struct open_frame){ .start = start };
	chart->bare_frame = bare;
	for (stack = sample->stack != NULL ? sample->stack : &chart->bare_frame; stack != NULL;
	     stack = stack->parent)
		chart->frames.items[stack->depth].stack = stack;
	chart->last_start = start;
	chart->last_period_ns = period_ns(sample);
	return 0;
}

int64_t
trace_flame_chart_last_time(const struct flame_chart *chart)
{
	return chart->last_start + TRACE_MIN(expected_ns(chart), MAX_PERIOD_NS);
}

int
trace_flame_chart_end(struct flame_chart *chart, struct pyramid *pyramid)
{
	int64_t end = trace_flame_chart_last_time(chart);

	chart->usual_gap_ns = 0;
	return close_frames(chart, pyramid, 0, end);
}
