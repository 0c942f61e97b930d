/*
 * Each event that passes marks a period: its own time, widened by the reach on both sides. Every
 * event waits in a queue, and is kept if it touches a marked period.
 *
 * The hard part is to know when an event can be dropped. A slice passes or fails only once it has
 * ended, and then marks the time back to its start:
 *
 *	              |<- reach ->|--------- open slice that may pass --------
 *	  [dropped]       [waits]        [waits]           [waits]           ^ now
 *
 * So the horizon is the start of the oldest open slice that may pass, or else the present. An event
 * that ended more than the reach before the horizon is dropped. A sliced stream does not tell which
 * slices are open, so a watcher notes their begins ahead of the slicer. Where that is not possible
 * there is no horizon, and the queue grows in a temporary file until the input ends.
 */
#include "analysis/select/context.h"

#include "analysis/select/arrivals.h"
#include "analysis/select/periods.h"
#include "base/map.h"
#include "stream/compact.h"
#include "stream/spill/event_log.h"

enum {
	LOG_BYTES = 2 << 20,
	/* Starts are rounded down to about a millisecond, so that a burst of slices takes few. */
	START_STEP_NS = 1 << 20,
	MAX_OPEN_STARTS = 1 << 18,
};

/* A log is read only once it is closed. So events go into one log while an older one is read. */
struct queue {
	struct trace_event_log older, newer;
	size_t next_block;         /* of the older log */
	struct trace_batch *front; /* the block before that; or NULL */
	size_t next_event;         /* of the front */
};

struct trace_context {
	int64_t reach_ns;
	struct trace_matcher *matcher;
	struct trace_stage *stage;
	struct queue queue;
	struct trace_periods *marked;
	struct trace_arrivals arrivals;
	struct trace_compactor compactor;
	int64_t now; /* no event that is yet to come ends earlier, unless it is late */

	bool knows_open_slices;
	struct trace_map open_starts; /* to a struct open_start */
	int64_t horizon;
	size_t events_since_horizon;
};

/* The open slices that may pass, of one start time. */
struct open_start {
	int64_t ts, count;
};

struct watcher {
	struct trace_stage stage;
	struct trace_context *context;
	bool has_source_ended;
};

static int64_t
rounded(int64_t ts)
{
	return ts & -(int64_t)START_STEP_NS;
}

static uint64_t
key_of(int64_t ts)
{
	return trace_hash_mix(0, (uint64_t)rounded(ts));
}

static void
forget_open_slices(struct trace_context *context)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&context->open_starts, slot)) != NULL;)
		free(slot->pointer);
	trace_map_free(&context->open_starts);
	context->knows_open_slices = false;
	context->horizon = -INT64_MAX;
}

static void
open_slice(struct trace_context *context, int64_t ts)
{
	struct trace_map_slot *slot = trace_map_put(&context->open_starts, key_of(ts));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct open_start);

	struct open_start *start = slot->pointer;

	start->ts = rounded(ts);
	start->count++;
	if (context->open_starts.count > MAX_OPEN_STARTS)
		forget_open_slices(context);
}

static void
close_slice(struct trace_context *context, int64_t ts)
{
	struct open_start *start = trace_map_get(&context->open_starts, key_of(ts));

	if (start != NULL && --start->count == 0) {
		trace_map_remove(&context->open_starts, key_of(ts));
		free(start);
	}
}

/*
 * Only a lone input that is not yet sliced shows each slice at its start. The slices of a scheduler
 * are made from events that say nothing of their names.
 */
static int
watch(struct trace_stage *stage, struct trace_batch *batch)
{
	struct watcher *watcher = (struct watcher *)stage;
	struct trace_context *context = watcher->context;

	for (size_t i = 0; i < batch->count && context->knows_open_slices; i++) {
		const struct trace_event *event = &batch->events[i];
		bool is_scheduler =
		    event->type == TRACE_TYPE_SCHED || event->type == TRACE_TYPE_STATE;

		if (!trace_event_is_timed(event))
			continue;
		if (watcher->has_source_ended || batch->order == TRACE_SLICED ||
		    trace_event_is_nested(event) ||
		    (is_scheduler && trace_matcher_may_pass_scheduler(context->matcher)))
			forget_open_slices(context);
		else if ((event->type == TRACE_TYPE_BEGIN || event->type == TRACE_TYPE_SLICE) &&
		    trace_matcher_may_pass_slice(context->matcher, event->label))
			open_slice(context, event->ts);
	}
	watcher->has_source_ended |= batch->ends_source;
	return trace_stage_pass(stage, batch);
}

static void
free_watcher(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
trace_context_watcher_new(struct trace_context *context)
{
	struct watcher *watcher = TRACE_NEW(struct watcher);

	watcher->stage = (struct trace_stage){ .push = watch, .free = free_watcher };
	watcher->context = context;
	context->knows_open_slices = true;
	return &watcher->stage;
}

/* Periods must be marked in the order of their ends, so that of a late event runs to the present.
 */
int
trace_context_add(struct trace_context *context, const struct trace_event *event, bool has_passed)
{
	struct trace_diagnostics *diag = context->stage->diag;

	if (!trace_event_is_timed(event))
		return has_passed ? trace_event_log_add(&context->queue.newer, event, diag) : 0;
	if (context->marked == NULL)
		context->marked = trace_periods_new(diag);
	context->now = TRACE_MAX(context->now, trace_event_end(event));
	if (context->knows_open_slices && event->type == TRACE_TYPE_SLICE &&
	    trace_matcher_may_pass_slice(context->matcher, event->label))
		close_slice(context, event->ts);
	if (has_passed &&
	    trace_periods_add(context->marked,
		(struct trace_period){ trace_subtract_clamped(event->ts, context->reach_ns),
		    trace_add_clamped(context->now, context->reach_ns) }) < 0)
		return -1;
	return trace_event_log_add(&context->queue.newer, event, diag);
}

/* Makes the front a block with an event left, or NULL if the queue is empty. 0, or -1. */
static int
fill_front(struct queue *queue, struct trace_diagnostics *diag)
{
	if (queue->front != NULL && queue->next_event < queue->front->count)
		return 0;
	trace_batch_free(queue->front);
	queue->front = NULL;
	queue->next_event = 0;
	if (queue->next_block == queue->older.block_ends.count) {
		size_t block_count =
		    trace_event_log_close(&queue->newer); /* an open log cannot move */
		struct trace_event_log newer = queue->newer;

		trace_event_log_free(&queue->older);
		queue->newer = queue->older;
		queue->older = newer;
		queue->next_block = 0;
		if (block_count == 0)
			return 0;
	}
	queue->front = trace_event_log_read(&queue->older, queue->next_block++, diag);
	return queue->front != NULL ? 0 : -1;
}

/* 1 if so, 0 if not, -1 on failure. Widening it makes a period that it only touches count too. */
static int
is_marked(struct trace_context *context, const struct trace_event *event)
{
	if (!trace_event_is_timed(event))
		return 1;
	return trace_periods_meet(context->marked,
	    (struct trace_period){ trace_subtract_clamped(event->ts, 1),
		trace_add_clamped(trace_event_end(event), 1) });
}

/* Decides events of the front. 1 if it reached one that must wait, else 0; or -1. */
static int
release_front(struct trace_context *context, bool is_final)
{
	struct queue *queue = &context->queue;
	struct trace_batch *kept = trace_batch_copy(queue->front, 0, 0);
	int64_t drop_before = trace_subtract_clamped(context->horizon, context->reach_ns);
	size_t first = queue->next_event;
	int marked = 0;

	for (; queue->next_event < queue->front->count; queue->next_event++) {
		const struct trace_event *event = &queue->front->events[queue->next_event];

		if ((marked = is_marked(context, event)) > 0)
			trace_batch_add(kept, event);
		else if (marked < 0 || (!is_final && trace_event_end(event) >= drop_before))
			break;
		trace_arrivals_observe(&context->arrivals, event, marked > 0);
	}
	if (marked < 0) {
		trace_batch_free(kept);
		return -1;
	}
	kept->order = TRACE_SLICED;
	trace_arrivals_insert(&context->arrivals, kept);
	if (trace_compact(&context->compactor, context->stage, kept, queue->next_event - first) < 0)
		return -1;
	return queue->next_event < queue->front->count;
}

static int
release(struct trace_context *context, bool is_final)
{
	int status = 0;

	while (status == 0 && (status = fill_front(&context->queue, context->stage->diag)) == 0 &&
	    context->queue.front != NULL)
		status = release_front(context, is_final);
	return TRACE_MIN(status, 0);
}

static void
move_horizon(struct trace_context *context)
{
	context->horizon = context->now;
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&context->open_starts, slot)) != NULL;)
		context->horizon =
		    TRACE_MIN(context->horizon, ((const struct open_start *)slot->pointer)->ts);
	context->events_since_horizon = 0;
}

/* A live input has paused, so the next stage gets all that is kept, and the time up to which it is.
 */
static int
flush(struct trace_context *context, int64_t watermark)
{
	const struct queue *queue = &context->queue;
	struct trace_batch *batch = trace_batch_new(0);

	batch->order = TRACE_SLICED;
	batch->flush = true;
	batch->watermark = queue->front == NULL
	    ? watermark
	    : TRACE_MIN(watermark, trace_event_end(&queue->front->events[queue->next_event]));
	return trace_compact(&context->compactor, context->stage, batch, 0);
}

int
trace_context_end_batch(struct trace_context *context, const struct trace_batch *batch)
{
	context->now = TRACE_MAX(context->now, batch->watermark);
	context->events_since_horizon += batch->count;
	/* Finding the horizon takes a step for each open slice, so as many events must come
	 * between. */
	if (context->knows_open_slices &&
	    (batch->flush || context->events_since_horizon >= context->open_starts.count))
		move_horizon(context);
	if (release(context, false) < 0)
		return -1;
	return batch->flush ? flush(context, batch->watermark) : 0;
}

int
trace_context_finish(struct trace_context *context)
{
	if (release(context, true) < 0)
		return -1;
	return trace_compactor_flush(&context->compactor, context->stage);
}

struct trace_context *
trace_context_new(int64_t reach_ns, struct trace_matcher *matcher, struct trace_stage *stage)
{
	struct trace_context *context = TRACE_NEW(struct trace_context);

	context->reach_ns = reach_ns;
	context->matcher = matcher;
	context->stage = stage;
	context->queue.older.max_bytes = context->queue.newer.max_bytes = LOG_BYTES;
	context->now = context->horizon = -INT64_MAX;
	return context;
}

void
trace_context_free(struct trace_context *context)
{
	if (context == NULL)
		return;
	forget_open_slices(context);
	trace_event_log_free(&context->queue.older);
	trace_event_log_free(&context->queue.newer);
	trace_batch_free(context->queue.front);
	trace_periods_free(context->marked);
	trace_arrivals_free(&context->arrivals);
	trace_compactor_free(&context->compactor);
	free(context);
}
