/* Turns batches into bytes on the ordered workers, and writes those out in order. */
#ifndef TRACE_STREAM_RENDERER_H
#define TRACE_STREAM_RENDERER_H

#include "base/output.h"
#include "base/workers.h"
#include "model/batch.h"

/* Set the first three members; the rest start as zeros. */
struct trace_renderer {
	struct trace_output *output;
	/* Runs on any thread, so it only reads context. The batches are linked through next. */
	void (*render)(
	    const void *context, const struct trace_batch *batches, struct trace_buf *out);
	const void *context;

	struct trace_queue jobs;
	struct trace_rendering *spare; /* a list, to use their buffers again */
};

/* Takes over the batches. These give 0, or -1 after a failed write. */
int trace_renderer_push(struct trace_renderer *renderer, struct trace_batch *batches);

/* Writes all that was pushed, so that the caller may write or flush after it. */
int trace_renderer_drain(struct trace_renderer *renderer);

/* The same, and sends it on to a reader who is waiting. */
int trace_renderer_flush(struct trace_renderer *renderer);

void trace_renderer_free(struct trace_renderer *renderer);

#endif
