/*
 * An instant comes before its parent, whose length decides its fate. So it waits until the parent
 * comes, or until so much time has passed that the parent must be long enough.
 */
#include "analysis/select/prune.h"

#include "analysis/select/coverage.h"
#include "stream/compact.h"

/* For the parent of waiting instants: these bits, above which is the number of its instants. */
enum { HAS_COME = 1, IS_DROPPED = 2, ONE_INSTANT = 4 };

struct pruner {
	struct trace_stage stage;
	int64_t min_dur_ns;
	struct trace_coverage coverage;
	struct trace_compactor compactor;

	/* The waiting instants: a list of batches, of whose first so many have left. */
	struct trace_batch *oldest, *newest;
	size_t left_count;
	struct trace_map parents;
};

/* Moves to out the instants whose fate is known at this time. Time starts again with each input. */
static void
release(struct pruner *pruner, int64_t now, struct trace_batch *out)
{
	for (struct trace_batch *waiting; (waiting = pruner->oldest) != NULL;) {
		if (pruner->left_count == waiting->count) {
			pruner->oldest = waiting->next;
			pruner->newest = waiting != pruner->newest ? pruner->newest : NULL;
			pruner->left_count = 0;
			waiting->next = NULL;
			trace_batch_free(waiting);
			continue;
		}

		const struct trace_event *instant = &waiting->events[pruner->left_count];
		uint64_t key = trace_key_of_slice(trace_parent_id(instant));
		struct trace_map_slot *parent = trace_map_find(&pruner->parents, key);

		if ((parent->number & HAS_COME) == 0 && now >= instant->ts &&
		    trace_subtract_clamped(now, instant->ts) < pruner->min_dur_ns)
			return;
		if ((parent->number & IS_DROPPED) == 0) {
			trace_arena_keep(out->arena, waiting->arena);
			trace_batch_add(out, instant);
		}
		if ((parent->number -= ONE_INSTANT) < ONE_INSTANT)
			trace_map_remove(&pruner->parents, key);
		pruner->left_count++;
	}
}

/* A copy, so that the instant does not keep its whole batch alive. */
static void
hold(struct pruner *pruner, const struct trace_event *instant, struct trace_map *copies)
{
	if (pruner->newest == NULL || pruner->newest->count == TRACE_BATCH_EVENTS) {
		struct trace_batch *batch = trace_batch_new(0);

		*(pruner->newest != NULL ? &pruner->newest->next : &pruner->oldest) = batch;
		pruner->newest = batch;
		trace_map_clear(copies);
	}

	struct trace_event *copy = trace_batch_add(pruner->newest, instant);
	struct trace_arena *arena = pruner->newest->arena;
	struct trace_map_slot *stack = trace_map_put(copies, instant->stack->hash);

	if (stack->object == NULL)
		stack->object = trace_stack_copy(arena, instant->stack);
	copy->stack = stack->object;
	copy->ancestry = trace_ancestry_copy(arena, instant->ancestry, 0, copies);
	trace_event_move(arena, copy);
	trace_map_put(&pruner->parents, trace_key_of_slice(trace_parent_id(copy)))->number +=
	    ONE_INSTANT;
}

static int
take_slice(struct pruner *pruner, struct trace_event *slice, struct trace_batch *out)
{
	bool is_kept = slice->dur >= pruner->min_dur_ns;
	struct trace_period after = { slice->ts, is_kept ? trace_event_end(slice) : slice->ts };
	struct trace_map_slot *awaited =
	    trace_map_find(&pruner->parents, trace_key_of_slice(trace_slice_id(slice)));
	struct trace_covered seen = { 0 };

	if (awaited != NULL)
		awaited->number |= HAS_COME | (is_kept ? 0 : IS_DROPPED);
	if ((slice->flags & TRACE_FLAG_LATE) == 0)
		release(pruner, trace_event_end(slice), out);
	if (trace_coverage_take(&pruner->coverage, slice, after, &seen, pruner->stage.diag) < 0)
		return -1;
	if (seen.before.ns != seen.after.ns && slice->self >= 0 && slice->self < slice->dur) {
		slice->self = seen.has_linked && seen.before.ns != slice->dur - slice->self
		    ? TRACE_NONE
		    : TRACE_MIN(trace_add_clamped(slice->self, seen.before.ns - seen.after.ns),
			  slice->dur);
	}
	if (is_kept)
		trace_batch_add(out, slice);
	return 0;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct pruner *pruner = (struct pruner *)stage;
	struct trace_batch *out = trace_batch_copy(batch, 0, 0);
	struct trace_map copies = { 0 };
	size_t count = batch->count;
	int status = 0;

	for (struct trace_event *event = batch->events;
	     event < batch->events + count && status == 0; event++) {
		trace_event_mark_filtered(event);

		bool is_nested = trace_event_is_nested(event) && trace_event_is_timed(event);

		if (is_nested && event->type == TRACE_TYPE_SLICE)
			status = take_slice(pruner, event, out);
		else if (is_nested && trace_parent_id(event) != 0)
			hold(pruner, event, &copies);
		else
			trace_batch_add(out, event);
	}
	if (batch->watermark != TRACE_NONE)
		release(pruner, batch->watermark, out);
	trace_batch_copy_marks(out, batch);
	if (pruner->oldest != NULL)
		out->watermark =
		    TRACE_MIN(out->watermark, pruner->oldest->events[pruner->left_count].ts);
	trace_map_free(&copies);
	trace_batch_free(batch);
	if (status == 0)
		return trace_compact(&pruner->compactor, stage, out, count);
	trace_batch_free(out);
	return -1;
}

static int
finish(struct trace_stage *stage)
{
	struct pruner *pruner = (struct pruner *)stage;
	struct trace_batch *out = trace_batch_new(0);

	out->order = TRACE_SLICED;
	release(pruner, TRACE_NONE, out);
	if (trace_compact(&pruner->compactor, stage, out, 0) < 0)
		return -1;
	return trace_compactor_flush(&pruner->compactor, stage);
}

static void
free_pruner(struct trace_stage *stage)
{
	struct pruner *pruner = (struct pruner *)stage;

	trace_coverage_free(&pruner->coverage);
	trace_compactor_free(&pruner->compactor);
	trace_batch_free(pruner->oldest);
	trace_map_free(&pruner->parents);
	free(pruner);
}

struct trace_stage *
trace_pruner_new(int64_t min_dur_ns)
{
	struct pruner *pruner = TRACE_NEW(struct pruner);

	pruner->stage = (struct trace_stage){
		.push = push, .finish = finish, .free = free_pruner, .needs = TRACE_NEED_SLICED
	};
	pruner->min_dur_ns = min_dur_ns;
	return &pruner->stage;
}
