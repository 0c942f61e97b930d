#include "analysis/stat/aggregator.h"

#include "analysis/stat/saved.h"
#include "model/tree.h"
#include "stream/sideline.h"

enum { CACHED_KEYS = 1 << 14 };

struct aggregator {
	struct trace_stage stage;
	struct trace_sideline counting;
	struct trace_stats *stats;
	struct trace_outermost *outermost;
	struct trace_saved_reader saved;
	TRACE_ARRAY(struct trace_stat_row *) path; /* the rows of a node's frames; some NULL */
};

static int
count_slice(struct aggregator *aggregator, const struct trace_event *slice)
{
	struct trace_stat_row *row = trace_keys_row(&aggregator->stats->keys, slice);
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
		if (aggregator->outermost == NULL)
			aggregator->outermost =
			    trace_outermost_new(trace_keys_hold_names(&aggregator->stats->keys));
		return trace_outermost_add(
		    aggregator->outermost, slice, &row->outer, &aggregator->counting.diag);
	}
	trace_stat_add(&row->outer.count, 1);
	trace_stat_add(&row->outer.total, dur);
	return 0;
}

static void
leave_frames(struct aggregator *aggregator, size_t depth)
{
	while (aggregator->path.count > depth) {
		struct trace_stat_row *row = aggregator->path.items[--aggregator->path.count];

		if (row != NULL)
			row->open_frames--;
	}
}

/* Gives whether the row is new to the stack. */
static bool
enter_frame(struct aggregator *aggregator, struct trace_stat_row *row)
{
	*TRACE_PUSH(aggregator->path) = row;
	return row != NULL && row->open_frames++ == 0;
}

static void
count_node(struct aggregator *aggregator, const struct trace_event *node)
{
	bool is_of_calls = aggregator->stats->type != TRACE_TYPE_SAMPLE;
	struct trace_stat_row *row = NULL;

	/* The frames that name a thread were never called, and are no slices. */
	if (!is_of_calls || node->self_count > 0 || node->self > 0)
		row = trace_keys_row(&aggregator->stats->keys, node);
	leave_frames(aggregator, (size_t)TRACE_MAX(node->depth, 0));

	bool is_outermost = enter_frame(aggregator, row);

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
admits(struct aggregator *aggregator, enum trace_type type, const struct trace_event *event)
{
	if (event->type != TRACE_TYPE_NODE || event->depth <= 0 || type != aggregator->stats->type)
		leave_frames(aggregator, 0);
	return trace_stats_admit(aggregator->stats, type, trace_text_str(event->label->cat));
}

static int
count_event(struct aggregator *aggregator, const struct trace_event *event)
{
	switch (event->type) {
	case TRACE_TYPE_SLICE:
	case TRACE_TYPE_SCHED:
	case TRACE_TYPE_STATE:
		if (!trace_event_is_sliced(event))
			return 0;
		if (event->type != aggregator->stats->type &&
		    !admits(aggregator, event->type, event))
			return 0;
		return count_slice(aggregator, event);
	case TRACE_TYPE_INSTANT:
		if (admits(aggregator, event->type, event)) {
			struct trace_stat_row *row =
			    trace_keys_row(&aggregator->stats->keys, event);

			trace_stat_add(&row->count, 1);
		}
		return 0;
	case TRACE_TYPE_SAMPLE:
		if (admits(aggregator, event->type, event))
			trace_sampled_add(
			    &aggregator->stats->sampled, &aggregator->stats->keys, event);
		return 0;
	case TRACE_TYPE_NODE: {
		bool is_of_calls =
		    trace_str_is(trace_text_str(event->label->cat), TRACE_TREE_OF_SLICES);

		if (admits(aggregator, is_of_calls ? TRACE_TYPE_SLICE : TRACE_TYPE_SAMPLE, event))
			count_node(aggregator, event);
		return 0;
	}
	case TRACE_TYPE_ROW:
		leave_frames(aggregator, 0);
		return trace_saved_merge(
		    &aggregator->saved, aggregator->stats, event, &aggregator->counting.diag);
	default:
		return 0;
	}
}

static int
count_batch(void *context, const struct trace_batch *batch)
{
	struct aggregator *aggregator = context;
	const struct trace_keys *keys = &aggregator->stats->keys;
	bool has_many_keys = keys->rows.count > CACHED_KEYS;

	for (size_t i = 0; i < batch->count; i++) {
		trace_event_prefetch(batch->events, i, batch->count);
		if (has_many_keys)
			trace_keys_prefetch(keys, batch, i);
		if ((batch->events[i].flags & TRACE_FLAG_SUMMARY) == 0 &&
		    count_event(aggregator, &batch->events[i]) < 0)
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
	return trace_sideline_push(&((struct aggregator *)stage)->counting, copy, stage->diag);
}

static int
finish(struct trace_stage *stage)
{
	struct aggregator *aggregator = (struct aggregator *)stage;

	if (trace_sideline_wait(&aggregator->counting, stage->diag) < 0)
		return -1;
	leave_frames(aggregator, 0);
	trace_sampled_settle(&aggregator->stats->sampled);
	return aggregator->outermost != NULL
	    ? trace_outermost_finish(aggregator->outermost, stage->diag)
	    : 0;
}

static void
free_aggregator(struct trace_stage *stage)
{
	struct aggregator *aggregator = (struct aggregator *)stage;

	trace_sideline_free(&aggregator->counting);
	trace_outermost_free(aggregator->outermost);
	trace_saved_reader_free(&aggregator->saved);
	free((void *)aggregator->path.items);
	free(aggregator);
}

struct trace_stage *
trace_aggregator_new(struct trace_stats *stats)
{
	struct aggregator *aggregator = TRACE_NEW(struct aggregator);

	aggregator->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_aggregator,
		.needs = TRACE_NEED_SLICED | trace_keys_needs(&stats->keys) };
	aggregator->stats = stats;
	aggregator->counting.take = count_batch;
	aggregator->counting.context = aggregator;
	return &aggregator->stage;
}
