#include "analysis/stat/sampled.h"

enum { MAX_HELD_ROWS = 1 << 20, MAX_HELD_SUMS = 1 << 16 };

/* Each frame is keyed as if the sample had been taken in it, and each key counts once. */
static void
add_sum(struct trace_sampled *sampled, struct trace_stats *stats, struct trace_event frame)
{
	struct trace_stack_sum sum = { .first_row = sampled->rows.count };

	for (;;) {
		struct trace_stat_row *row = sum.root =
		    trace_stats_row_at(stats, trace_keys_row(&stats->keys, &frame), frame.ts);

		if (row->open_frames++ == 0)
			*TRACE_PUSH(sampled->rows) = row;
		if (frame.stack == NULL || frame.stack->parent == NULL)
			break;
		frame.stack = frame.stack->parent;
		frame.label = frame.stack->label;
		frame.depth = (int32_t)frame.stack->depth;
	}
	for (; sum.first_row + sum.row_count < sampled->rows.count; sum.row_count++)
		sampled->rows.items[sum.first_row + sum.row_count]->open_frames = 0;
	*TRACE_PUSH(sampled->sums) = sum;
}

/* The sums point to rows, which are gone once the statistics have started again. */
static void
forget_if_restarted(struct trace_sampled *sampled, const struct trace_stats *stats)
{
	if (sampled->restarts != stats->restarts) {
		trace_sampled_free(sampled);
		sampled->restarts = stats->restarts;
	}
}

void
trace_sampled_add(
    struct trace_sampled *sampled, struct trace_stats *stats, const struct trace_event *sample)
{
	forget_if_restarted(sampled, stats);

	uint64_t frames = trace_keys_hash_frames(&stats->keys, sample);
	uint64_t hash =
	    trace_hash_mix(frames, (uint64_t)trace_series_period(&stats->series, sample->ts));
	struct trace_map_slot own = { 0 };
	struct trace_map_slot *slot =
	    frames != 0 ? trace_map_put(&sampled->sum_numbers, hash) : &own;

	if (slot->number == 0) {
		add_sum(sampled, stats, *sample);
		slot->number = sampled->sums.count;
	}

	struct trace_stack_sum *sum = &sampled->sums.items[slot->number - 1];

	trace_stat_add(&sum->count, trace_sample_count(sample));
	trace_stat_add(&sum->cost, trace_sample_cost(sample));
	if (sampled->rows.count >= MAX_HELD_ROWS || sampled->sums.count >= MAX_HELD_SUMS)
		trace_sampled_flush(sampled, stats);
}

void
trace_sampled_flush(struct trace_sampled *sampled, const struct trace_stats *stats)
{
	forget_if_restarted(sampled, stats);
	for (size_t i = 0; i < sampled->sums.count; i++) {
		const struct trace_stack_sum *sum = &sampled->sums.items[i];
		struct trace_stat_row **rows = &sampled->rows.items[sum->first_row];

		for (size_t at = 0; at < sum->row_count; at++) {
			trace_stat_add(&rows[at]->count, sum->count);
			trace_stat_add(&rows[at]->outer.total, sum->cost);
		}
		trace_stat_add(&rows[0]->self, sum->cost);
		trace_stat_add(&sum->root->roots, sum->cost);
	}
	sampled->sums.count = sampled->rows.count = 0;
	trace_map_clear(&sampled->sum_numbers);
}

void
trace_sampled_free(struct trace_sampled *sampled)
{
	free(sampled->sums.items);
	free((void *)sampled->rows.items);
	trace_map_free(&sampled->sum_numbers);
	*sampled = (struct trace_sampled){ 0 };
}
