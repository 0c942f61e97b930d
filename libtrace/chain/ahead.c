#include "chain/ahead.h"

enum { MAX_FILE_BYTES = 2 << 20, MAX_RESULT_BYTES = 16 << 20, SLACK_FILES = 4 };

/* A file that has anything to tell, or that grows too large, is read again in its turn. */
struct early_read {
	struct trace_job job;
	struct trace_stage collector;
	const struct trace_ahead *ahead;
	const struct trace_file *file;
	struct trace_diagnostics diag;
	int status;
	bool has_message;
	struct trace_batch *batches, **end;
	size_t bytes;
};

static void
note_message(void *context, bool is_damage, const char *message)
{
	(void)is_damage;
	(void)message;
	((struct early_read *)context)->has_message = true;
}

static int
collect(struct trace_stage *stage, struct trace_batch *batch)
{
	struct early_read *read = stage->diag->context;

	*read->end = batch;
	read->end = &batch->next;
	read->bytes += trace_batch_bytes(batch);
	return read->bytes <= MAX_RESULT_BYTES ? 0 : trace_fail(stage->diag, "too large to hold");
}

static void
read_early(struct trace_job *job)
{
	struct early_read *read = (struct early_read *)job;

	read->diag = (struct trace_diagnostics){ .tell = note_message, .context = read };
	read->collector = (struct trace_stage){ .push = collect, .diag = &read->diag };
	read->end = &read->batches;
	read->status =
	    trace_file_read(read->file, read->ahead->opts, &read->collector, &read->diag);
}

static bool
is_small(const struct trace_ahead *ahead, size_t index)
{
	const struct trace_files *files = ahead->files;

	return files->count > 1 && index < files->count && files->items[index].bytes >= 0 &&
	    files->items[index].bytes <= MAX_FILE_BYTES;
}

static void
free_read(struct early_read *read)
{
	trace_batch_free(read->batches);
	free(read);
}

static int
hand_over(struct early_read *read, struct trace_stage *next, struct trace_diagnostics *diag)
{
	struct trace_batch *batches = read->batches;

	read->batches = NULL;
	trace_diagnostics_take_counts(diag, read->diag.counts);
	return trace_stage_push_all(next, batches) < 0 ? -1 : read->status;
}

int
trace_ahead_read(struct trace_ahead *ahead, size_t index, struct trace_stage *next,
    struct trace_diagnostics *diag)
{
	const struct trace_file *file = &ahead->files->items[index];

	if (trace_workers_threads() == 1 || !is_small(ahead, index))
		return trace_file_read(file, ahead->opts, next, diag);
	ahead->jobs.slack = SLACK_FILES;
	ahead->next_submitted = TRACE_MAX(ahead->next_submitted, index);
	while (is_small(ahead, ahead->next_submitted) && !trace_queue_is_full(&ahead->jobs)) {
		struct early_read *read = TRACE_NEW(struct early_read);

		read->job.run = read_early;
		read->ahead = ahead;
		read->file = &ahead->files->items[ahead->next_submitted++];
		trace_queue_submit(&ahead->jobs, &read->job);
	}

	struct early_read *read = (struct early_read *)trace_queue_take(&ahead->jobs);
	int status = read->status < 0 || read->has_message
	    ? trace_file_read(file, ahead->opts, next, diag)
	    : hand_over(read, next, diag);

	free_read(read);
	return status;
}

void
trace_ahead_free(struct trace_ahead *ahead)
{
	while (ahead->jobs.count > 0)
		free_read((struct early_read *)trace_queue_take(&ahead->jobs));
}
