#include "collect/emitter.h"

static void
start_batch(struct trace_emitter *emitter)
{
	trace_arena_keep(trace_builder_batch(&emitter->builder)->arena,
	    trace_builder_batch(&emitter->lasting)->arena);
	emitter->batch_number++;
}

void
trace_emitter_start(struct trace_emitter *emitter, struct trace_stage *sink, const uint64_t *part)
{
	*emitter =
	    (struct trace_emitter){ .sink = sink, .part = part, .pattern = *trace_blank_event() };
	start_batch(emitter);
}

void
trace_emitter_free(struct trace_emitter *emitter)
{
	trace_builder_free(&emitter->builder);
	trace_builder_free(&emitter->lasting);
}

void
trace_emitter_pass(struct trace_emitter *emitter, struct trace_batch *batch)
{
	if (emitter->has_failed)
		trace_batch_free(batch);
	else if (trace_stage_push(emitter->sink, batch) < 0)
		emitter->has_failed = true;
}

void
trace_emitter_push(struct trace_emitter *emitter, int64_t watermark_ns)
{
	struct trace_batch *batch = trace_builder_take(&emitter->builder);

	if (watermark_ns != TRACE_NONE) {
		emitter->watermark_ns = TRACE_MAX(emitter->watermark_ns, watermark_ns);
		batch->watermark = emitter->watermark_ns;
		batch->flush = true;
	}
	trace_emitter_pass(emitter, batch);
	start_batch(emitter);
}

void
trace_recorded_thread_rename(struct trace_recorded_thread *thread, struct trace_str thread_name)
{
	free(thread->thread_name);
	thread->thread_name = trace_asprintf("%.*s", (int)thread_name.len, thread_name.bytes);
	thread->track_batch = thread->named_part = 0;
}

void
trace_emitter_use_thread(struct trace_emitter *emitter, struct trace_recorded_thread *thread)
{
	struct trace_builder *builder = &emitter->builder;

	thread->track = trace_builder_thread(builder, thread->pid, thread->tid, -1);
	thread->track_batch = emitter->batch_number;
	if (thread->named_part == *emitter->part)
		return;
	thread->named_part = *emitter->part;
	if (thread->process_name[0] != '\0')
		trace_builder_name(
		    builder, thread->track, "process_name", trace_str_of(thread->process_name));
	if (thread->thread_name != NULL)
		trace_builder_name(
		    builder, thread->track, "thread_name", trace_str_of(thread->thread_name));
}
