/* Turns batches into bytes on any thread of the pool, and writes those out in order. */
#ifndef TRACE_STREAM_RENDERER_H
#define TRACE_STREAM_RENDERER_H

#include "base/ordered_map.h"
#include "base/output.h"
#include "model/batch.h"

/* Set the first three members; the rest start as zeros. */
struct trace_renderer {
	struct trace_output *output;
	/* Runs on any thread, so it only reads context. The batches are linked through next. */
	void (*render)(
	    const void *context, const struct trace_batch *batches, struct trace_buf *out);
	const void *context;

	struct trace_ordered_map renderings;
	size_t expected_bytes; /* of the next text, going by the last few */
};

/* Takes over the batch, and renders it in parts if it is heavy. These give 0, or -1 on failure. */
int trace_renderer_push(struct trace_renderer *renderer, struct trace_batch *batch);

/* Takes over a list of batches that hold about so many bytes, and renders them in one call. */
int trace_renderer_push_list(struct trace_renderer *, struct trace_batch *batches, size_t bytes);

/* Writes all that was pushed, so that the caller may write or flush after it. */
int trace_renderer_drain(struct trace_renderer *renderer);

/* The same, and sends it on to a reader who is waiting. */
int trace_renderer_flush(struct trace_renderer *renderer);

void trace_renderer_free(struct trace_renderer *renderer);

#endif
