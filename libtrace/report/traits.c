#include "report/traits.h"

#include "base/map.h"
#include "model/kineto.h"
#include "model/merged_input.h"
#include "model/spans.h"
#include "model/wall.h"

struct finder {
	struct trace_stage stage;
	unsigned *traits;
	struct trace_map first_gpus; /* the process key of the first in each input */
};

static unsigned
traits_of_slice(const struct trace_label *label)
{
	struct trace_str name = trace_text_str(label->name), work = trace_gpu_work(label);

	if (work.len > 0)
		return TRACE_HAS_GPU_WORK | (trace_str_is(work, "comm") ? TRACE_HAS_GPU_COMM : 0);
	if (trace_str_is(trace_text_str(label->cat), "ninja"))
		return TRACE_HAS_BUILD_STEPS;
	if (trace_str_is(name, "ExecuteCompiler") || trace_str_is(name, "Frontend"))
		return TRACE_HAS_COMPILER;
	if (trace_str_starts_with(name, TRACE_STR("ProfilerStep#")))
		return TRACE_HAS_TRAINING_STEPS;
	return trace_str_starts_with(name, TRACE_STR("nn.Module")) ? TRACE_HAS_MODULES : 0;
}

static unsigned
traits_of_meta(const struct trace_event *meta)
{
	struct trace_merged_input input;

	if (trace_merged_input_read(meta, &input) && input.rank != 0)
		return TRACE_HAS_RANKS | TRACE_HAS_MANY_INPUTS;
	return trace_rank_of_member(meta) != 0 ? TRACE_HAS_RANKS : 0;
}

static unsigned
traits_of(const struct trace_event *event)
{
	switch (event->type) {
	case TRACE_TYPE_BEGIN:
	case TRACE_TYPE_SLICE:
		return TRACE_HAS_SLICES |
		    (trace_event_is_of_span(event) ? TRACE_HAS_SPANS
						   : traits_of_slice(event->label));
	case TRACE_TYPE_INSTANT:
		return TRACE_HAS_INSTANTS;
	case TRACE_TYPE_COUNTER:
		return TRACE_HAS_COUNTERS;
	case TRACE_TYPE_SAMPLE:
		return trace_wall_part_of(trace_text_str(event->label->cat)) == TRACE_WALL_WAITS
		    ? TRACE_HAS_WAIT_SAMPLES
		    : TRACE_HAS_SAMPLES;
	case TRACE_TYPE_SCHED:
	case TRACE_TYPE_STATE:
		return TRACE_HAS_SCHEDULER;
	case TRACE_TYPE_NODE:
		return TRACE_HAS_TREE;
	case TRACE_TYPE_ROW:
		return TRACE_HAS_STATISTICS;
	case TRACE_TYPE_META:
		return traits_of_meta(event);
	default:
		return 0;
	}
}

static bool
is_on_further_gpu(struct finder *finder, const struct trace_track *track)
{
	struct trace_map_slot *first = trace_map_put(&finder->first_gpus, track->input + 1ULL);

	if (first->number == 0)
		first->number = track->process_key;
	return first->number != track->process_key;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct finder *finder = (struct finder *)stage;
	unsigned traits = 0;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_track *track = batch->events[i].track;
		unsigned own = traits_of(&batch->events[i]);

		if ((own & TRACE_HAS_GPU_WORK) != 0 && is_on_further_gpu(finder, track))
			own |= TRACE_HAS_GPUS_IN_ONE_INPUT;
		traits |= own | (track->input > 0 ? TRACE_HAS_MANY_INPUTS : 0);
	}
	*finder->traits |= traits;
	return trace_stage_pass(stage, batch);
}

static void
free_finder(struct trace_stage *stage)
{
	trace_map_free(&((struct finder *)stage)->first_gpus);
	free(stage);
}

struct trace_stage *
trace_trait_finder_new(unsigned *traits)
{
	struct finder *finder = TRACE_NEW(struct finder);

	finder->stage = (struct trace_stage){ .push = push, .free = free_finder };
	finder->traits = traits;
	return &finder->stage;
}
