/*
 * A stage takes batches and pushes batches to the next; the last one of a chain is a sink.
 * Every call comes on the thread that runs the chain, unless async_sink.h wraps the stage.
 */
#ifndef TRACE_STREAM_STAGE_H
#define TRACE_STREAM_STAGE_H

#include "base/diagnostics.h"
#include "model/batch.h"
#include "model/needs.h"

/* The first member of a stage's own struct. */
struct trace_stage {
	/* Takes over the batch, even on failure. Like finish, gives 0 or -1 after trace_fail(). */
	int (*push)(struct trace_stage *stage, struct trace_batch *batch);
	/* Pushes all that it still holds. Called once, first stage first, and only on success. */
	int (*finish)(struct trace_stage *stage);
	void (*free)(struct trace_stage *stage);
	/*
	 * May be NULL. Takes the bounds of the trace, and narrows them to the period outside which
	 * the stage drops every event. A reader can then pass over blocks.
	 */
	void (*narrow)(struct trace_stage *stage, int64_t *first, int64_t *last);
	unsigned needs, gives, spoils; /* see model/needs.h */

	/* Set by the chain. */
	struct trace_stage *next;
	struct trace_diagnostics *diag;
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
