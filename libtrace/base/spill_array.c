#include "base/spill_array.h"

enum { MAX_TAIL_BYTES = 4 << 20, READ_RECORDS = 8192 };

int
trace_spill_array_add(struct trace_spill_array *array, const void *record, size_t record_bytes,
    struct trace_diagnostics *diag)
{
	if (array->tail.len + record_bytes > MAX_TAIL_BYTES) {
		if (trace_spill_append(&array->file, array->tail.bytes, array->tail.len, diag) < 0)
			return -1;
		array->tail.len = 0;
	}
	trace_buf_put(&array->tail, record, record_bytes);
	return 0;
}

int
trace_spill_array_visit(const struct trace_spill_array *array, size_t record_bytes,
    void (*visit)(void *context, const void *record), void *context, struct trace_diagnostics *diag)
{
	struct trace_buf chunk = { 0 };
	int result = 0;

	for (uint64_t offset = 0; result == 0 && offset < array->file.len;) {
		size_t len = TRACE_MIN(array->file.len - offset, READ_RECORDS * record_bytes);

		result =
		    trace_spill_read(&array->file, trace_buf_room(&chunk, len), len, offset, diag);
		for (size_t at = 0; result == 0 && at < len; at += record_bytes)
			visit(context, chunk.bytes + at);
		offset += len;
	}
	trace_buf_free(&chunk);
	for (size_t at = 0; result == 0 && at < array->tail.len; at += record_bytes)
		visit(context, array->tail.bytes + at);
	return result;
}

void
trace_spill_array_free(struct trace_spill_array *array)
{
	trace_spill_close(&array->file);
	trace_buf_free(&array->tail);
}
