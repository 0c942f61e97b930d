#include "export/state_inputs.h"

#include "model/kineto.h"
#include "model/merged_input.h"

struct state_inputs {
	struct trace_stage stage;
	struct trace_merged_inputs known;
	struct trace_map stated;  /* the processes that have their event */
	struct trace_map numbers; /* a recording to its number in the output */
	/* If so, the file's first distributedInfo may not be that of the first input. */
	bool has_later_rank;
	struct trace_builder builder;
};

static bool
needs_stating(const struct state_inputs *inputs, const struct trace_event *event)
{
	if (event->track->input == 0)
		return inputs->has_later_rank;
	return inputs->known.ranks.count + inputs->known.by_process.count > 0 ||
	    trace_kineto_role(event->label) != TRACE_KINETO_OTHER;
}

/* An input that was itself merged keeps its parts apart, under numbers that none of them has. */
static void
state_process(struct state_inputs *inputs, const struct trace_track *track)
{
	if (trace_map_put(&inputs->stated, track->process_key)->number++ > 0)
		return;

	struct trace_merged_input input = trace_merged_input_of(&inputs->known, track);
	struct trace_map_slot *slot =
	    trace_map_put(&inputs->numbers, trace_hash_mix(track->input, input.number));

	if (slot->number == 0)
		slot->number = ++inputs->known.last_number;
	input.number = (uint32_t)slot->number;
	trace_merged_input_add(&inputs->builder, track, input);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct state_inputs *inputs = (struct state_inputs *)stage;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		if (event->type == TRACE_TYPE_META) {
			inputs->has_later_rank |=
			    trace_merged_inputs_learn(&inputs->known, event) &&
			    event->track->input > 0;
		} else if (trace_type_has_time(event->type) && needs_stating(inputs, event)) {
			state_process(inputs, event->track);
		}
	}
	if (trace_stage_pass(stage, batch) < 0)
		return -1;
	if (inputs->builder.batch == NULL)
		return 0;
	batch = trace_builder_take(&inputs->builder);
	batch->order = TRACE_SLICED;
	return trace_stage_pass(stage, batch);
}

static void
free_state_inputs(struct trace_stage *stage)
{
	struct state_inputs *inputs = (struct state_inputs *)stage;

	trace_merged_inputs_free(&inputs->known);
	trace_map_free(&inputs->stated);
	trace_map_free(&inputs->numbers);
	trace_builder_free(&inputs->builder);
	free(inputs);
}

struct trace_stage *
trace_state_inputs_new(struct trace_stage *sink)
{
	struct state_inputs *inputs = TRACE_NEW(struct state_inputs);

	inputs->stage = (struct trace_stage){
		.push = push, .free = free_state_inputs, .needs = TRACE_NEED_SLICED, .next = sink
	};
	return &inputs->stage;
}
