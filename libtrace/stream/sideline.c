#include "stream/sideline.h"

enum { SLACK_BATCHES = 12 };

struct taking {
	struct trace_job job;
	struct trace_sideline *sideline;
	struct trace_batch *batch;
};

static void
take_batch(struct trace_job *job)
{
	struct taking *taking = (struct taking *)job;
	struct trace_sideline *sideline = taking->sideline;

	if (!sideline->has_failed && sideline->take(sideline->context, taking->batch) < 0)
		sideline->has_failed = true;
	trace_batch_free(taking->batch);
}

int
trace_sideline_push(
    struct trace_sideline *sideline, struct trace_batch *batch, struct trace_diagnostics *diag)
{
	struct taking *taking = TRACE_NEW(struct taking);

	if (sideline->jobs.count == 0) {
		sideline->jobs.slack = SLACK_BATCHES;
		trace_diagnostics_hold(&sideline->diag);
	}
	*taking = (struct taking){ { .finish = take_batch }, sideline, batch };
	trace_queue_submit(&sideline->jobs, &taking->job);
	while (trace_queue_is_due(&sideline->jobs))
		free(trace_queue_take(&sideline->jobs));
	return sideline->has_failed ? trace_sideline_wait(sideline, diag) : 0;
}

int
trace_sideline_wait(struct trace_sideline *sideline, struct trace_diagnostics *diag)
{
	while (sideline->jobs.count > 0)
		free(trace_queue_take(&sideline->jobs));
	return trace_diagnostics_deliver(diag, &sideline->diag);
}

void
trace_sideline_free(struct trace_sideline *sideline)
{
	trace_sideline_wait(sideline, &(struct trace_diagnostics){ 0 });
}
