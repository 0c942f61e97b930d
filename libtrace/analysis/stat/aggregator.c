#include "analysis/stat/aggregator.h"

#include "analysis/stat/counters.h"
#include "analysis/stat/sampled.h"
#include "analysis/stat/saved.h"
#include "model/ancestry.h"
#include "model/tree.h"
#include "stream/async_sink.h"

enum {
	MAX_DEFERRED_COMMANDS = 100000,
	CACHED_KEYS =
	    1 << 14, /* with more, finding a row waits for memory unless it is prefetched */
};

struct aggregator {
	struct trace_stage stage;
	struct trace_async_sink counting;
	struct trace_stats *stats;
	struct trace_outermost *outermost;
	struct trace_sampled sampled;
	struct trace_counters counters;
	bool counts_counters;
	struct trace_saved_reader saved;
	TRACE_ARRAY(struct trace_stat_row *) path; /* the rows of a node's frames; some NULL */

	/*
	 * Slices are preferred to samples, unless they only stand for the commands that were
	 * sampled. So commands wait here until another slice turns up, or the input ends.
	 * NULL once they need not wait.
	 */
	struct trace_batch *deferred_commands;
};

static void
count_slice(struct aggregator *aggregator, const struct trace_event *slice)
{
	struct trace_stats *stats = aggregator->stats;
	struct trace_stat_row *key = trace_keys_row(&stats->keys, slice);
	struct trace_stat_row *row = trace_stats_row_at(stats, key, slice->ts);
	int64_t dur = TRACE_MAX(slice->dur, 0), self = slice->stack != NULL ? slice->self : dur;

	if ((slice->flags & (TRACE_FLAG_ASYNC | TRACE_FLAG_LINKED)) != 0)
		row->crosses_tracks = true;
	if (slice->depth <= 0 && trace_slice_is_call(slice))
		trace_stat_add(&row->roots, dur);
	if ((slice->flags & TRACE_FLAG_UNFINISHED) != 0)
		trace_stat_add(&row->unfinished, 1);
	if (self == TRACE_NONE)
		row->unknown |= 1U << TRACE_METRIC_SELF;
	trace_stat_add(&row->count, 1);
	trace_stat_add(&row->sum, dur);
	trace_stat_add(&row->self, self);
	trace_distribution_add(&row->durations, dur, 1);
	if (slice->type == TRACE_TYPE_SLICE) {
		if (aggregator->outermost == NULL)
			aggregator->outermost =
			    trace_outermost_new(trace_keys_hold_names(&aggregator->stats->keys));
		trace_outermost_add(aggregator->outermost, slice, &key->outer, &row->outer);
		return;
	}
	trace_stat_add(&row->outer.count, 1);
	trace_stat_add(&row->outer.total, dur);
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
count_deferred_commands(struct aggregator *aggregator)
{
	struct trace_batch *commands = aggregator->deferred_commands;

	aggregator->deferred_commands = NULL;
	for (size_t i = 0; i < commands->count; i++) {
		if (admits(aggregator, TRACE_TYPE_SLICE, &commands->events[i]))
			count_slice(aggregator, &commands->events[i]);
	}

	int result = trace_outermost_end_batch(aggregator->outermost, &aggregator->counting.diag);

	trace_batch_free(commands);
	return result;
}

static int
add_slice(struct aggregator *aggregator, const struct trace_event *slice)
{
	struct trace_batch *deferred = aggregator->deferred_commands;
	bool is_command = trace_event_is_command(slice);

	if (is_command)
		trace_commands_add(&aggregator->stats->commands, slice);
	if (deferred != NULL && is_command && deferred->count < MAX_DEFERRED_COMMANDS) {
		trace_event_move_whole(deferred->arena, trace_batch_add(deferred, slice));
		return 0;
	}
	if (deferred != NULL && slice->type == TRACE_TYPE_SLICE &&
	    count_deferred_commands(aggregator) < 0)
		return -1;
	if (slice->type == aggregator->stats->type || admits(aggregator, slice->type, slice))
		count_slice(aggregator, slice);
	return 0;
}

static int
add_node(struct aggregator *aggregator, const struct trace_event *node)
{
	bool is_of_calls = trace_str_is(trace_text_str(node->label->cat), TRACE_TREE_OF_SLICES);

	if (aggregator->stats->series.interval_ns > 0)
		return trace_fail(
		    &aggregator->counting.diag, "a call tree has no times to make a series of");
	if (admits(aggregator, is_of_calls ? TRACE_TYPE_SLICE : TRACE_TYPE_SAMPLE, node))
		count_node(aggregator, node);
	return 0;
}

static int
count_event(struct aggregator *aggregator, const struct trace_event *event)
{
	struct trace_stats *stats = aggregator->stats;

	switch (event->type) {
	case TRACE_TYPE_SLICE:
	case TRACE_TYPE_SCHED:
	case TRACE_TYPE_STATE:
		return trace_event_is_sliced(event) ? add_slice(aggregator, event) : 0;
	case TRACE_TYPE_INSTANT:
		if (admits(aggregator, event->type, event))
			trace_stat_add(&trace_stats_row_at(
					   stats, trace_keys_row(&stats->keys, event), event->ts)
					    ->count,
			    1);
		return 0;
	case TRACE_TYPE_SAMPLE:
		if (admits(aggregator, event->type, event))
			trace_sampled_add(&aggregator->sampled, stats, event);
		return 0;
	case TRACE_TYPE_META:
		trace_commands_add_meta(&stats->commands, event);
		return 0;
	case TRACE_TYPE_NODE:
		return add_node(aggregator, event);
	case TRACE_TYPE_ROW:
		leave_frames(aggregator, 0);
		return trace_saved_merge(
		    &aggregator->saved, stats, event, &aggregator->counting.diag);
	default:
		return 0;
	}
}

/* A saved series may have set the interval, but the chain gives the first time only if asked. */
static int
follow_time(struct aggregator *aggregator, const struct trace_event *event)
{
	struct trace_stats *stats = aggregator->stats;

	if (stats->opts.interval_ns == 0 && trace_event_is_timed(event))
		return trace_fail(&aggregator->counting.diag,
		    "to add a trace to a saved series, give --interval");
	trace_series_observe(&stats->series, event);
	return 0;
}

static int
count_batch(void *context, const struct trace_batch *batch)
{
	struct aggregator *aggregator = context;
	struct trace_stats *stats = aggregator->stats;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		trace_event_prefetch(batch->events, i, batch->count);
		if (stats->keys.rows.count > CACHED_KEYS)
			trace_keys_prefetch(&stats->keys, batch, i);
		if ((event->flags & TRACE_FLAG_SUMMARY) != 0)
			continue;
		if (stats->series.interval_ns > 0 && follow_time(aggregator, event) < 0)
			return -1;
		if (aggregator->counts_counters)
			trace_counters_add(&aggregator->counters, stats, event);
		if (count_event(aggregator, event) < 0)
			return -1;
	}
	if (trace_outermost_end_batch(aggregator->outermost, &aggregator->counting.diag) < 0)
		return -1;
	return trace_series_check(&stats->series, &aggregator->counting.diag);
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
	return trace_async_sink_push(&((struct aggregator *)stage)->counting, copy, stage->diag);
}

static int
finish_counting(struct aggregator *aggregator)
{
	struct trace_stats *stats = aggregator->stats;
	struct trace_diagnostics *diag = &aggregator->counting.diag;

	leave_frames(aggregator, 0);
	if (aggregator->deferred_commands != NULL && stats->type != TRACE_TYPE_SAMPLE &&
	    count_deferred_commands(aggregator) < 0)
		return -1;
	trace_sampled_flush(&aggregator->sampled, stats);
	trace_counters_finish(&aggregator->counters, stats);
	if (trace_outermost_finish(aggregator->outermost, diag) < 0)
		return -1;
	if (trace_series_check(&stats->series, diag) < 0)
		return -1;
	trace_series_finish(&stats->series, &stats->keys, diag);
	return 0;
}

static int
finish(struct trace_stage *stage)
{
	struct aggregator *aggregator = (struct aggregator *)stage;

	if (trace_async_sink_wait(&aggregator->counting, stage->diag) < 0)
		return -1;
	finish_counting(aggregator);
	return trace_diagnostics_deliver(stage->diag, &aggregator->counting.diag);
}

static void
free_aggregator(struct trace_stage *stage)
{
	struct aggregator *aggregator = (struct aggregator *)stage;

	trace_async_sink_free(&aggregator->counting);
	trace_outermost_free(aggregator->outermost);
	trace_sampled_free(&aggregator->sampled);
	trace_counters_free(&aggregator->counters);
	trace_batch_free(aggregator->deferred_commands);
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
		.needs = TRACE_NEED_SLICED | TRACE_NEED_UPRIGHT | TRACE_NEED_LONE_SUMMARIES |
		    trace_keys_needs(&stats->keys) };
	aggregator->stats = stats;
	aggregator->counts_counters = stats->type == TRACE_TYPE_COUNTER;
	if (stats->series.interval_ns > 0)
		aggregator->stage.needs |= TRACE_NEED_FIRST_TIME;
	if (aggregator->counts_counters)
		aggregator->stage.needs |= TRACE_NEED_FIRST_TIME | TRACE_NEED_LAST_TIME;
	if (stats->type == TRACE_TYPES)
		aggregator->deferred_commands = trace_batch_new(0);
	aggregator->counting.take = count_batch;
	aggregator->counting.context = aggregator;
	return &aggregator->stage;
}
