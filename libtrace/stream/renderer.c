#include "stream/renderer.h"

enum {
	/* Deep stacks can make a batch's text this long, so it is assumed until texts are seen. */
	LONG_TEXT_BYTES = 4 << 20,
	MAX_PART_WEIGHT = 1 << 20,
};

struct rendering {
	struct trace_batch *batches;
	struct trace_buf text;
};

static void
render(void *context, void *item)
{
	const struct trace_renderer *renderer = context;
	struct rendering *rendering = item;

	renderer->render(renderer->context, rendering->batches, &rendering->text);
	trace_batch_free(rendering->batches);
}

static int
write_text(void *context, void *item)
{
	struct trace_renderer *renderer = context;
	struct rendering *rendering = item;
	size_t expected = renderer->expected_bytes;

	/* One short text says little about the next, so the guess falls slowly. */
	renderer->expected_bytes = TRACE_MAX(rendering->text.len, expected - expected / 4);
	return trace_output_drain(renderer->output, &rendering->text);
}

static void
free_rendering(void *context, void *item)
{
	(void)context;
	trace_buf_free(&((struct rendering *)item)->text);
}

int
trace_renderer_push_list(struct trace_renderer *renderer, struct trace_batch *batches, size_t bytes)
{
	static const struct trace_map_steps steps = { sizeof(struct rendering), render, write_text,
		.free_item = free_rendering };

	if (renderer->renderings.steps == NULL) {
		renderer->renderings = (struct trace_ordered_map){ &steps, .context = renderer };
		renderer->expected_bytes = LONG_TEXT_BYTES;
	}

	struct rendering *rendering = trace_ordered_map_item(&renderer->renderings);

	rendering->batches = batches;
	return trace_ordered_map_push(
	    &renderer->renderings, rendering, TRACE_MAX(bytes, renderer->expected_bytes));
}

/* Events may share one long argument, so a small batch can have a very long text. */
int
trace_renderer_push(struct trace_renderer *renderer, struct trace_batch *batch)
{
	int status = 0;

	for (size_t start = 0, end = 0; status == 0 && start < batch->count; start = end) {
		size_t weight = 0;

		while (end < batch->count && weight < MAX_PART_WEIGHT)
			weight += trace_event_weight(&batch->events[end++]);
		if (end - start == batch->count)
			return trace_renderer_push_list(renderer, batch, weight);
		status = trace_renderer_push_list(
		    renderer, trace_batch_copy(batch, start, end - start), weight);
	}
	trace_batch_free(batch);
	return status;
}

int
trace_renderer_drain(struct trace_renderer *renderer)
{
	return trace_ordered_map_drain(&renderer->renderings);
}

int
trace_renderer_flush(struct trace_renderer *renderer)
{
	return trace_renderer_drain(renderer) < 0 ? -1 : trace_output_flush(renderer->output);
}

void
trace_renderer_free(struct trace_renderer *renderer)
{
	trace_ordered_map_free(&renderer->renderings);
}
