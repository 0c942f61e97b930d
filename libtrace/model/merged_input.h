/*
 * JSON and Perfetto's format hold one input, but PyTorch's ranks and correlation ids are an input's
 * own. So a file that is written from several says in a meta event which of them a process is from.
 */
#ifndef TRACE_MODEL_MERGED_INPUT_H
#define TRACE_MODEL_MERGED_INPUT_H

#include "model/builder.h"

/* The same as these members of a track. */
struct trace_merged_input {
	uint32_t number, rank;
};

/* Adds the meta event for the track's process. It replaces any earlier one. */
void trace_merged_input_add(struct trace_builder *builder, const struct trace_track *track,
    struct trace_merged_input input);

/* False for any other event. */
bool trace_merged_input_read(const struct trace_event *event, struct trace_merged_input *input);

/* The rank that an input's distributedInfo states, plus 1; 0 for any other event. */
uint32_t trace_rank_of_member(const struct trace_event *event);

/* What such events have said so far. All zeros is ready for use. */
struct trace_merged_inputs {
	struct trace_map by_process;
	struct trace_map ranks; /* of inputs, from their distributedInfo */
	uint32_t last_number;
};

/* Whether the event said anything of a rank or a merged input. */
bool trace_merged_inputs_learn(struct trace_merged_inputs *inputs, const struct trace_event *meta);

/* A process that has no such event has the number 0, and the rank of its input. */
struct trace_merged_input trace_merged_input_of(
    const struct trace_merged_inputs *inputs, const struct trace_track *track);

void trace_merged_inputs_free(struct trace_merged_inputs *inputs);

/* Equal for the tracks that one run of a profiler wrote, and 0 for the first input. */
static inline uint64_t
trace_track_recording(const struct trace_track *track)
{
	return (uint64_t)track->merged_input << 32 | track->input;
}

#endif
