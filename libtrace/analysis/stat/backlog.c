#include "analysis/stat/backlog.h"

#include <unistd.h>

#include "base/file.h"

enum { MAX_HELD_BYTES = 16 << 20, RECORDS_PER_READ = 8192 };

int
trace_backlog_add(struct trace_backlog *backlog, const void *records, size_t count,
    struct trace_diagnostics *diag)
{
	struct trace_buf *newest = &backlog->newest;

	trace_buf_put(newest, records, count * backlog->record_bytes);
	if (newest->len < MAX_HELD_BYTES)
		return 0;
	if (backlog->file_bytes == 0 && (backlog->fd = trace_temp_file()) < 0)
		return trace_fail_temp_file(diag);
	backlog->file_bytes += newest->len;
	if (trace_write_all(backlog->fd, newest->bytes, newest->len) < 0)
		return trace_fail_temp_file(diag);
	newest->len = 0;
	return 0;
}

int
trace_backlog_replay(struct trace_backlog *backlog,
    void (*visit)(void *context, const void *record), void *context, struct trace_diagnostics *diag)
{
	struct trace_buf *newest = &backlog->newest;

	for (uint64_t unread = backlog->file_bytes;;) {
		for (; newest->len > 0; newest->len -= backlog->record_bytes)
			visit(context, newest->bytes + newest->len - backlog->record_bytes);
		if (unread == 0)
			break;

		size_t len = TRACE_MIN(unread, RECORDS_PER_READ * backlog->record_bytes);

		unread -= len;
		if (trace_read_at(backlog->fd, trace_buf_room(newest, len), len, unread) < 0)
			return trace_fail_temp_file(diag);
		newest->len = len;
	}
	trace_backlog_free(backlog);
	return 0;
}

void
trace_backlog_free(struct trace_backlog *backlog)
{
	if (backlog->file_bytes > 0)
		close(backlog->fd);
	backlog->file_bytes = 0;
	trace_buf_free(&backlog->newest);
}
