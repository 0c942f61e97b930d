#include "chain/ahead.h"

#include "base/workers.h"

enum {
	MAX_FILE_BYTES = 2 << 20,
	SLACK_FILES = 4,
	MAX_HELD_BYTES = 64 << 20, /* of the events of all files in flight, in equal shares */
};

/* A file that has anything to tell, or that grows too large, is read again in its turn. */
struct early_read {
	struct trace_stage collector;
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
	if (read->bytes > MAX_HELD_BYTES / (trace_workers_threads() + SLACK_FILES))
		return trace_fail(stage->diag, "too large to hold");
	return 0;
}

static void
read_early(void *context, void *item)
{
	const struct trace_ahead *ahead = context;
	struct early_read *read = item;

	read->diag = (struct trace_diagnostics){ .tell = note_message, .context = read };
	read->collector = (struct trace_stage){ .push = collect, .diag = &read->diag };
	read->end = &read->batches;
	read->status = trace_file_read(read->file, ahead->opts, &read->collector, &read->diag);
}

static bool
is_small(const struct trace_ahead *ahead, size_t index)
{
	const struct trace_files *files = ahead->files;

	return files->count > 1 && index < files->count && files->items[index].bytes >= 0 &&
	    files->items[index].bytes <= MAX_FILE_BYTES;
}

static void
free_read(void *context, void *item)
{
	struct early_read *read = item;

	(void)context;
	trace_batch_free(read->batches);
	read->batches = NULL;
}

/* Gives what trace_file_read() does. */
static int
hand_over(void *context, void *item)
{
	const struct trace_ahead *ahead = context;
	struct early_read *read = item;
	struct trace_batch *batches = read->batches;

	if (read->status < 0 || read->has_message) {
		free_read(context, read);
		return trace_file_read(read->file, ahead->opts, ahead->next, ahead->diag);
	}
	read->batches = NULL;
	trace_diagnostics_take_counts(ahead->diag, read->diag.counts);
	return trace_stage_push_all(ahead->next, batches) < 0 ? -1 : read->status;
}

int
trace_ahead_read(struct trace_ahead *ahead, size_t index, struct trace_stage *next,
    struct trace_diagnostics *diag)
{
	static const struct trace_map_steps steps = { sizeof(struct early_read), read_early,
		hand_over, free_read, .slack = SLACK_FILES };

	if (trace_workers_threads() == 1 || !is_small(ahead, index))
		return trace_file_read(&ahead->files->items[index], ahead->opts, next, diag);
	if (ahead->reads.steps == NULL)
		ahead->reads = (struct trace_ordered_map){ &steps, .context = ahead };
	ahead->next = next;
	ahead->diag = diag;
	ahead->next_submitted = TRACE_MAX(ahead->next_submitted, index);
	while (
	    is_small(ahead, ahead->next_submitted) && !trace_ordered_map_is_full(&ahead->reads)) {
		struct early_read *read = trace_ordered_map_item(&ahead->reads);

		*read =
		    (struct early_read){ .file = &ahead->files->items[ahead->next_submitted++] };
		trace_ordered_map_submit(&ahead->reads, read, (size_t)read->file->bytes);
	}
	return trace_ordered_map_collect(&ahead->reads);
}

void
trace_ahead_free(struct trace_ahead *ahead)
{
	trace_ordered_map_free(&ahead->reads);
}
