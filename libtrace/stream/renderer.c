#include "stream/renderer.h"

struct rendering {
	struct trace_job job;
	const struct trace_renderer *renderer;
	struct trace_batch *batches;
	struct trace_buf bytes;
};

static void
render(struct trace_job *job)
{
	struct rendering *rendering = (struct rendering *)job;

	rendering->renderer->render(
	    rendering->renderer->context, rendering->batches, &rendering->bytes);
	trace_batch_free(rendering->batches);
}

/* Waits for the oldest job, and keeps its bytes as the spare buffer. */
static void
retire(struct trace_renderer *renderer)
{
	struct rendering *rendering = (struct rendering *)trace_queue_take(&renderer->jobs);

	trace_buf_free(&renderer->spare);
	renderer->spare = rendering->bytes;
	free(rendering);
}

static int
write_oldest(struct trace_renderer *renderer)
{
	retire(renderer);
	return trace_output_drain(renderer->output, &renderer->spare);
}

int
trace_renderer_push(struct trace_renderer *renderer, struct trace_batch *batches)
{
	struct rendering *rendering = TRACE_NEW(struct rendering);

	*rendering = (struct rendering){ { .run = render }, renderer, batches, renderer->spare };
	renderer->spare = (struct trace_buf){ 0 };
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
	trace_buf_free(&renderer->spare);
}
