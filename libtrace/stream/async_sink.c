#include "stream/async_sink.h"

enum { SLACK_BATCHES = 12 };

struct delivery {
	struct trace_batch *batch;
	bool has_failed;
};

static void
take_batch(void *context, void *item)
{
	struct trace_async_sink *sink = context;
	struct delivery *delivery = item;

	sink->has_failed = sink->has_failed || sink->take(sink->context, delivery->batch) < 0;
	delivery->has_failed = sink->has_failed;
	trace_batch_free(delivery->batch);
}

static int
check_delivery(void *context, void *item)
{
	(void)context;
	return ((const struct delivery *)item)->has_failed ? -1 : 0;
}

int
trace_async_sink_push(
    struct trace_async_sink *sink, struct trace_batch *batch, struct trace_diagnostics *diag)
{
	static const struct trace_map_steps steps = { sizeof(struct delivery), take_batch,
		check_delivery, .is_serial = true, .slack = SLACK_BATCHES };

	if (sink->deliveries.steps == NULL) {
		sink->deliveries = (struct trace_ordered_map){ &steps, .context = sink };
		trace_diagnostics_hold(&sink->diag);
	}

	struct delivery *delivery = trace_ordered_map_item(&sink->deliveries);

	delivery->batch = batch;
	if (trace_ordered_map_push(&sink->deliveries, delivery, trace_batch_bytes(batch)) < 0)
		return trace_async_sink_wait(sink, diag);
	return 0;
}

int
trace_async_sink_wait(struct trace_async_sink *sink, struct trace_diagnostics *diag)
{
	trace_ordered_map_free(&sink->deliveries);
	return trace_diagnostics_deliver(diag, &sink->diag);
}

void
trace_async_sink_free(struct trace_async_sink *sink)
{
	trace_async_sink_wait(sink, &(struct trace_diagnostics){ 0 });
}
