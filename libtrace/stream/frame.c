#include "stream/frame.h"

#include "base/hash.h"

/* Where the header's fields lie. Integers are little-endian, as on every supported machine. */
enum { KIND = 4, LENGTH = 5, HEADER_SUM = 9, HEADER_SUM_BYTES = 3, PAYLOAD_SUM = 12 };

size_t
trace_frame_open(struct trace_buf *out)
{
	trace_buf_commit(
	    out, trace_buf_room(out, TRACE_FRAME_HEADER_BYTES) + TRACE_FRAME_HEADER_BYTES);
	return out->len - TRACE_FRAME_HEADER_BYTES;
}

void
trace_frame_close(struct trace_buf *out, size_t start, enum trace_frame_kind kind)
{
	char *header = out->bytes + start;
	struct trace_str payload =
	    trace_str_after(trace_buf_str(out), start + TRACE_FRAME_HEADER_BYTES);

	memcpy(header, TRACE_FRAME_SYNC.bytes, TRACE_FRAME_SYNC.len);
	header[KIND] = (char)kind;
	memcpy(header + LENGTH, &(uint32_t){ (uint32_t)payload.len }, sizeof(uint32_t));
	memcpy(header + HEADER_SUM,
	    &(uint64_t){ trace_hash((struct trace_str){ header, HEADER_SUM }) }, HEADER_SUM_BYTES);
	memcpy(header + PAYLOAD_SUM, &(uint64_t){ trace_hash(payload) }, sizeof(uint64_t));
}

bool
trace_frame_parse(struct trace_str bytes, struct trace_frame *frame)
{
	if (bytes.len < TRACE_FRAME_HEADER_BYTES || !trace_str_starts_with(bytes, TRACE_FRAME_SYNC))
		return false;

	uint64_t header_sum = trace_hash((struct trace_str){ bytes.bytes, HEADER_SUM });

	frame->kind = bytes.bytes[KIND];
	memcpy(&frame->len, bytes.bytes + LENGTH, sizeof(frame->len));
	memcpy(&frame->checksum, bytes.bytes + PAYLOAD_SUM, sizeof(frame->checksum));
	return memcmp(bytes.bytes + HEADER_SUM, &header_sum, HEADER_SUM_BYTES) == 0 &&
	    frame->len <= TRACE_FRAME_MAX_BYTES;
}

size_t
trace_frame_find(struct trace_str bytes)
{
	struct trace_frame frame;

	for (size_t at = 0; at < bytes.len; at++) {
		const char *sync =
		    memchr(bytes.bytes + at, TRACE_FRAME_SYNC.bytes[0], bytes.len - at);

		if (sync == NULL)
			break;
		at = (size_t)(sync - bytes.bytes);
		if (trace_frame_parse(trace_str_after(bytes, at), &frame))
			return at;
	}
	return bytes.len;
}
