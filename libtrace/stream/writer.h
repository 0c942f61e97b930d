/* The sink that writes the binary stream of tracepipe(5). */
#ifndef TRACE_STREAM_WRITER_H
#define TRACE_STREAM_WRITER_H

#include "base/output.h"
#include "stream/stage.h"

struct trace_writer_opts {
	/* A reader should act on the watermarks as they come. True if there are no options. */
	bool is_live;
	/* For a rotated recording; see stream/header.h. */
	uint64_t recording_id;
	struct trace_part part;
};

/*
 * Borrows output and never commits it; opts may be NULL. The stream's order is that of the
 * batches. Finishing adds the diagnostics' counts and the end marker. Blocks are cut by content
 * alone, and where a batch flushes, which also writes its watermark.
 */
struct trace_stage *trace_writer_new(struct trace_output *, const struct trace_writer_opts *opts);

/* States that the recording goes on in another part. Call it last before finishing. 0, or -1. */
int trace_writer_announce_next_part(struct trace_stage *writer);

#endif
