#include "import/chrome/expansion.h"

#include "import/common/stack_faults.h"

void
trace_chrome_push_samples(struct chrome_expansion *expansion)
{
	if (expansion->status == 0 && expansion->builder.batch != NULL)
		expansion->status =
		    trace_import_push(expansion->import, trace_builder_take(&expansion->builder));
}

struct trace_event *
trace_chrome_add_sample(struct chrome_expansion *expansion, struct chrome_frame_table *table,
    struct trace_str id, struct trace_str event, int64_t ts)
{
	if (trace_builder_batch(&expansion->builder)->count >= TRACE_BATCH_EVENTS)
		trace_chrome_push_samples(expansion);
	if (expansion->status < 0)
		return NULL;

	const struct trace_stack *stack = trace_chrome_find_stack(table, id, event);

	if (stack == NULL) {
		expansion->status = trace_fail_too_deep(expansion->import, expansion->offset);
		return NULL;
	}
	trace_diagnostics_count(
	    expansion->import->diag, TRACE_COUNT_MISSING_NAMES, table->undefined);
	table->undefined = 0;

	struct trace_event *sample =
	    trace_builder_sample(&expansion->builder, &table->frames, stack, event);

	sample->ts = ts;
	return sample;
}

const struct trace_track *
trace_chrome_same_thread(struct chrome_expansion *expansion, const struct trace_track *track)
{
	if (track == NULL)
		return trace_builder_thread(&expansion->builder, TRACE_NO_TASK, TRACE_NO_TASK, -1);
	return trace_builder_track(&expansion->builder,
	    &(struct trace_track_spec){ .pid = trace_text_str(track->pid),
		.tid = trace_text_str(track->tid),
		.cpu = -1,
		.traits = track->traits });
}
