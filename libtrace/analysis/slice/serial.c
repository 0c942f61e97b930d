#include "analysis/slice/serial.h"

#include "base/limits.h"

/* How many of the events belong to the moment at this time. */
static size_t
moment_size(const struct trace_event *events, size_t count, int64_t time)
{
	size_t size = 0;

	while (size < count &&
	    (trace_event_is_timed(&events[size]) ? slicer_time_of(&events[size]) == time
						 : !slicer_is_barrier(&events[size])))
		size++;
	return size;
}

static void
advance(struct slicer *slicer, int64_t time)
{
	if (time > slicer->now) {
		trace_nest_close_until(&slicer->nest, time - 1);
		slicer->now = time;
		slicer->last_time = TRACE_MAX(slicer->last_time, time);
	}
}

static void
take_barrier(struct slicer *slicer, const struct trace_event *event)
{
	advance(slicer, event->ts);
	if (slicer->now != TRACE_NONE && (event->track->traits & TRACE_TRACK_CPU) == 0) {
		trace_nest_cut(&slicer->nest, event->track, slicer->now);
		trace_nest_close_until(&slicer->nest, slicer->now);
	}
	if (event->phase == TRACE_CONTROL_INPUT_END)
		slicer->now = TRACE_NONE;
}

/* Too late to nest in its turn. It does what it can without disturbing the others. */
static void
take_late(struct slicer *slicer, struct trace_event *event)
{
	struct lane *lane = trace_nest_lane(&slicer->nest, event);

	event->flags |= TRACE_FLAG_LATE;
	if (event->type == TRACE_TYPE_BEGIN)
		trace_nest_begin(&slicer->nest, lane, event);
	else if (event->type == TRACE_TYPE_END)
		trace_nest_end(&slicer->nest, lane, event);
	else
		trace_nest_leaf(&slicer->nest, lane, event);
}

/* Gives how many it took: all, or up to a moment that reaches the end and may go on. */
static size_t
take_events(struct slicer *slicer, struct trace_event *events, size_t count, bool is_complete)
{
	size_t at = 0;

	while (at < count && !slicer->nest.has_failed) {
		if (events[at].type <= TRACE_TYPE_END && slicer->nest.ends.count == 0) {
			at += trace_nest_lone_pairs(
			    &slicer->nest, events + at, count - at, &slicer->now);
			slicer->last_time = TRACE_MAX(slicer->last_time, slicer->now);
		}

		struct trace_event *event = &events[at];

		trace_event_prefetch(events, at, count);
		if (!trace_event_nests(event)) {
			if (slicer_is_barrier(event))
				take_barrier(slicer, event);
			else if (trace_event_is_timed(event))
				advance(slicer, slicer_time_of(event));
			trace_moment_pass(&slicer->moment, &slicer->nest, &events[at++]);
		} else if (TRACE_UNLIKELY(event->ts < slicer->now)) {
			take_late(slicer, &events[at++]);
		} else {
			size_t size = 1 + moment_size(event + 1, count - at - 1, event->ts);

			advance(slicer, event->ts);
			if (at + size == count && !is_complete)
				break;
			trace_moment_nest(&slicer->moment, &slicer->nest, event, size);
			at += size;
		}
	}
	return at;
}

/* Slices that come in order of their starts must nest again, to leave in order of their ends. */
static void
unnest(struct trace_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (event->type > TRACE_TYPE_INSTANT || event->stack == NULL)
			continue;
		event->stated_parent_id = trace_stack_id(event->stack->parent);
		event->stack = NULL;
		event->flags |= TRACE_FLAG_STATED;
	}
}

/* Adds the batch's first events to the held moment, and gives how many. */
static size_t
extend_held(struct slicer *slicer, const struct trace_batch *batch)
{
	size_t size = moment_size(batch->events, batch->count, slicer->held->events[0].ts);

	if (size > 0)
		trace_arena_keep(slicer->held->arena, batch->arena);
	for (size_t i = 0; i < size; i++)
		trace_batch_add(slicer->held, &batch->events[i]);
	return size;
}

static void
take_held(struct slicer *slicer)
{
	struct trace_batch *held = slicer->held;

	if (held == NULL)
		return;
	trace_arena_keep(slicer->nest.out->arena, held->arena);
	take_events(slicer, held->events, held->count, true);
	trace_batch_free(held);
	slicer->held = NULL;
}

static int
pass_output(struct slicer *slicer, size_t taken_count)
{
	struct trace_batch *out = trace_nest_take_batch(&slicer->nest);

	if (!slicer->nest.has_failed)
		return trace_gather(&slicer->nest.gatherer, &slicer->stage, out, taken_count);
	trace_batch_free(out);
	return -1;
}

/* Takes count events from start on. Unless they are the batch's last, its marks wait. */
static int
take_part(struct slicer *slicer, struct trace_batch *batch, size_t start, size_t count)
{
	bool is_last = start + count == batch->count;
	struct trace_event *events = batch->events + start;

	trace_nest_start_batch(&slicer->nest, batch->arena, count + 16);
	if (count > 0)
		take_held(slicer);

	size_t taken = take_events(slicer, events, count, !is_last);

	if (taken < count && !slicer->nest.has_failed)
		slicer->held = trace_batch_copy(batch, start + taken, count - taken);
	if (is_last) {
		if (batch->watermark > slicer->now) {
			take_held(slicer);
			advance(slicer, batch->watermark);
		}
		trace_batch_copy_marks(slicer->nest.out, batch);
		slicer->nest.out->order = TRACE_SLICED;
	}
	return pass_output(slicer, count);
}

/* A huge batch is taken in parts, cut between moments. Each costs a copy of what stays open. */
static size_t
part_size(const struct trace_event *events, size_t count)
{
	size_t size = NEST_MAX_OUT_EVENTS;

	if (count < 2 * size)
		return count;
	while (size < count && !trace_event_is_timed(&events[size - 1]))
		size++;
	return size + moment_size(events + size, count - size, slicer_time_of(&events[size - 1]));
}

static int
slicer_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct slicer *slicer = (struct slicer *)stage;
	int status;

	if (batch->order == TRACE_SLICED)
		return trace_gather(&slicer->nest.gatherer, stage, batch, 0);
	if (batch->order == TRACE_SORTED_SLICES)
		unnest(batch);
	slicer->nest.diag = stage->diag;

	size_t at = slicer->held != NULL ? extend_held(slicer, batch) : 0;

	do {
		size_t size = part_size(batch->events + at, batch->count - at);

		status = take_part(slicer, batch, at, size);
		at += size;
	} while (status == 0 && at < batch->count);
	trace_batch_free(batch);
	return status;
}

int
trace_slicer_reach(struct slicer *slicer, int64_t time)
{
	slicer->nest.diag = slicer->stage.diag;
	trace_nest_start_batch(&slicer->nest, NULL, 0);
	take_held(slicer);
	advance(slicer, time);
	if (pass_output(slicer, 0) < 0)
		return -1;
	return trace_gatherer_flush(&slicer->nest.gatherer, &slicer->stage);
}

static int
slicer_finish(struct trace_stage *stage)
{
	struct slicer *slicer = (struct slicer *)stage;
	struct nest *nest = &slicer->nest;

	nest->diag = stage->diag;
	trace_nest_start_batch(nest, NULL, 0);
	take_held(slicer);
	for (size_t i = 0; i < nest->ends.count; i++)
		slicer->last_time = TRACE_MAX(slicer->last_time, nest->ends.items[i].time);
	advance(slicer, slicer->last_time);
	trace_nest_cut(nest, NULL, slicer->last_time);
	trace_nest_close_until(nest, INT64_MAX);
	if (nest->totals != NULL)
		trace_totals_write(nest->totals, nest->out);
	if (pass_output(slicer, 0) < 0)
		return -1;
	return trace_gatherer_flush(&nest->gatherer, stage);
}

static void
slicer_free(struct trace_stage *stage)
{
	struct slicer *slicer = (struct slicer *)stage;

	trace_totals_free(slicer->nest.totals);
	trace_nest_free(&slicer->nest);
	trace_moment_free(&slicer->moment);
	trace_batch_free(slicer->held);
	free(slicer);
}

struct slicer *
trace_serial_slicer_new(const struct trace_slice_opts *opts)
{
	struct slicer *slicer = TRACE_NEW(struct slicer);

	slicer->stage = (struct trace_stage){ .push = slicer_push,
		.finish = slicer_finish,
		.free = slicer_free,
		.needs = TRACE_NEED_SORTED,
		.gives = TRACE_NEED_SLICED };
	slicer->now = slicer->last_time = TRACE_NONE;
	slicer->nest.min_dur_ns = opts->min_dur_ns;
	/* The other half is the sorter's. */
	slicer->nest.max_async_bytes =
	    (size_t)(opts->max_bytes > 0 ? opts->max_bytes : TRACE_DEFAULT_MAX_BYTES) / 2;
	slicer->nest.totals = opts->adds_totals ? trace_totals_new() : NULL;
	slicer->nest.stage = &slicer->stage;
	trace_nest_init(&slicer->nest);
	return slicer;
}
