#include "import/perf/quality.h"

#include <inttypes.h>

#include "model/samples.h"
#include "symbols/module.h"

enum {
	MIN_REPORTED_PERCENT = 1,
	MIN_JUDGED_CHAINS = 20, /* fewer may all come from the start of a program */
};

static void
count_dead_end(struct trace_perf_quality *quality, const struct trace_module *module)
{
	uint64_t count =
	    ++trace_map_put(&quality->dead_ends, trace_hash_mix(0, (uintptr_t)module))->number;

	if (count > quality->worst_count) {
		quality->worst = module;
		quality->worst_count = count;
	}
}

/* Without frame pointers the kernel finds the leaf, and after it nothing or a stray number. */
static bool
is_broken(const struct trace_perf_stack *stack, const struct trace_place *frames)
{
	size_t caller = stack->kernel_count + 1;

	return caller >= stack->count || frames[caller].module->kind == TRACE_MODULE_NAMED;
}

void
trace_perf_quality_add(struct trace_perf_quality *quality, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	const struct trace_perf_stack *stack = &sample->stack;
	const struct perf_event_attr *attr = &sample->event->attr;

	if (stack->is_unwound) {
		quality->unwound[stack->end]++;
		if (stack->end == TRACE_STACK_NO_RULE)
			count_dead_end(quality, frames[stack->count - 1].module);
	} else if ((attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0 &&
	    !attr->exclude_callchain_user && stack->count > stack->kernel_count) {
		quality->chains++;
		quality->broken_chains += is_broken(stack, frames);
	}
}

void
trace_perf_quality_add_wait(
    struct trace_perf_quality *quality, const struct trace_perf_sample *wait)
{
	quality->waits++;
	quality->stackless_waits += wait->stack.count == 0 && wait->stack.end != TRACE_STACK_WHOLE;
}

static void
put_dead_end(struct trace_buf *text, const struct trace_module *module)
{
	if (module->kind == TRACE_MODULE_JIT)
		trace_buf_puts(text,
		    "most end in JIT code without frame pointers; Java keeps them with "
		    "-XX:+PreserveFramePointer");
	else if (module->kind == TRACE_MODULE_ELF)
		trace_buf_printf(text,
		    "most end in %s, whose call frame information is missing or wrong; it needs "
		    "its recorded version, built with -fasynchronous-unwind-tables",
		    module->file.path);
	else
		trace_buf_puts(text,
		    "most end in code whose mapping was not recorded; record with fewer losses");
}

static void
report_truncated(const struct trace_perf_quality *quality,
    const struct trace_perf_remedies *remedies, struct trace_diagnostics *diag)
{
	const uint64_t *counts = quality->unwound;
	uint64_t mendable = counts[TRACE_STACK_PAST_COPY] + counts[TRACE_STACK_NO_RULE];
	uint64_t truncated = mendable + counts[TRACE_STACK_NO_COPY];
	uint64_t total = truncated + counts[TRACE_STACK_WHOLE];
	struct trace_buf remedy = { 0 };

	if (mendable == 0 || mendable * 100 < total * MIN_REPORTED_PERCENT)
		return;
	if (counts[TRACE_STACK_PAST_COPY] >= counts[TRACE_STACK_NO_RULE])
		trace_buf_printf(
		    &remedy, "most go on beyond the copy of the stack; %s", remedies->short_copy);
	else
		put_dead_end(&remedy, quality->worst);
	trace_note(diag,
	    "%" PRIu64 " %% of the stacks (%" PRIu64 " of %" PRIu64 ") could not be unwound to "
	    "their root, and have the root frame " TRACE_FRAME_TRUNCATED ": %.*s",
	    truncated * 100 / total, truncated, total, (int)remedy.len, remedy.bytes);
	trace_buf_free(&remedy);
}

void
trace_perf_quality_report(const struct trace_perf_quality *quality,
    const struct trace_perf_remedies *remedies, struct trace_diagnostics *diag)
{
	report_truncated(quality, remedies, diag);
	if (quality->stackless_waits > 0 &&
	    quality->stackless_waits * 100 >= quality->waits * MIN_REPORTED_PERCENT)
		trace_note(diag,
		    "%" PRIu64 " %% of the waits (%" PRIu64 " of %" PRIu64
		    ") have no stack, and have the root frame " TRACE_FRAME_TRUNCATED ": %s",
		    quality->stackless_waits * 100 / quality->waits, quality->stackless_waits,
		    quality->waits, remedies->stackless_waits);
	if (quality->chains >= MIN_JUDGED_CHAINS && 2 * quality->broken_chains > quality->chains)
		trace_note(diag,
		    "%" PRIu64 " %% of the call chains (%" PRIu64 " of %" PRIu64
		    ") stop at their first function, as they do without frame pointers; %s",
		    quality->broken_chains * 100 / quality->chains, quality->broken_chains,
		    quality->chains, remedies->no_frame_pointers);
}

void
trace_perf_quality_free(struct trace_perf_quality *quality)
{
	trace_map_free(&quality->dead_ends);
}
