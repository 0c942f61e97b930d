#include "stream/spill/event_log.h"

enum { BLOCK_EVENTS = 4 * TRACE_BATCH_EVENTS, BLOCK_BYTES = 256 << 10 };

size_t
trace_event_log_close(struct trace_event_log *log)
{
	if (log->is_in_block) {
		trace_encoder_end(&log->encoder);
		*TRACE_PUSH(log->block_ends) = log->file.len + log->recent.len;
		log->is_in_block = false;
	}
	return log->block_ends.count;
}

int
trace_event_log_add(
    struct trace_event_log *log, const struct trace_event *event, struct trace_diagnostics *diag)
{
	struct trace_encoder *encoder = &log->encoder;

	if (!log->is_in_block)
		trace_encoder_begin(encoder, &log->recent, TRACE_UNORDERED);
	log->is_in_block = true;
	trace_encoder_add(encoder, event, 1, 0);

	/* The first event brings its whole ancestry, so a block needs more events than that. */
	if (encoder->event_count < BLOCK_EVENTS &&
	    (log->recent.len - encoder->start < BLOCK_BYTES ||
		(int64_t)encoder->event_count < event->depth))
		return 0;
	trace_event_log_close(log);
	if (log->recent.len < log->max_bytes)
		return 0;

	int status = trace_spill_append(&log->file, log->recent.bytes, log->recent.len, diag);

	log->recent.len = 0;
	return status;
}

struct trace_batch *
trace_event_log_read(struct trace_event_log *log, size_t block, struct trace_diagnostics *diag)
{
	uint64_t start = block > 0 ? log->block_ends.items[block - 1] : 0;
	size_t len = log->block_ends.items[block] - start;

	if (start >= log->file.len)
		return trace_block_decode(
		    (struct trace_str){ log->recent.bytes + (start - log->file.len), len });

	char *bytes = trace_alloc(len);
	struct trace_batch *batch = trace_spill_read(&log->file, bytes, len, start, diag) == 0
	    ? trace_block_decode((struct trace_str){ bytes, len })
	    : NULL;

	free(bytes);
	if (batch == NULL)
		trace_fail(diag, "%s: a temporary file there was damaged", trace_temp_directory());
	return batch;
}

void
trace_event_log_free(struct trace_event_log *log)
{
	trace_spill_close(&log->file);
	trace_buf_free(&log->recent);
	free(log->block_ends.items);
	trace_encoder_free(&log->encoder);
	*log = (struct trace_event_log){ .max_bytes = log->max_bytes };
}
