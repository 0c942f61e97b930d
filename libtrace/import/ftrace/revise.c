#include "import/ftrace/revise.h"

#include "model/sched.h"

void
trace_ftrace_set_marker_aside(
    struct trace_event *marker, int32_t tid, struct trace_builder *builder)
{
	char id[TRACE_NUMBER_MAX_BYTES];

	marker->flags |= TRACE_FLAG_ASYNC;
	marker->id = trace_builder_text(builder, trace_str_between(id, trace_write_int(id, tid)));
}

/*
 * Until 2023, trace-cmd had a list of letters of its own, in which X and Z had each other's bits.
 */
static void
swap_dead_states(struct trace_builder *builder, size_t index)
{
	struct trace_batch *batch = builder->batch;
	const struct trace_event *event = &batch->events[index];
	struct trace_switch change = trace_event_switch(event);

	change.prev_state = change.prev_state == 'X' ? 'Z' : 'X';
	trace_builder_switch(builder, event->ts, event->track->cpu, change);
	batch->events[index] = batch->events[--batch->count];
}

void
trace_ftrace_revise(struct trace_ftrace_history *history, struct trace_doubts *doubts,
    struct trace_builder *builder)
{
	for (size_t i = 0; i < doubts->count; i++) {
		const struct trace_doubt *doubt = &doubts->items[i];

		history->has_calls |= doubt->kind == TRACE_DOUBT_SAW_CALL;
		history->has_kernel_letters |= doubt->kind == TRACE_DOUBT_SAW_LETTERS;
		if (doubt->kind == TRACE_DOUBT_MARKER && history->has_calls)
			trace_ftrace_set_marker_aside(
			    &builder->batch->events[doubt->event], doubt->tid, builder);
		else if (doubt->kind == TRACE_DOUBT_DEAD_STATE && !history->has_kernel_letters)
			swap_dead_states(builder, doubt->event);
	}
	doubts->count = 0;
}
