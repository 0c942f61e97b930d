#include "analysis/select/window.h"

#include "model/needs.h"
#include "model/notes.h"
#include "model/order.h"

bool
trace_parse_time_bound(struct trace_str text, struct trace_time_bound *bound)
{
	bool on_clock = trace_str_starts_with(text, TRACE_STR("@"));

	text = trace_str_after(text, on_clock);

	bool is_negative = trace_str_starts_with(text, TRACE_STR("-"));

	if (!trace_parse_duration(trace_str_after(text, is_negative), &bound->ns) || bound->ns < 0)
		return false;
	bound->base = is_negative ? TRACE_BEFORE_LAST : TRACE_FROM_FIRST;
	if (on_clock) {
		bound->base = TRACE_ON_CLOCK;
		bound->ns = is_negative ? -bound->ns : bound->ns;
	}
	return true;
}

/* The earliest and the latest of the moments, or all time if there are none. */
static struct trace_period
range_of(const struct trace_time_bounds *bounds, int64_t first, int64_t last)
{
	struct trace_period range = { INT64_MAX, -INT64_MAX };

	if (bounds->count == 0)
		return (struct trace_period){ -INT64_MAX, INT64_MAX };
	for (size_t i = 0; i < bounds->count; i++) {
		int64_t time = bounds->items[i].ns;

		if (bounds->items[i].base == TRACE_FROM_FIRST)
			time = trace_add_clamped(first, time);
		else if (bounds->items[i].base == TRACE_BEFORE_LAST)
			time = trace_subtract_clamped(last, time);
		range.start = TRACE_MIN(range.start, time);
		range.end = TRACE_MAX(range.end, time);
	}
	return range;
}

static unsigned
needs_of(const struct trace_time_bounds *bounds)
{
	unsigned needs = 0;

	for (size_t i = 0; i < bounds->count; i++) {
		needs |= bounds->items[i].base == TRACE_BEFORE_LAST ? TRACE_NEED_LAST_TIME : 0;
		needs |= bounds->items[i].base == TRACE_FROM_FIRST ? TRACE_NEED_FIRST_TIME : 0;
	}
	return needs;
}

unsigned
trace_window_needs(const struct trace_select_opts *opts)
{
	return needs_of(&opts->since) | needs_of(&opts->until);
}

void
trace_window_place(struct trace_window *window, int64_t first, int64_t last)
{
	window->period.start = range_of(&window->opts->since, first, last).start;
	window->period.end = range_of(&window->opts->until, first, last).end;
}

/* Not with -v, nor with a context, which keep what lies outside. */
static bool
keeps_inside(const struct trace_select_opts *opts)
{
	return !opts->inverts && !opts->has_context;
}

/* Descendants that are not cut may lie outside too. */
static bool
keeps_only_inside(const struct trace_select_opts *opts)
{
	return keeps_inside(opts) && (!opts->keeps_descendants || opts->clips);
}

static int64_t
clamp(int64_t time, struct trace_period period)
{
	return TRACE_MAX(TRACE_MIN(time, period.end), period.start);
}

/* Takes the window of an earlier filter, and narrows it to what both keep. */
static void
meet_earlier_window(struct trace_window *window, struct trace_event *earlier)
{
	bool is_disjoint = earlier->self < window->period.start || earlier->ts > window->period.end;

	/* Merged inputs state a window each. */
	window->lies_outside = is_disjoint && (window->lies_outside || !window->is_stated);
	window->is_stated = true;
	if (keeps_only_inside(window->opts)) {
		earlier->ts = clamp(earlier->ts, window->period);
		earlier->self = clamp(earlier->self, window->period);
	}
}

static void
follow_control(struct trace_window *window, struct trace_event *control)
{
	if (control->phase == TRACE_CONTROL_START) {
		if (!window->has_start)
			trace_window_place(window, control->ts, control->self);
		window->has_start = true;
		window->is_stated = window->lies_outside = false;
	} else if (control->phase == TRACE_CONTROL_WINDOW) {
		meet_earlier_window(window, control);
	} else if (control->phase == TRACE_CONTROL_INPUT_END) {
		trace_latest_readings_forget_input(&window->counters, control->track->input);
	}
}

/* Takes a reading that is no later than the window's start, and whose successors will all come. */
static void
follow_counter(struct trace_window *window, struct trace_event *reading, struct trace_arena *arena)
{
	if (reading->ts < window->period.start)
		trace_latest_readings_add(&window->counters, reading);
	else
		trace_latest_readings_complete(&window->counters, reading, arena);
}

/* Whether a sliced stream has this event after any reading at that time. */
static bool
follows_readings_at(const struct trace_event *event, int64_t time)
{
	int64_t end = trace_event_end(event);

	return (event->flags & TRACE_FLAG_SUMMARY) == 0 &&
	    (end > time || (end == time && trace_end_tie(event) != 0));
}

/* The events that must come before this one, or NULL. */
static struct trace_batch *
events_due(struct trace_window *window, const struct trace_event *next)
{
	struct trace_period period = window->period;

	if (!trace_type_has_time(next->type) &&
	    !trace_event_is_control(next, TRACE_CONTROL_INPUT_END))
		return NULL;
	/* A later --since still counts from the trace's start, so the start event is left alone. */
	if (!window->is_stated && keeps_only_inside(window->opts)) {
		struct trace_batch *due = trace_batch_new(1);

		trace_batch_add_control(due, TRACE_CONTROL_WINDOW, period.start)->self =
		    TRACE_MAX(period.start, period.end);
		return due;
	}
	if (window->counters.batch != NULL && follows_readings_at(next, period.start))
		return trace_latest_readings_take(&window->counters, period.start);
	return NULL;
}

/* Takes over more, and puts its events before the one at index. */
static void
insert_events(struct trace_batch *batch, size_t index, struct trace_batch *more)
{
	struct trace_event *place;

	while (batch->capacity < batch->count + more->count)
		trace_batch_grow(batch);
	place = batch->events + index;
	memmove(place + more->count, place, (batch->count - index) * sizeof(*place));
	memcpy(place, more->events, more->count * sizeof(*place));
	batch->count += more->count;
	trace_arena_keep(batch->arena, more->arena);
	trace_batch_free(more);
}

void
trace_window_prepare(struct trace_window *window, struct trace_batch *batch)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_batch *due = events_due(window, &batch->events[i]);

		if (due != NULL)
			insert_events(batch, i, due);

		struct trace_event *event = &batch->events[i];

		if (event->type == TRACE_TYPE_CONTROL) {
			follow_control(window, event);
		} else if (window->lies_outside) {
			/* A slice may span both windows, but they have no time in common. */
			if (trace_type_has_time(event->type) && keeps_only_inside(window->opts))
				continue;
		} else if (event->type == TRACE_TYPE_COUNTER && event->ts <= window->period.start &&
		    (event->flags & TRACE_FLAG_LATE) == 0 && keeps_inside(window->opts) &&
		    trace_event_note(event, TRACE_NOTE_SPARSE) == TRACE_NONE) {
			follow_counter(window, event, batch->arena);
		}
		if (kept++ != i)
			batch->events[kept - 1] = *event;
	}
	batch->count = kept;
}

void
trace_window_free(struct trace_window *window)
{
	trace_latest_readings_free(&window->counters);
}
