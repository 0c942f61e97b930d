/* Samples, with their interned call stacks. */
#include "export/perfetto/writer.h"

/* How far the output may grow by writing a sample once for each that it stands for. */
enum { REPEATS_PER_SAMPLE = 16, SPARE_REPEATS = 1 << 20 };

/* Perfetto wants every frame to lie in a mapping, even if nothing is known of it. */
static uint64_t
intern_mapping(struct writer *writer, const struct trace_text *path)
{
	uint64_t hash = trace_text_hash(path),
		 iid = trace_perfetto_known_iid(writer, INTERNED_MAPPING, hash);

	if (iid != 0)
		return iid;

	uint64_t build_id = trace_perfetto_intern_text(writer, INTERNED_BUILD_ID, TRACE_STR(""), 0);
	uint64_t path_iid = path != NULL
	    ? trace_perfetto_intern_text(writer, INTERNED_PATH, trace_text_str(path), hash)
	    : 0;
	size_t mark = trace_perfetto_open_interned(writer, INTERNED_MAPPING, hash, &iid);

	trace_proto_put_varint(&writer->interned, MAPPING_BUILD_ID_IID, build_id);
	if (path != NULL)
		trace_proto_put_varint(&writer->interned, MAPPING_PATH_IIDS, path_iid);
	trace_proto_close(&writer->interned, mark);
	return iid;
}

static uint64_t
intern_frame(struct writer *writer, const struct trace_label *label)
{
	uint64_t mapping = intern_mapping(writer, label->scope), iid;
	uint64_t function = trace_perfetto_intern_text(
	    writer, INTERNED_FUNCTION, trace_text_str(label->name), trace_text_hash(label->name));
	size_t mark = trace_perfetto_open_interned(
	    writer, INTERNED_FRAME, trace_hash_mix(mapping, function), &iid);

	if (mark != 0) {
		trace_proto_put_varint(&writer->interned, FRAME_FUNCTION_IID, function);
		trace_proto_put_varint(&writer->interned, FRAME_MAPPING_IID, mapping);
		trace_proto_close(&writer->interned, mark);
	}
	return iid;
}

static uint64_t
intern_callstack(struct writer *writer, const struct trace_stack *stack)
{
	uint64_t iid = trace_perfetto_known_iid(writer, INTERNED_CALLSTACK, stack->hash);

	if (iid != 0)
		return iid;
	writer->frames.count = 0;
	for (const struct trace_stack *frame = stack; frame != NULL; frame = frame->parent)
		*TRACE_PUSH(writer->frames) = intern_frame(writer, frame->label);

	size_t mark = trace_perfetto_open_interned(writer, INTERNED_CALLSTACK, stack->hash, &iid);

	for (size_t i = writer->frames.count; i-- > 0;)
		trace_proto_put_varint(
		    &writer->interned, CALLSTACK_FRAME_IIDS, writer->frames.items[i]);
	trace_proto_close(&writer->interned, mark);
	return iid;
}

/* Names the event that the open packet's sequence samples. */
static void
put_defaults(struct trace_buf *out, struct trace_str event)
{
	size_t defaults = trace_proto_open(out, PACKET_DEFAULTS);
	size_t sample = trace_proto_open(out, DEFAULTS_PERF_SAMPLE);
	size_t timebase = trace_proto_open(out, SAMPLE_DEFAULTS_TIMEBASE);

	trace_proto_put_bytes(out, TIMEBASE_NAME, event.len > 0 ? event : TRACE_STR("samples"));
	trace_proto_close(out, timebase);
	trace_proto_close(out, sample);
	trace_proto_close(out, defaults);
}

/* Opens a packet with the sample. Perfetto takes its cost from the rise of a counter. */
static void
open_sample(
    struct writer *writer, const struct task *thread, const struct trace_event *event, int64_t cost)
{
	struct trace_buf *out = &writer->out;
	struct trace_map_slot *sequence =
	    trace_map_put(&writer->sample_sequences, trace_text_hash(event->label->cat));
	uint64_t cpu = (uint64_t)TRACE_MAX(event->track->cpu, 0);

	if (sequence->number == 0)
		sequence->number = MAIN_SEQUENCE + writer->sample_sequences.count;
	if (trace_perfetto_open_on_sequence(writer, event->ts, (uint32_t)sequence->number))
		put_defaults(out, trace_text_str(event->label->cat));

	struct trace_map_slot *total =
	    trace_map_put(&writer->sample_totals, trace_hash_mix(sequence->number, cpu));
	size_t mark = trace_proto_open(out, PACKET_PERF_SAMPLE);

	trace_proto_put_varint(out, SAMPLE_CPU, cpu);
	trace_proto_put_varint(out, SAMPLE_PID, (uint64_t)thread->pid);
	trace_proto_put_varint(out, SAMPLE_TID, (uint64_t)thread->tid);
	trace_proto_put_varint(out, SAMPLE_COUNT, total->number += (uint64_t)cost);
	if (event->stack != NULL)
		trace_proto_put_varint(
		    out, SAMPLE_CALLSTACK_IID, intern_callstack(writer, event->stack));
	trace_proto_close(out, mark);
}

bool
trace_perfetto_repeats_samples(const struct writer *writer)
{
	return (writer->sample_count - SPARE_REPEATS) / REPEATS_PER_SAMPLE <= writer->sample_events;
}

/* Perfetto's flame graphs count packets, so a sample that stands for several is repeated. */
void
trace_perfetto_write_sample(
    struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	int64_t count =
	    trace_perfetto_repeats_samples(writer) ? TRACE_MAX(trace_sample_count(event), 1) : 1;
	int64_t cost = TRACE_MAX(trace_sample_cost(event), 0);

	open_sample(writer, thread, event, cost / count + cost % count);
	trace_perfetto_put_exact(writer, event, uuid_of(thread), UNSAID_ALL);
	trace_perfetto_close_packet(writer);
	for (int64_t i = 1; i < count && !writer->has_failed; i++) {
		open_sample(writer, thread, event, cost / count);
		trace_perfetto_put_no_event(writer);
		trace_perfetto_close_packet(writer);
		trace_perfetto_drain_if_full(writer);
	}
}
