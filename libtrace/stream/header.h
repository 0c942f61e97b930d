/* The payload of a stream's header frame; see tracepipe(5). */
#ifndef TRACE_STREAM_HEADER_H
#define TRACE_STREAM_HEADER_H

#include "base/buf.h"
#include "model/batch.h"

struct trace_header {
	uint64_t version;
	uint64_t recording_id;  /* streams in a row that share one other than 0 are one input */
	struct trace_part part; /* all zeros unless the recording is rotated */
};

void trace_header_encode(struct trace_buf *out, const struct trace_header *header);

/* A field that the payload lacks is 0. */
struct trace_header trace_header_decode(struct trace_str payload);

#endif
