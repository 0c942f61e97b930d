#include "stream/sideline.h"

/* Even an empty batch holds memory, so each counts as a few hundred events at least. */
enum { EVENTS_PER_JOB = 4 * TRACE_BATCH_EVENTS, LEAST_EVENTS = TRACE_BATCH_EVENTS / 8 };

static void
take_batches(struct trace_job *job)
{
	struct trace_sideline *sideline = (struct trace_sideline *)job;

	for (const struct trace_batch *batch = sideline->taking;
	     batch != NULL && sideline->take(sideline->context, batch) == 0;)
		batch = batch->next;
	trace_batch_free(sideline->taking);
}

static void
keep_message(void *context, bool is_damage, const char *text)
{
	struct trace_sideline *sideline = context;

	*TRACE_PUSH(sideline->messages) =
	    (struct trace_sideline_message){ is_damage, trace_strdup(text) };
}

/* Waits for the job in hand, and passes on all that it had to say. */
static int
await_job(struct trace_sideline *sideline, struct trace_report *report)
{
	struct trace_report *own = &sideline->report;

	trace_queue_take(&sideline->jobs);
	for (size_t i = 0; i < sideline->messages.count; i++) {
		struct trace_sideline_message *message = &sideline->messages.items[i];

		if (report->tell != NULL)
			report->tell(report->context, message->is_damage, message->text);
		free(message->text);
	}
	sideline->messages.count = 0;
	trace_report_take_counts(report, own);
	return own->error[0] != '\0' ? trace_fail(report, "%s", own->error) : 0;
}

static int
start_job(struct trace_sideline *sideline, struct trace_report *report)
{
	if (await_job(sideline, report) < 0)
		return -1;
	sideline->job.run = take_batches;
	sideline->report.tell = keep_message;
	sideline->report.context = sideline;
	sideline->taking = sideline->waiting;
	sideline->waiting = NULL;
	sideline->waiting_events = 0;
	trace_queue_submit(&sideline->jobs, &sideline->job);
	return 0;
}

int
trace_sideline_push(
    struct trace_sideline *sideline, struct trace_batch *batch, struct trace_report *report)
{
	*(sideline->waiting != NULL ? &sideline->last_waiting->next : &sideline->waiting) = batch;
	sideline->last_waiting = batch;
	sideline->waiting_events += TRACE_MAX(batch->count, LEAST_EVENTS);
	return sideline->waiting_events >= EVENTS_PER_JOB ? start_job(sideline, report) : 0;
}

int
trace_sideline_wait(struct trace_sideline *sideline, struct trace_report *report)
{
	if (sideline->waiting != NULL && start_job(sideline, report) < 0)
		return -1;
	return await_job(sideline, report);
}

void
trace_sideline_free(struct trace_sideline *sideline)
{
	await_job(sideline, &(struct trace_report){ 0 });
	trace_batch_free(sideline->waiting);
	free(sideline->messages.items);
}
