#include "stream/stage.h"

int
trace_stage_push_all(struct trace_stage *stage, struct trace_batch *batches)
{
	int status = 0;

	while (status == 0 && batches != NULL) {
		struct trace_batch *batch = batches;

		batches = batch->next;
		batch->next = NULL;
		status = trace_stage_push(stage, batch);
	}
	trace_batch_free(batches);
	return status;
}

int
trace_stage_discard(struct trace_stage *stage, struct trace_batch *batch)
{
	(void)stage;
	trace_batch_free(batch);
	return 0;
}

int
trace_stages_finish(struct trace_stage *first)
{
	for (struct trace_stage *stage = first; stage != NULL; stage = stage->next) {
		if (stage->finish != NULL && stage->finish(stage) < 0)
			return -1;
	}
	return 0;
}

void
trace_stages_free(struct trace_stage *first)
{
	while (first != NULL) {
		struct trace_stage *next = first->next;

		first->free(first);
		first = next;
	}
}
