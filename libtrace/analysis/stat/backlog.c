#include "analysis/stat/backlog.h"

enum { MAX_HELD_BYTES = 16 << 20, RECORDS_PER_READ = 8192 };

int
trace_backlog_add(struct trace_backlog *backlog, const void *records, size_t count,
    struct trace_diagnostics *diag)
{
	struct trace_buf *newest = &backlog->newest;

	trace_buf_put(newest, records, count * backlog->record_bytes);
	if (newest->len < MAX_HELD_BYTES)
		return 0;
	if (trace_spill_append(&backlog->older, newest->bytes, newest->len, diag) < 0)
		return -1;
	newest->len = 0;
	return 0;
}

int
trace_backlog_replay(struct trace_backlog *backlog,
    void (*visit)(void *context, const void *record), void *context, struct trace_diagnostics *diag)
{
	struct trace_buf *newest = &backlog->newest;

	for (uint64_t unread = backlog->older.len;;) {
		for (; newest->len > 0; newest->len -= backlog->record_bytes)
			visit(context, newest->bytes + newest->len - backlog->record_bytes);
		if (unread == 0)
			break;

		size_t len = TRACE_MIN(unread, RECORDS_PER_READ * backlog->record_bytes);

		unread -= len;
		if (trace_spill_read(
			&backlog->older, trace_buf_room(newest, len), len, unread, diag) < 0)
			return -1;
		newest->len = len;
	}
	trace_backlog_free(backlog);
	return 0;
}

void
trace_backlog_free(struct trace_backlog *backlog)
{
	trace_spill_close(&backlog->older);
	trace_buf_free(&backlog->newest);
}
