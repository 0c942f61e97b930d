/*
 * A stage takes batches and pushes batches to the next; the last one of a chain is a sink.
 * Stages run on the chain's thread, and may hand work to the ordered workers.
 */
#ifndef TRACE_STREAM_STAGE_H
#define TRACE_STREAM_STAGE_H

#include "base/report.h"
#include "stream/batch.h"

/* What a stage needs of its input, or gives. The chain adds the stages that are missing. */
enum trace_need {
	TRACE_NEED_SORTED = 1 << 0,
	TRACE_NEED_SLICED = 1 << 1,
	TRACE_NEED_NAMES = 1 << 2,      /* tracks carry their thread and process names */
	TRACE_NEED_FIRST_TIME = 1 << 3, /* a TRACE_CONTROL_START precedes every timed event */
	TRACE_NEED_LAST_TIME = 1 << 4,  /* and it holds the last time too */
	TRACE_NEED_TREE = 1 << 5,
};

/* The first member of a stage's own struct. */
struct trace_stage {
	/* Takes over the batch, even on failure. This and finish give 0, or -1 after trace_fail().
	 */
	int (*push)(struct trace_stage *stage, struct trace_batch *batch);
	/* Pushes all that it still holds. Called once, first stage first, and only on success. */
	int (*finish)(struct trace_stage *stage);
	void (*free)(struct trace_stage *stage);
	unsigned needs, gives;

	/* Set by the chain. */
	struct trace_stage *next;
	struct trace_report *report;
};

static inline int
trace_stage_push(struct trace_stage *stage, struct trace_batch *batch)
{
	return stage->push(stage, batch);
}

/* Gives batch to the stage that follows. */
static inline int
trace_stage_pass(struct trace_stage *stage, struct trace_batch *batch)
{
	return trace_stage_push(stage->next, batch);
}

/* Takes over a list of batches, and pushes each until one fails. */
int trace_stage_push_all(struct trace_stage *stage, struct trace_batch *batches);

/* The push of a sink that wants nothing. */
int trace_stage_discard(struct trace_stage *stage, struct trace_batch *batch);

/* For a stage and all that follow it. A stage's finish may be NULL. */
int trace_stages_finish(struct trace_stage *first);
void trace_stages_free(struct trace_stage *first);

#endif
