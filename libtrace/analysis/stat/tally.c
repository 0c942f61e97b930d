#include "analysis/stat/tally.h"

#include "analysis/stat/saved.h"
#include "model/tree.h"
#include "stream/sideline.h"

enum { CACHED_KEYS = 1 << 14 };

struct tally {
	struct trace_stage stage;
	struct trace_sideline counting;
	struct trace_stats *stats;
	struct trace_outermost *outermost;
	struct trace_saved_reader saved;
	TRACE_ARRAY(struct trace_stat_row *) path; /* the rows of a node's frames; some NULL */
};

static int
count_slice(struct tally *tally, const struct trace_event *slice)
{
	struct trace_stat_row *row = trace_keys_row(&tally->stats->keys, slice);
	int64_t dur = TRACE_MAX(slice->dur, 0);

	if (slice->depth <= 0 && (slice->flags & TRACE_FLAG_ASYNC) == 0)
		trace_stat_add(&row->roots, dur);
	if ((slice->flags & TRACE_FLAG_UNFINISHED) != 0) {
		trace_stat_add(&row->unfinished, 1);
		return 0;
	}
	trace_stat_add(&row->count, 1);
	trace_stat_add(&row->sum, dur);
	trace_stat_add(&row->self, slice->stack != NULL ? slice->self : dur);
	trace_distribution_add(&row->durations, dur, 1);
	if (slice->type == TRACE_TYPE_SLICE) {
		if (tally->outermost == NULL)
			tally->outermost =
			    trace_outermost_new(trace_keys_hold_names(&tally->stats->keys));
		return trace_outermost_add(
		    tally->outermost, slice, &row->outer, &tally->counting.diag);
	}
	trace_stat_add(&row->outer.count, 1);
	trace_stat_add(&row->outer.total, dur);
	return 0;
}

static void
leave_frames(struct tally *tally, size_t depth)
{
	while (tally->path.count > depth) {
		struct trace_stat_row *row = tally->path.items[--tally->path.count];

		if (row != NULL)
			row->open_frames--;
	}
}

/* Gives whether the row is new to the stack. */
static bool
enter_frame(struct tally *tally, struct trace_stat_row *row)
{
	*TRACE_PUSH(tally->path) = row;
	return row != NULL && row->open_frames++ == 0;
}

static void
count_node(struct tally *tally, const struct trace_event *node)
{
	bool is_of_calls = tally->stats->type != TRACE_TYPE_SAMPLE;
	struct trace_stat_row *row = NULL;

	/* The frames that name a thread were never called, and are no slices. */
	if (!is_of_calls || node->self_count > 0 || node->self > 0)
		row = trace_keys_row(&tally->stats->keys, node);
	leave_frames(tally, (size_t)TRACE_MAX(node->depth, 0));

	bool is_outermost = enter_frame(tally, row);

	if (row == NULL)
		return;
	if (is_outermost) {
		trace_stat_add(is_of_calls ? &row->outer.count : &row->count,
		    is_of_calls ? node->self_count : node->count);
		trace_stat_add(&row->outer.total, node->dur);
	}
	if (is_of_calls)
		trace_stat_add(&row->count, node->self_count);
	trace_stat_add(&row->self, node->self);
	trace_stat_add(&row->roots, node->self);
}

/* The rows of a tree's path must not be held when admitting an event drops them. */
static bool
admits(struct tally *tally, enum trace_type type, const struct trace_event *event)
{
	if (event->type != TRACE_TYPE_NODE || event->depth <= 0 || type != tally->stats->type)
		leave_frames(tally, 0);
	return trace_stats_admit(tally->stats, type, trace_text_str(event->label->cat));
}

static int
count_event(struct tally *tally, const struct trace_event *event)
{
	switch (event->type) {
	case TRACE_TYPE_SLICE:
	case TRACE_TYPE_SCHED:
	case TRACE_TYPE_STATE:
		if (!trace_event_is_sliced(event))
			return 0;
		if (event->type != tally->stats->type && !admits(tally, event->type, event))
			return 0;
		return count_slice(tally, event);
	case TRACE_TYPE_INSTANT:
		if (admits(tally, event->type, event)) {
			struct trace_stat_row *row = trace_keys_row(&tally->stats->keys, event);

			trace_stat_add(&row->count, 1);
		}
		return 0;
	case TRACE_TYPE_SAMPLE:
		if (admits(tally, event->type, event))
			trace_sampled_add(&tally->stats->sampled, &tally->stats->keys, event);
		return 0;
	case TRACE_TYPE_NODE: {
		bool is_of_calls =
		    trace_str_is(trace_text_str(event->label->cat), TRACE_TREE_OF_SLICES);

		if (admits(tally, is_of_calls ? TRACE_TYPE_SLICE : TRACE_TYPE_SAMPLE, event))
			count_node(tally, event);
		return 0;
	}
	case TRACE_TYPE_ROW:
		leave_frames(tally, 0);
		return trace_saved_merge(&tally->saved, tally->stats, event, &tally->counting.diag);
	default:
		return 0;
	}
}

static int
count_batch(void *context, const struct trace_batch *batch)
{
	struct tally *tally = context;
	const struct trace_keys *keys = &tally->stats->keys;
	bool has_many_keys = keys->rows.count > CACHED_KEYS;

	for (size_t i = 0; i < batch->count; i++) {
		trace_event_prefetch(batch->events, i, batch->count);
		if (has_many_keys)
			trace_keys_prefetch(keys, batch, i);
		if ((batch->events[i].flags & TRACE_FLAG_SUMMARY) == 0 &&
		    count_event(tally, &batch->events[i]) < 0)
			return -1;
	}
	return 0;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct trace_batch *copy =
	    stage->next != NULL ? trace_batch_copy(batch, 0, batch->count) : batch;

	if (copy != batch && trace_stage_pass(stage, batch) < 0) {
		trace_batch_free(copy);
		return -1;
	}
	return trace_sideline_push(&((struct tally *)stage)->counting, copy, stage->diag);
}

static int
finish(struct trace_stage *stage)
{
	struct tally *tally = (struct tally *)stage;

	if (trace_sideline_wait(&tally->counting, stage->diag) < 0)
		return -1;
	leave_frames(tally, 0);
	trace_sampled_settle(&tally->stats->sampled);
	return tally->outermost != NULL ? trace_outermost_finish(tally->outermost, stage->diag) : 0;
}

static void
free_tally(struct trace_stage *stage)
{
	struct tally *tally = (struct tally *)stage;

	trace_sideline_free(&tally->counting);
	trace_outermost_free(tally->outermost);
	trace_saved_reader_free(&tally->saved);
	free((void *)tally->path.items);
	free(tally);
}

struct trace_stage *
trace_tally_new(struct trace_stats *stats)
{
	struct tally *tally = TRACE_NEW(struct tally);

	tally->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_tally,
		.needs = TRACE_NEED_SLICED | trace_keys_needs(&stats->keys) };
	tally->stats = stats;
	tally->counting.take = count_batch;
	tally->counting.context = tally;
	return &tally->stage;
}
