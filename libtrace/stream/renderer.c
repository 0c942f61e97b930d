#include "stream/renderer.h"

/* Deep stacks or long arguments can make a batch's text this long, so it is assumed at first. */
enum { LONG_TEXT_BYTES = 4 << 20 };

struct trace_rendering {
	struct trace_job job;
	const struct trace_renderer *renderer;
	struct trace_batch *batches;
	struct trace_buf bytes;
	struct trace_rendering *next_spare;
};

static void
render(struct trace_job *job)
{
	struct trace_rendering *rendering = (struct trace_rendering *)job;

	rendering->renderer->render(
	    rendering->renderer->context, rendering->batches, &rendering->bytes);
	trace_batch_free(rendering->batches);
}

/* Waits for the oldest job, and gives its bytes, which last until the next push. */
static struct trace_buf *
retire(struct trace_renderer *renderer)
{
	struct trace_rendering *rendering =
	    (struct trace_rendering *)trace_queue_take(&renderer->jobs);

	rendering->next_spare = renderer->spare;
	renderer->spare = rendering;
	return &rendering->bytes;
}

static struct trace_rendering *
take_spare(struct trace_renderer *renderer)
{
	struct trace_rendering *rendering = renderer->spare;

	if (rendering != NULL) {
		renderer->spare = rendering->next_spare;
		return rendering;
	}
	rendering = TRACE_NEW(struct trace_rendering);
	rendering->job.run = render;
	rendering->renderer = renderer;
	return rendering;
}

static int
write_oldest(struct trace_renderer *renderer)
{
	struct trace_buf *bytes = retire(renderer);
	size_t *job_bytes = &renderer->jobs.job_bytes;

	/* One short text says little about the next, so the guess falls slowly. */
	*job_bytes = TRACE_MAX(bytes->len, *job_bytes - *job_bytes / 4);
	return trace_output_drain(renderer->output, bytes);
}

int
trace_renderer_push(struct trace_renderer *renderer, struct trace_batch *batches)
{
	struct trace_rendering *rendering = take_spare(renderer);

	rendering->batches = batches;
	if (renderer->jobs.job_bytes == 0)
		renderer->jobs.job_bytes = LONG_TEXT_BYTES;
	trace_queue_submit(&renderer->jobs, &rendering->job);
	while (trace_queue_is_due(&renderer->jobs)) {
		if (write_oldest(renderer) < 0)
			return -1;
	}
	return 0;
}

int
trace_renderer_drain(struct trace_renderer *renderer)
{
	while (renderer->jobs.count > 0) {
		if (write_oldest(renderer) < 0)
			return -1;
	}
	return 0;
}

int
trace_renderer_flush(struct trace_renderer *renderer)
{
	return trace_renderer_drain(renderer) < 0 ? -1 : trace_output_flush(renderer->output);
}

void
trace_renderer_free(struct trace_renderer *renderer)
{
	while (renderer->jobs.count > 0)
		retire(renderer);
	while (renderer->spare != NULL) {
		struct trace_rendering *rendering = take_spare(renderer);

		trace_buf_free(&rendering->bytes);
		free(rendering);
	}
}
