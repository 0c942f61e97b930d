#include "sort/sorter.h"

#include "stream/spill/external_sort.h"

/* What the events of one source cover, and what it says of its origin. Each may be TRACE_NONE. */
struct bounds {
	int64_t first, last, origin;
	bool has_window; /* a filter cut the source to one */
};

static const struct bounds no_bounds = { TRACE_NONE, TRACE_NONE, TRACE_NONE, false };

struct sorter {
	struct trace_stage stage;
	struct trace_sort_opts opts;
	trace_sort_order *order;
	struct trace_external_sort *held;

	TRACE_ARRAY(struct bounds) sources; /* of what is held; the last is being read */
	bool is_holding;  /* some of the input is held, so the rest cannot pass it */
	bool has_started; /* the start event is out */
	bool has_nested_slices;
	bool follows_live_source; /* and has yet to say so */
	int64_t floor;            /* all up to this time has left, or may */
	int64_t origin,
	    shift_ns; /* of the first source to leave; of the one that is passing through */
};

/* What the batches that leave say of their order. */
static enum trace_order
stated_order(const struct sorter *sorter)
{
	return sorter->has_nested_slices && !sorter->opts.feeds_slicer ? TRACE_SORTED_SLICES
								       : TRACE_SORTED;
}

static int
emit(struct sorter *sorter, struct trace_batch *batch)
{
	batch->order = stated_order(sorter);
	return trace_stage_pass(&sorter->stage, batch);
}

/* Widens bounds to hold other. The first origin stays. */
static void
add_bounds(struct bounds *bounds, struct bounds other)
{
	if (bounds->first == TRACE_NONE ||
	    (other.first != TRACE_NONE && other.first < bounds->first))
		bounds->first = other.first;
	bounds->last = TRACE_MAX(bounds->last, other.last);
	if (bounds->origin == TRACE_NONE)
		bounds->origin = other.origin;
	bounds->has_window |= other.has_window;
}

/* Finds the bounds. An upstream start adds to them and is dropped, as the sorter writes its own. */
static void
survey(struct sorter *sorter, struct trace_batch *batch)
{
	struct bounds *bounds = &sorter->sources.items[sorter->sources.count - 1];
	int64_t first = INT64_MAX, last = TRACE_NONE;
	bool has_nested_slices = false;
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		if (trace_event_is_timed(event)) {
			first = TRACE_MIN(first, event->ts);
			last = TRACE_MAX(last, trace_event_end(event));
			has_nested_slices |= trace_event_is_sliced(event);
		} else if (trace_event_is_control(event, TRACE_CONTROL_INPUT_END)) {
			add_bounds(bounds,
			    (struct bounds){ TRACE_NONE, TRACE_NONE, event->origin, false });
		} else if (trace_event_is_control(event, TRACE_CONTROL_WINDOW)) {
			bounds->has_window = true;
		} else if (trace_event_is_control(event, TRACE_CONTROL_START)) {
			add_bounds(bounds,
			    (struct bounds){ event->ts, event->self, event->origin, false });
			continue;
		}
		if (kept++ != i)
			batch->events[kept - 1] = *event;
	}
	batch->count = kept;
	sorter->has_nested_slices |= has_nested_slices;
	if (last != TRACE_NONE)
		add_bounds(bounds, (struct bounds){ first, last, TRACE_NONE, false });
}

/* One source's window must not cut the others, so each that has none gets its bounds for one. */
static void
add_whole_windows(const struct sorter *sorter, struct trace_batch *batch)
{
	for (size_t i = 0; i < sorter->sources.count; i++) {
		const struct bounds *source = &sorter->sources.items[i];

		if (!source->has_window && source->first != TRACE_NONE)
			trace_batch_add_control(batch, TRACE_CONTROL_WINDOW, source->first)->self =
			    source->last;
	}
}

static int
emit_start(struct sorter *sorter, int64_t until)
{
	struct bounds bounds = no_bounds;

	for (size_t i = 0; i < sorter->sources.count; i++)
		add_bounds(&bounds, sorter->sources.items[i]);
	if (bounds.first == TRACE_NONE || bounds.first > until)
		return 0;

	struct trace_batch *batch = trace_batch_new(1);
	struct trace_event *start =
	    trace_batch_add_control(batch, TRACE_CONTROL_START, bounds.first);

	/* While input still comes, how much of it was seen depends on how it was batched. */
	if (until == INT64_MAX) {
		start->self = bounds.last;
		start->origin = bounds.origin;
		if (bounds.has_window)
			add_whole_windows(sorter, batch);
	}
	sorter->has_started = true;
	return emit(sorter, batch);
}

/* Passes on the events up to the floor. Nested ones at the floor wait: their parents may follow. */
static int
release(struct sorter *sorter)
{
	if (!sorter->has_started && emit_start(sorter, sorter->floor) < 0)
		return -1;
	return trace_external_sort_replay_until(sorter->held,
	    (struct trace_sort_key){ sorter->floor, 0 }, sorter->stage.next, stated_order(sorter));
}

static int64_t
shift_to(int64_t common_origin, int64_t origin)
{
	return origin != TRACE_NONE ? trace_subtract_clamped(origin, common_origin) : 0;
}

/*
 * Puts the sources that state an origin on one clock. That is the clock of a source that has left
 * already, if one has; or else that of the earliest, so that no time turns negative.
 */
static int
align(struct sorter *sorter)
{
	int64_t *shifts_ns = trace_realloc(NULL, sorter->sources.count, sizeof(*shifts_ns));
	int64_t earliest = INT64_MAX;

	for (size_t i = 0; i < sorter->sources.count; i++) {
		if (sorter->sources.items[i].origin != TRACE_NONE)
			earliest = TRACE_MIN(earliest, sorter->sources.items[i].origin);
	}
	if (sorter->origin != TRACE_NONE)
		earliest = sorter->origin;
	for (size_t i = 0; i < sorter->sources.count; i++) {
		struct bounds *source = &sorter->sources.items[i];

		shifts_ns[i] = shift_to(earliest, source->origin);
		trace_shift_time(&source->first, shifts_ns[i]);
		trace_shift_time(&source->last, shifts_ns[i]);
		trace_shift_time(&source->origin, -shifts_ns[i]);
	}

	int status = trace_external_sort_shift(sorter->held, shifts_ns);

	free(shifts_ns);
	return status;
}

static int
start_source(struct sorter *sorter)
{
	*TRACE_PUSH(sorter->sources) = no_bounds;
	return trace_external_sort_set_group(sorter->held, (uint32_t)sorter->sources.count - 1);
}

/* Passes on all that is held, and starts afresh. */
static int
drain(struct sorter *sorter)
{
	bool is_apart = sorter->opts.inputs == TRACE_INPUTS_APART;
	bool has_others = sorter->sources.count > 1 || (sorter->origin != TRACE_NONE && !is_apart);

	if ((has_others && sorter->floor == TRACE_NONE && align(sorter) < 0) ||
	    (!sorter->has_started && emit_start(sorter, INT64_MAX) < 0) ||
	    trace_external_sort_replay(sorter->held, sorter->stage.next, stated_order(sorter)) < 0)
		return -1;
	if (sorter->origin == TRACE_NONE && !is_apart)
		sorter->origin = sorter->sources.items[0].origin;
	sorter->sources.count = 0;
	sorter->is_holding = sorter->has_started = false;
	sorter->floor = TRACE_NONE;
	return start_source(sorter);
}

static int
hold(struct sorter *sorter, struct trace_batch *batch)
{
	sorter->is_holding |= batch->count > 0;
	survey(sorter, batch);
	return trace_external_sort_add(sorter->held, batch);
}

/* Holds what came before an event that cannot wait its turn, and lets that one go ahead. */
static int
pass_early(struct sorter *sorter, struct trace_batch *batch, size_t start, size_t index)
{
	struct trace_event *event = &batch->events[index];

	if (trace_event_is_timed(event) && (event->flags & TRACE_FLAG_LATE) == 0) {
		event->flags |= TRACE_FLAG_LATE;
		trace_diagnostics_count(sorter->stage.diag, TRACE_COUNT_LATE_EVENTS, 1);
	}
	if (hold(sorter, trace_batch_copy(batch, start, index - start)) < 0 || release(sorter) < 0)
		return -1;
	sorter->has_nested_slices |= trace_event_is_sliced(event);
	return emit(sorter, trace_batch_copy(batch, index, 1));
}

/* Raises the floor event by event, so that what is late does not depend on the batches. */
static int
hold_live(struct sorter *sorter, struct trace_batch *batch)
{
	size_t start = 0;

	if (sorter->floor == TRACE_NONE && !sorter->opts.has_window)
		return hold(sorter, batch);
	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];
		struct trace_sort_key key;

		sorter->order(event, 1, &key);
		if (key.key < sorter->floor &&
		    !trace_event_is_control(event, TRACE_CONTROL_START)) {
			if (pass_early(sorter, batch, start, i) < 0) {
				trace_batch_free(batch);
				return -1;
			}
			start = i + 1;
		} else if (sorter->opts.has_window && trace_event_is_timed(event)) {
			sorter->floor = TRACE_MAX(
			    sorter->floor, trace_subtract_clamped(key.key, sorter->opts.window_ns));
		}
	}
	batch->count -= start;
	memmove(batch->events, batch->events + start, batch->count * sizeof(*batch->events));
	return hold(sorter, batch);
}

static int
take_live(struct sorter *sorter, struct trace_batch *batch, int64_t watermark)
{
	bool flushes = batch->flush;

	if (hold_live(sorter, batch) < 0)
		return -1;
	sorter->floor = TRACE_MAX(sorter->floor, watermark);
	if (sorter->floor == TRACE_NONE || (watermark == TRACE_NONE && !sorter->opts.has_window))
		return 0;
	if (release(sorter) < 0)
		return -1;
	if (!flushes)
		return 0;
	batch = trace_batch_new(0);
	batch->order = TRACE_SORTED;
	batch->watermark = sorter->floor;
	batch->flush = true;
	return trace_stage_pass(&sorter->stage, batch);
}

/* A stream that is joined to one that has already left can only be aligned on that one. */
static int
pass_through(struct sorter *sorter, struct trace_batch *batch)
{
	for (size_t i = 0; !sorter->has_started && i < batch->count; i++) {
		const struct trace_event *start = &batch->events[i];

		if (!trace_event_is_control(start, TRACE_CONTROL_START))
			continue;
		if (sorter->origin == TRACE_NONE || sorter->opts.inputs == TRACE_INPUTS_APART)
			sorter->origin = start->origin;
		sorter->shift_ns = shift_to(sorter->origin, start->origin);
		sorter->has_started = true;
	}
	trace_batch_shift(batch, sorter->shift_ns);
	if (batch->ends_source) {
		sorter->has_started = false;
		sorter->shift_ns = 0;
	}
	return trace_stage_pass(&sorter->stage, batch);
}

static bool
can_pass_through(const struct sorter *sorter, const struct trace_batch *batch)
{
	const struct trace_sort_opts *opts = &sorter->opts;

	return opts->feeds_slicer && !sorter->is_holding &&
	    (opts->inputs == TRACE_INPUTS_AS_THEY_COME || opts->inputs == TRACE_INPUTS_APART) &&
	    (batch->order == TRACE_SORTED || batch->order == TRACE_SLICED);
}

static int
sorter_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct sorter *sorter = (struct sorter *)stage;
	const struct trace_sort_opts *opts = &sorter->opts;
	bool ends_source = batch->ends_source;
	int status;

	if (sorter->follows_live_source && batch->count > 0) {
		trace_note(stage->diag,
		    "an input that follows a live one is sorted by itself; name both as files to merge them");
		sorter->follows_live_source = false;
	}
	if (can_pass_through(sorter, batch))
		return pass_through(sorter, batch);
	if (opts->inputs == TRACE_INPUTS_HELD ||
	    (sorter->sources.count > 1 && sorter->floor == TRACE_NONE)) {
		status = hold(sorter, batch);
	} else {
		/* A sliced stream's watermarks speak of ends, which say nothing of starts. */
		status = take_live(sorter, batch,
		    batch->order != TRACE_SLICED || opts->feeds_slicer ? batch->watermark
								       : TRACE_NONE);
	}
	if (status < 0 || !ends_source)
		return status;
	/* A live source has left by now, so the next cannot be merged with it. Time starts again.
	 */
	sorter->follows_live_source |= sorter->floor != TRACE_NONE && !opts->feeds_slicer;
	if (opts->inputs == TRACE_INPUTS_APART || sorter->floor != TRACE_NONE)
		return drain(sorter);
	return start_source(sorter);
}

static int
sorter_finish(struct trace_stage *stage)
{
	return drain((struct sorter *)stage);
}

static void
sorter_free(struct trace_stage *stage)
{
	struct sorter *sorter = (struct sorter *)stage;

	trace_external_sort_free(sorter->held);
	free(sorter->sources.items);
	free(sorter);
}

struct trace_stage *
trace_sorter_new(const struct trace_sort_opts *opts, struct trace_diagnostics *diag)
{
	struct sorter *sorter = TRACE_NEW(struct sorter);

	sorter->stage = (struct trace_stage){ .push = sorter_push,
		.finish = sorter_finish,
		.free = sorter_free,
		.gives = TRACE_NEED_SORTED | TRACE_NEED_FIRST_TIME | TRACE_NEED_LAST_TIME };
	sorter->opts = *opts;
	sorter->order = opts->feeds_slicer ? trace_order_by_end : trace_order_by_start;
	sorter->held = trace_external_sort_new(sorter->order, opts->max_bytes, diag);
	*TRACE_PUSH(sorter->sources) = no_bounds;
	sorter->floor = sorter->origin = TRACE_NONE;
	return &sorter->stage;
}
