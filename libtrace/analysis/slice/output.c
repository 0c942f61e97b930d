#include "analysis/slice/output.h"

#include "base/radix.h"
#include "model/order.h"

void
trace_slicer_output_start(struct slicer_output *output, struct trace_arena *input, size_t capacity)
{
	output->batch = trace_batch_new(TRACE_MIN(capacity, SLICER_MAX_EVENTS));
	output->batch->order = TRACE_SLICED;
	output->serial++;
	if (input != NULL)
		trace_arena_keep(output->batch->arena, input);
}

static void
order_tie(struct trace_event *events, size_t count)
{
	size_t ordered = 1;

	while (ordered < count &&
	    trace_end_tie(&events[ordered - 1]) <= trace_end_tie(&events[ordered]))
		ordered++;
	if (ordered == count)
		return;

	struct trace_ranked *ranks = trace_realloc(NULL, count, sizeof(*ranks) + sizeof(*events));
	struct trace_event *copies = memcpy(ranks + count, events, count * sizeof(*events));

	for (size_t i = 0; i < count; i++)
		ranks[i] = (struct trace_ranked){ trace_end_tie(&events[i]), .index = i };
	trace_radix_sort(ranks, count);
	for (size_t i = 0; i < count; i++)
		events[i] = copies[ranks[i].index];
	free(ranks);
}

/*
 * Slices close in the order of their ends, but those that end together close as their producer
 * wrote them. This gives them the order that a sort would. Gives where the last tie starts.
 * A summary is written as it comes, whatever its end, so it ties with nothing.
 */
static size_t
order_ties(struct trace_batch *batch)
{
	size_t start = 0;
	int64_t time = TRACE_NONE;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];
		int64_t end =
		    (event->flags & TRACE_FLAG_SUMMARY) != 0 ? TRACE_NONE : trace_event_end(event);

		if (end == time && end != TRACE_NONE)
			continue;
		if (i - start > 1)
			order_tie(batch->events + start, i - start);
		start = i;
		time = end;
	}
	if (batch->count - start > 1)
		order_tie(batch->events + start, batch->count - start);
	return start;
}

int
trace_slicer_output_send(
    struct slicer_output *output, struct trace_batch *batch, size_t input_count)
{
	if (output->has_failed)
		trace_batch_free(batch);
	else if (output->sort != NULL)
		output->has_failed = trace_external_sort_add(output->sort, batch) < 0;
	else
		output->has_failed =
		    trace_compact(&output->compactor, output->stage, batch, input_count) < 0;
	return output->has_failed ? -1 : 0;
}

/* Sends copies of the batch's first events, and takes them out of it. */
static void
send_front(struct slicer_output *output, size_t count)
{
	struct trace_batch *batch = output->batch;

	for (size_t at = 0; at < count; at += SLICER_MAX_EVENTS)
		trace_slicer_output_send(output,
		    trace_batch_copy(batch, at, TRACE_MIN(count - at, SLICER_MAX_EVENTS)), 0);
	batch->count -= count;
	memmove(batch->events, batch->events + count, batch->count * sizeof(*batch->events));
}

/* The last tie may go on, so it stays. If that is all, the batch grows. */
void
trace_slicer_output_make_room(struct slicer_output *output)
{
	if (output->batch->count >= SLICER_MAX_EVENTS)
		send_front(output, order_ties(output->batch));
}

int
trace_slicer_output_pass(struct slicer_output *output, size_t input_count)
{
	order_ties(output->batch);
	if (output->batch->count > SLICER_MAX_EVENTS)
		send_front(output, output->batch->count - 1);

	struct trace_batch *batch = output->batch;

	output->batch = NULL;
	return trace_slicer_output_send(output, batch, input_count);
}

int
trace_slicer_output_finish(struct slicer_output *output)
{
	if (trace_compactor_flush(&output->compactor, output->stage) < 0)
		return -1;
	return output->sort != NULL
	    ? trace_external_sort_replay(output->sort, output->stage->next, TRACE_SLICED)
	    : 0;
}

void
trace_slicer_output_free(struct slicer_output *output)
{
	trace_compactor_free(&output->compactor);
	trace_external_sort_free(output->sort);
}
