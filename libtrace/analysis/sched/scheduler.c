#include "analysis/sched/scheduler.h"

#include "analysis/sched/tracker.h"

struct input {
	struct trace_thread_table thread_table;
	struct trace_sched_tracker *tracker; /* NULL until it is needed */
};

struct scheduler {
	struct trace_stage stage;
	struct trace_map inputs;
	struct trace_thread_table host_threads; /* of the inputs that come from the same host */
	struct trace_sched_slices slices;
};

static uint64_t
input_key(const struct trace_event *event)
{
	return event->track->input + 1ULL;
}

static struct input *
input_of(struct scheduler *scheduler, const struct trace_event *event)
{
	struct trace_map_slot *slot = trace_map_put(&scheduler->inputs, input_key(event));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct input);
	return slot->pointer;
}

static void
free_input(struct input *input)
{
	trace_sched_tracker_free(input->tracker);
	trace_thread_table_free(&input->thread_table);
	free(input);
}

static struct trace_thread_table *
thread_table_of(struct scheduler *scheduler, const struct trace_event *event)
{
	if ((event->track->traits & TRACE_TRACK_SAME_HOST) != 0)
		return &scheduler->host_threads;
	return &input_of(scheduler, event)->thread_table;
}

/* A batch is copied only from its first scheduler event on, which is the one at index. */
static struct trace_sched_tracker *
tracker_for(struct scheduler *scheduler, const struct trace_batch *batch, size_t index)
{
	const struct trace_event *event = &batch->events[index];
	struct input *input = input_of(scheduler, event);
	struct trace_sched_slices *slices = &scheduler->slices;

	if (TRACE_UNLIKELY(slices->batch == NULL)) {
		trace_sched_slices_begin(slices, 2 * batch->count);
		trace_arena_keep(slices->batch->arena, batch->arena);
		trace_batch_copy_marks(slices->batch, batch);
		memcpy(slices->batch->events, batch->events, index * sizeof(*event));
		slices->batch->count = index;
	}
	if (TRACE_UNLIKELY(input->tracker == NULL))
		input->tracker = trace_sched_tracker_new(thread_table_of(scheduler, event), slices);
	return input->tracker;
}

static void
end_input(struct scheduler *scheduler, const struct trace_batch *batch, size_t index)
{
	const struct trace_event *end = &batch->events[index];
	struct input *input = input_of(scheduler, end);

	if (input->tracker != NULL)
		trace_sched_tracker_stop(tracker_for(scheduler, batch, index), end->ts);
	trace_map_remove(&scheduler->inputs, input_key(end));
	free_input(input);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct scheduler *scheduler = (struct scheduler *)stage;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		if (!trace_type_nests(event->type)) {
			if (trace_event_is_raw_sched(event)) {
				trace_sched_tracker_apply(tracker_for(scheduler, batch, i), event);
				continue;
			}
			if (event->type == TRACE_TYPE_META)
				trace_thread_table_learn(thread_table_of(scheduler, event), event);
			else if (trace_event_is_control(event, TRACE_CONTROL_GAP))
				trace_sched_tracker_lose(tracker_for(scheduler, batch, i), event);
			else if (trace_event_is_control(event, TRACE_CONTROL_INPUT_END))
				end_input(scheduler, batch, i);
		}
		if (scheduler->slices.batch != NULL)
			trace_batch_add(scheduler->slices.batch, event);
	}
	if (scheduler->slices.batch == NULL)
		return trace_stage_pass(stage, batch);
	trace_batch_free(batch);
	return trace_stage_pass(stage, trace_sched_slices_take(&scheduler->slices));
}

static void
free_scheduler(struct trace_stage *stage)
{
	struct scheduler *scheduler = (struct scheduler *)stage;

	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&scheduler->inputs, slot)) != NULL;)
		free_input(slot->pointer);
	trace_map_free(&scheduler->inputs);
	trace_thread_table_free(&scheduler->host_threads);
	trace_sched_slices_free(&scheduler->slices);
	free(scheduler);
}

struct trace_stage *
trace_scheduler_new(void)
{
	struct scheduler *scheduler = TRACE_NEW(struct scheduler);

	scheduler->stage = (struct trace_stage){ .push = push, .free = free_scheduler };
	return &scheduler->stage;
}
