#include "model/merged_input.h"

#include "model/member.h"

#define META_NAME "tracepipe_input"

void
trace_merged_input_add(
    struct trace_builder *builder, const struct trace_track *track, struct trace_merged_input input)
{
	const struct trace_member_number numbers[] = { { "number", input.number },
		{ "rank", input.rank - INT64_C(1) } };
	struct trace_event *meta =
	    trace_member_add(builder, META_NAME, numbers, input.rank > 0 ? 2 : 1);

	meta->phase = TRACE_META_CHROME;
	meta->track = trace_track_copy(builder->batch->arena, track);
}

/* Plus 1; 0 if it states none. */
static uint32_t
rank_in(const struct trace_event *meta)
{
	int64_t rank;

	return trace_member_read(meta, "rank", &rank) && rank >= 0 && rank < UINT32_MAX
	    ? (uint32_t)rank + 1
	    : 0;
}

bool
trace_merged_input_read(const struct trace_event *event, struct trace_merged_input *input)
{
	int64_t number;

	if (event->type != TRACE_TYPE_META || event->phase != TRACE_META_CHROME ||
	    !trace_str_is(trace_text_str(event->label->name), META_NAME) ||
	    !trace_member_read(event, "number", &number) || number <= 0 || number > INT32_MAX)
		return false;
	*input = (struct trace_merged_input){ (uint32_t)number, rank_in(event) };
	return true;
}

uint32_t
trace_rank_of_member(const struct trace_event *event)
{
	return trace_event_is_member(event, "distributedInfo") ? rank_in(event) : 0;
}

static uint64_t
input_key(const struct trace_track *track)
{
	return trace_hash_mix(0, track->input);
}

bool
trace_merged_inputs_learn(struct trace_merged_inputs *inputs, const struct trace_event *meta)
{
	struct trace_merged_input input;

	if (trace_merged_input_read(meta, &input)) {
		trace_map_put(&inputs->by_process, meta->track->process_key)->number =
		    (uint64_t)input.number << 32 | input.rank;
		inputs->last_number = TRACE_MAX(inputs->last_number, input.number);
		return true;
	}

	uint32_t rank = trace_rank_of_member(meta);

	if (rank != 0)
		trace_map_put(&inputs->ranks, input_key(meta->track))->number = rank;
	return rank != 0;
}

struct trace_merged_input
trace_merged_input_of(const struct trace_merged_inputs *inputs, const struct trace_track *track)
{
	const struct trace_map_slot *slot = trace_map_find(&inputs->by_process, track->process_key);

	if (slot == NULL)
		slot = trace_map_find(&inputs->ranks, input_key(track));

	uint64_t both = slot != NULL ? slot->number : 0;

	return (struct trace_merged_input){ (uint32_t)(both >> 32), (uint32_t)both };
}

void
trace_merged_inputs_free(struct trace_merged_inputs *inputs)
{
	trace_map_free(&inputs->by_process);
	trace_map_free(&inputs->ranks);
}
