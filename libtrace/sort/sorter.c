#include "sort/sorter.h"

#include "base/limits.h"
#include "sort/reduce.h"

/* Shares of the memory allowed. The rest is for the stages around the sorter. */
enum { HELD_SHARE = 3, OPEN_SHARE = 6 };

struct sorter {
	struct trace_stage stage;
	const struct trace_sort_opts *opts;
	struct trace_shelf shelf;
	struct trace_merge merge;
	struct trace_piece_list due;
	size_t max_open_bytes;

	uint32_t source;
	bool is_holding;        /* some of the input is on the shelf, so the rest cannot pass it */
	bool has_started;       /* the start event is out */
	bool has_nested_slices; /* in what bypassed the shelf */
	int64_t floor;          /* all up to this time has left, or may */
	int64_t origin, shift_ns; /* of the streams that pass straight through */
};

static int
emit(void *context, struct trace_batch *batch)
{
	struct sorter *sorter = context;
	bool nested = sorter->has_nested_slices || sorter->shelf.has_nested_slices;

	batch->order =
	    nested && sorter->shelf.by != TRACE_SORT_BY_END ? TRACE_SORTED_SLICES : TRACE_SORTED;
	batch->watermark = TRACE_NONE;
	batch->flush = batch->ends_source = false;
	return trace_stage_pass(&sorter->stage, batch);
}

static void
set_up(struct sorter *sorter)
{
	const struct trace_sort_opts *opts = sorter->opts;
	size_t max_bytes = opts->max_bytes > 0 ? (size_t)opts->max_bytes : TRACE_DEFAULT_MAX_BYTES;

	sorter->shelf.diag = sorter->stage.diag;
	sorter->shelf.max_bytes = max_bytes / HELD_SHARE / (opts->shares_memory ? 2 : 1);
	sorter->max_open_bytes = max_bytes / OPEN_SHARE;
	sorter->shelf.by = !opts->feeds_slicer ? TRACE_SORT_BY_START
	    : opts->nests_afresh               ? TRACE_SORT_BY_SCHED_END
					       : TRACE_SORT_BY_END;
}

static struct trace_bounds
all_bounds(const struct trace_shelf *shelf)
{
	struct trace_bounds all = TRACE_NO_BOUNDS;

	for (size_t i = 0; i < shelf->sources.count; i++)
		trace_bounds_add(&all, shelf->sources.items[i]);
	return all;
}

static int
emit_start(struct sorter *sorter, int64_t until)
{
	struct trace_bounds bounds = all_bounds(&sorter->shelf);

	if (bounds.first == TRACE_NONE || bounds.first > until)
		return 0;

	struct trace_batch *batch = trace_batch_new(1);
	struct trace_event *start =
	    trace_batch_add_control(batch, TRACE_CONTROL_START, bounds.first);

	/* While input still comes, how much of it was seen depends on how it was batched. */
	if (until == INT64_MAX) {
		start->self = bounds.last;
		start->origin = bounds.origin;
	}
	sorter->has_started = true;
	return emit(sorter, batch);
}

/* Passes on every event up to a time. */
static int
release(struct sorter *sorter, int64_t until)
{
	struct trace_heap *pieces = &sorter->shelf.pieces;

	if (trace_shelf_settle(&sorter->shelf) < 0 ||
	    (!sorter->has_started && emit_start(sorter, until) < 0))
		return -1;
	for (;;) {
		while (pieces->count > 0 && pieces->items[0].time <= until)
			*TRACE_PUSH(sorter->due) = trace_heap_pop(pieces);
		if (trace_merge_peak_bytes(&sorter->merge, &sorter->due) <= sorter->max_open_bytes)
			return trace_merge_run(&sorter->merge, &sorter->due, until);
		trace_merge_suspend(&sorter->merge, &sorter->due);
		if (trace_shelf_reduce(&sorter->shelf, &sorter->due, sorter->max_open_bytes) < 0)
			return -1;
	}
}

static int64_t
shift_to(int64_t common_origin, int64_t origin)
{
	return origin != TRACE_NONE ? trace_subtract_clamped(origin, common_origin) : 0;
}

/* Puts the sources that state an origin on the clock of the earliest, so no time turns negative. */
static void
align(struct trace_shelf *shelf)
{
	struct trace_heap shifted = { 0 };
	int64_t earliest = INT64_MAX;

	for (size_t i = 0; i < shelf->sources.count; i++) {
		if (shelf->sources.items[i].origin != TRACE_NONE)
			earliest = TRACE_MIN(earliest, shelf->sources.items[i].origin);
	}
	for (size_t i = 0; i < shelf->pieces.count; i++) {
		struct trace_piece *piece = shelf->pieces.items[i].pointer;

		piece->shift_ns = shift_to(earliest, shelf->sources.items[piece->source].origin);
		trace_shift_time(&piece->first, piece->shift_ns);
		trace_shift_time(&piece->last, piece->shift_ns);
		trace_heap_push(
		    &shifted, (struct trace_heap_item){ piece->first, piece->rank, piece });
	}
	free(shelf->pieces.items);
	shelf->pieces = shifted;
	for (size_t i = 0; i < shelf->sources.count; i++) {
		struct trace_bounds *source = &shelf->sources.items[i];
		int64_t shift_ns = shift_to(earliest, source->origin);

		trace_shift_time(&source->first, shift_ns);
		trace_shift_time(&source->last, shift_ns);
		trace_shift_time(&source->origin, -shift_ns);
	}
}

/* Passes on all that is held, and starts afresh. */
static int
drain(struct sorter *sorter)
{
	if (trace_shelf_settle(&sorter->shelf) < 0)
		return -1;
	if (sorter->source > 0 && sorter->floor == TRACE_NONE)
		align(&sorter->shelf);

	int status = release(sorter, INT64_MAX);

	sorter->shelf.sources.count = sorter->source = 0;
	sorter->is_holding = sorter->has_started = false;
	sorter->floor = TRACE_NONE;
	return status;
}

static int
hold(struct sorter *sorter, struct trace_batch *batch)
{
	if (batch->count == 0) {
		trace_batch_free(batch);
		return 0;
	}
	sorter->is_holding = true;
	return trace_shelf_add(&sorter->shelf, batch, sorter->source, 0);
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
	if (hold(sorter, trace_batch_copy(batch, start, index - start)) < 0 ||
	    release(sorter, sorter->floor) < 0)
		return -1;
	sorter->has_nested_slices |= trace_event_is_sliced(event);
	return emit(sorter, trace_batch_copy(batch, index, 1));
}

/* Raises the floor event by event, so that what is late does not depend on the batches. */
static int
hold_live(struct sorter *sorter, struct trace_batch *batch)
{
	size_t start = 0;

	if (sorter->floor == TRACE_NONE && !sorter->opts->has_window)
		return hold(sorter, batch);
	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];
		int64_t key = trace_sort_key(event, sorter->shelf.by);

		if (key < sorter->floor && !trace_event_is_control(event, TRACE_CONTROL_START)) {
			if (pass_early(sorter, batch, start, i) < 0) {
				trace_batch_free(batch);
				return -1;
			}
			start = i + 1;
		} else if (sorter->opts->has_window && trace_event_is_timed(event)) {
			sorter->floor = TRACE_MAX(
			    sorter->floor, trace_subtract_clamped(key, sorter->opts->window_ns));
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
	if (sorter->floor == TRACE_NONE || (watermark == TRACE_NONE && !sorter->opts->has_window))
		return 0;
	if (release(sorter, sorter->floor) < 0)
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
		if (sorter->origin == TRACE_NONE || sorter->opts->inputs_apart)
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
	const struct trace_sort_opts *opts = sorter->opts;

	return opts->feeds_slicer && !opts->holds_all && !sorter->is_holding &&
	    (batch->order == TRACE_SORTED || (batch->order == TRACE_SLICED && !opts->nests_afresh));
}

static int
sorter_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct sorter *sorter = (struct sorter *)stage;
	const struct trace_sort_opts *opts = sorter->opts;
	bool ends_source = batch->ends_source;
	int status;

	if (sorter->shelf.diag == NULL)
		set_up(sorter);
	if (can_pass_through(sorter, batch))
		return pass_through(sorter, batch);
	if (opts->holds_all || (sorter->source > 0 && sorter->floor == TRACE_NONE)) {
		status = hold(sorter, batch);
	} else {
		/* A sliced stream's watermarks speak of ends, which say nothing of starts. */
		status = take_live(
		    sorter, batch, batch->order != TRACE_SLICED ? batch->watermark : TRACE_NONE);
	}
	if (status < 0 || !ends_source)
		return status;
	if (opts->inputs_apart || (opts->feeds_slicer && sorter->floor != TRACE_NONE))
		return drain(sorter);
	sorter->source++;
	return 0;
}

static int
sorter_finish(struct trace_stage *stage)
{
	set_up((struct sorter *)stage);
	return drain((struct sorter *)stage);
}

static void
sorter_free(struct trace_stage *stage)
{
	struct sorter *sorter = (struct sorter *)stage;

	trace_merge_free(&sorter->merge);
	trace_shelf_free(&sorter->shelf);
	free(sorter->due.items);
	free(sorter);
}

struct trace_stage *
trace_sorter_new(const struct trace_sort_opts *opts)
{
	struct sorter *sorter = TRACE_NEW(struct sorter);

	sorter->stage = (struct trace_stage){ .push = sorter_push,
		.finish = sorter_finish,
		.free = sorter_free,
		.gives = TRACE_NEED_SORTED | TRACE_NEED_FIRST_TIME | TRACE_NEED_LAST_TIME };
	sorter->opts = opts;
	sorter->merge =
	    (struct trace_merge){ .shelf = &sorter->shelf, .emit = emit, .context = sorter };
	sorter->floor = sorter->origin = TRACE_NONE;
	return &sorter->stage;
}
