/* Reads the packets in their order, and passes on what they become. */
#include "import/perfetto/perfetto.h"

#include "import/common/stack_faults.h"
#include "import/perfetto/reader.h"

enum { MAX_BATCH_BYTES = 4 << 20, MAX_FRAMES_BYTES = 32 << 20 };

static bool
has_control_byte(struct trace_str bytes)
{
	for (size_t i = 0; i < bytes.len; i++) {
		if ((uint8_t)bytes.bytes[i] < ' ' && !trace_is_space(bytes.bytes[i]) &&
		    bytes.bytes[i] != '\033')
			return true;
	}
	return false;
}

/* The format has no magic number, and a packet's key is also a newline. */
bool
trace_perfetto_recognise(struct trace_str head)
{
	return has_control_byte((struct trace_str){ head.bytes, TRACE_MIN(head.len, 1024) }) &&
	    trace_perfetto_starts_trace(head);
}

static int
push(struct reader *reader, bool flush)
{
	if (reader->has_profiles &&
	    !trace_chrome_gather_events(&reader->profiles, &reader->builder))
		return trace_fail_too_deep(reader->import, reader->walk.offset);

	struct trace_batch *batch = trace_builder_take(&reader->builder);

	trace_arena_keep(batch->arena, reader->arena);
	trace_frames_trim(&reader->frames, MAX_FRAMES_BYTES);
	reader->first_unplaced = 0;
	batch->flush = flush;
	return trace_import_push(reader->import, batch);
}

static int
push_if_full(struct reader *reader)
{
	const struct trace_batch *batch = reader->builder.batch;

	if (batch == NULL)
		return 0;
	if (reader->machine->input != 0)
		trace_perfetto_put_on_machine(reader);
	reader->first_unplaced = batch->count;
	if (batch->count < TRACE_BATCH_EVENTS && batch->arena->bytes < MAX_BATCH_BYTES)
		return 0;
	return push(reader, false);
}

static int
flush(void *context)
{
	return push(context, true);
}

static int
read_packet(void *context, struct trace_str packet)
{
	struct reader *reader = context;
	struct trace_proto_field compressed = { 0 };

	reader->fault = NULL;
	trace_perfetto_packet(reader, packet, &compressed);
	if (TRACE_UNLIKELY(reader->has_failed))
		return -1;
	if (TRACE_UNLIKELY(reader->excess != NULL))
		return trace_perfetto_refuse(&reader->walk, reader->excess);
	if (TRACE_UNLIKELY(reader->fault != NULL))
		trace_perfetto_report_damage(
		    &reader->walk, TRACE_COUNT_INVALID_EVENTS, reader->fault);
	else if (compressed.number != 0)
		return trace_perfetto_walk_compressed(&reader->walk, compressed);
	return push_if_full(reader);
}

/* Names come last, when the whole trace has had its say. */
static int
add_names(struct reader *reader)
{
	for (size_t i = 0; i < reader->track_order.count; i++) {
		reader->machine = reader->track_order.items[i]->machine;
		trace_perfetto_add_names(reader, reader->track_order.items[i]);
		if (push_if_full(reader) < 0)
			return -1;
	}
	for (size_t i = 0; i < reader->machines.count; i++) {
		struct task_table *tasks = &(reader->machine = reader->machines.items[i])->tasks;

		trace_perfetto_resolve_tasks(tasks);
		trace_perfetto_add_machine(reader);
		if (push_if_full(reader) < 0)
			return -1;
		for (size_t j = 0; j < tasks->firsts.count; j++) {
			trace_perfetto_add_task(reader, tasks->firsts.items[j]);
			if (push_if_full(reader) < 0)
				return -1;
		}
	}
	return 0;
}

static int
finish(struct reader *reader)
{
	reader->fault = NULL;
	reader->has_looked_ahead = true;
	if (add_names(reader) < 0)
		return -1;
	if (reader->origin != TRACE_NONE) {
		trace_batch_add_control(
		    trace_builder_batch(&reader->builder), TRACE_CONTROL_INPUT_END, TRACE_NONE)
		    ->origin = trace_add_clamped(reader->origin, reader->shift);
	}
	if (push(reader, false) < 0)
		return -1;
	return trace_chrome_expand(&reader->profiles, reader->import, reader->walk.offset);
}

static void
free_reader(struct reader *reader)
{
	trace_perfetto_free_sequences(reader);
	trace_perfetto_free_clocks(reader);
	trace_perfetto_free_tracks(reader);
	trace_perfetto_free_machines(reader);
	trace_proto_schema_free(&reader->schema);
	trace_builder_free(&reader->builder);
	trace_arena_release(reader->arena);
	trace_frames_free(&reader->frames);
	trace_chrome_profiles_free(&reader->profiles);
	trace_map_free(&reader->sample_counts);
	trace_buf_free(&reader->args);
	trace_buf_free(&reader->extra);
	trace_buf_free(&reader->categories);
	trace_buf_free(&reader->scratch);
	for (int kind = 0; kind < EXTRA_KINDS; kind++) {
		free(reader->extra_uuids[kind].items);
		free(reader->extra_values[kind].items);
	}
	free(reader->flow_ids.items);
	free(reader->ending_flow_ids.items);
	free(reader->fields.items);
	free(reader->comms.items);
}

int
trace_perfetto_read(struct trace_import *import)
{
	struct reader reader = { .import = import,
		.walk = { .source = import->source,
		    .name = import->name,
		    .diag = import->diag,
		    .visit = read_packet,
		    .pause = flush,
		    .context = &reader,
		    .offset = trace_source_offset(import->source) },
		.arena = trace_arena_new(4096),
		.origin = TRACE_NONE,
		.event_type = trace_proto_type_key(TRACE_STR("perfetto.protos.TrackEvent")),
		.ftrace_type = trace_proto_type_key(TRACE_STR("perfetto.protos.FtraceEvent")),
		.annotation_type =
		    trace_proto_type_key(TRACE_STR("perfetto.protos.DebugAnnotation")) };

	trace_perfetto_enter_machine(&reader, 0);

	int status = trace_perfetto_walk(&reader.walk) < 0 ? -1 : finish(&reader);

	free_reader(&reader);
	return status;
}
