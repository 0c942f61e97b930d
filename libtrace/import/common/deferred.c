#include "import/common/deferred.h"

#include "model/batch.h"

enum { BLOCK_BYTES = 2048 * TRACE_BATCH_EVENTS };

int
trace_deferred_add(
    struct trace_deferred *deferred, struct trace_str record, struct trace_diagnostics *diag)
{
	trace_buf_put_sized(&deferred->newest, record);
	deferred->count++;

	uint64_t len = deferred->newest.len;

	if (len < BLOCK_BYTES)
		return 0;
	deferred->newest.len = 0;
	if (trace_spill_append(&deferred->spilled, &len, sizeof(len), diag) < 0)
		return -1;
	return trace_spill_append(&deferred->spilled, deferred->newest.bytes, len, diag);
}

static int
read_block(struct trace_deferred *deferred, struct trace_diagnostics *diag)
{
	uint64_t len, offset = deferred->next_block;

	if (trace_spill_read(&deferred->spilled, &len, sizeof(len), offset, diag) < 0)
		return -1;

	char *bytes = trace_buf_room(&deferred->block, len);

	deferred->unread = trace_cursor_of((struct trace_str){ bytes, len });
	deferred->next_block += sizeof(len) + len;
	return trace_spill_read(&deferred->spilled, bytes, len, offset + sizeof(len), diag);
}

int
trace_deferred_next(
    struct trace_deferred *deferred, struct trace_str *record, struct trace_diagnostics *diag)
{
	while (deferred->unread.at == deferred->unread.end) {
		if (deferred->next_block > deferred->spilled.len)
			return 0;
		if (deferred->next_block == deferred->spilled.len) {
			deferred->unread = trace_cursor_of(trace_buf_str(&deferred->newest));
			deferred->next_block++;
		} else if (read_block(deferred, diag) < 0) {
			return -1;
		}
	}
	*record = trace_cursor_sized(&deferred->unread);
	return 1;
}

void
trace_deferred_rewind(struct trace_deferred *deferred)
{
	deferred->unread = (struct trace_cursor){ 0 };
	deferred->next_block = 0;
}

void
trace_deferred_free(struct trace_deferred *deferred)
{
	trace_spill_close(&deferred->spilled);
	trace_buf_free(&deferred->newest);
	trace_buf_free(&deferred->block);
	*deferred = (struct trace_deferred){ 0 };
}
