#include "stream/header.h"

#include "base/varint.h"

void
trace_header_encode(struct trace_buf *out, const struct trace_header *header)
{
	trace_buf_put_varint(out, header->version);
	trace_buf_put_varint(out, header->recording_id);
	trace_buf_put_varint(out, header->part.number);
	if (header->part.series != 0) {
		trace_buf_put_varint(out, header->part.series);
		trace_buf_put_varint(out, header->part.first);
	}
}

struct trace_header
trace_header_decode(struct trace_str payload)
{
	struct trace_cursor in = trace_cursor_of(payload);
	struct trace_header header;

	header.version = trace_cursor_varint(&in);
	header.recording_id = trace_cursor_varint(&in);
	header.part.number = header.part.last = (uint32_t)trace_cursor_varint(&in);
	header.part.series = trace_cursor_varint(&in);
	header.part.first = (uint32_t)trace_cursor_varint(&in);
	if (header.part.series == 0) /* in version 1, each recording is a series of its own */
		header.part.series = header.recording_id;
	return header;
}
