/* The frames that the binary stream is made of; see tracepipe(5). */
#ifndef TRACE_STREAM_FRAME_H
#define TRACE_STREAM_FRAME_H

#include <stdint.h>

#include "base/buf.h"

#define TRACE_FRAME_SYNC TRACE_STR("\x89TRP")

enum {
	TRACE_STREAM_VERSION = 2,
	TRACE_FRAME_HEADER_BYTES = 20,
	TRACE_FRAME_MAX_BYTES = 192 << 20, /* the largest begin and end, merged, with their stack */
};

enum trace_frame_kind {
	TRACE_FRAME_HEADER = 'H',
	TRACE_FRAME_BLOCK = 'B',
	TRACE_FRAME_WATERMARK = 'W',
	TRACE_FRAME_NEXT_PART = 'N',
	TRACE_FRAME_END = 'E',
};

struct trace_frame {
	char kind;
	uint32_t len; /* of the payload */
	uint64_t checksum;
};

/* Leaves room for a header. The payload is added next, and then the frame is closed. */
size_t trace_frame_open(struct trace_buf *out);
void trace_frame_close(struct trace_buf *out, size_t start, enum trace_frame_kind kind);

/* Whether bytes start with a whole, sound header. */
bool trace_frame_parse(struct trace_str bytes, struct trace_frame *frame);

/* The offset of the first sound header, or bytes.len. */
size_t trace_frame_find(struct trace_str bytes);

#endif
