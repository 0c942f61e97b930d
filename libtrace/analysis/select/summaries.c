#include "analysis/select/summaries.h"

#include "stream/spill/event_log.h"

enum { LOG_BYTES = 4 << 20 };

struct summaries {
	struct trace_stage stage;
	struct trace_event_log log;
	bool has_other_slices;
};

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct summaries *summaries = (struct summaries *)stage;

	for (size_t i = 0; i < batch->count && !summaries->has_other_slices; i++) {
		struct trace_event event = batch->events[i];

		if (event.type != TRACE_TYPE_SLICE && event.type != TRACE_TYPE_NODE &&
		    event.type != TRACE_TYPE_ROW)
			continue;
		summaries->has_other_slices = (event.flags & TRACE_FLAG_SUMMARY) == 0;
		event.flags &= (uint16_t)~TRACE_FLAG_SUMMARY;
		if (!summaries->has_other_slices &&
		    trace_event_log_add(&summaries->log, &event, stage->diag) < 0) {
			trace_batch_free(batch);
			return -1;
		}
	}
	return trace_stage_pass(stage, batch);
}

static int
finish(struct trace_stage *stage)
{
	struct summaries *summaries = (struct summaries *)stage;
	size_t block_count =
	    summaries->has_other_slices ? 0 : trace_event_log_close(&summaries->log);

	for (size_t i = 0; i < block_count; i++) {
		struct trace_batch *batch = trace_event_log_read(&summaries->log, i, stage->diag);

		if (batch == NULL || trace_stage_pass(stage, batch) < 0)
			return -1;
	}
	return 0;
}

static void
free_summaries(struct trace_stage *stage)
{
	trace_event_log_free(&((struct summaries *)stage)->log);
	free(stage);
}

struct trace_stage *
trace_lone_summaries_new(void)
{
	struct summaries *summaries = TRACE_NEW(struct summaries);

	summaries->stage = (struct trace_stage){
		.push = push, .finish = finish, .free = free_summaries, .spoils = TRACE_NEED_SORTED
	};
	summaries->log.max_bytes = LOG_BYTES;
	return &summaries->stage;
}
