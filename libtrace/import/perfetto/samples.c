/* CPU samples, from perf events or from Chrome's own profiler, with their interned call stacks. */
#include "import/perfetto/args.h"

enum { PROFILE_CALLSTACK_IIDS = 1, PROFILE_STEPS_US = 2 };
enum { SKIPPED_AS_OUT_OF_SCOPE = 4 };

/* The path is in reader->scratch. It is absent if the mapping has none. */
struct trace_str
trace_perfetto_mapping_path(struct reader *reader, const struct sequence *sequence, uint64_t iid)
{
	struct trace_cursor mapping =
	    trace_cursor_of(trace_perfetto_interned(reader, sequence, INTERNED_MAPPING, iid));
	struct trace_proto_field field;
	struct trace_buf *path = &reader->scratch;

	path->len = 0;
	while (next_field(reader, &mapping, &field)) {
		for (uint64_t part_iid; field.number == MAPPING_PATH_IIDS &&
		     reader->fault == NULL &&
		     trace_proto_next_number(&field, TRACE_PROTO_VARINT, &part_iid);) {
			struct trace_str part =
			    trace_perfetto_interned(reader, sequence, INTERNED_PATH, part_iid);

			if (part.len > 0 && part.bytes[0] != '/' && part.bytes[0] != '[')
				trace_buf_putc(path, '/');
			trace_buf_put_str(path, part);
			check_size(reader, path);
		}
	}
	return path->len > 0 ? trace_buf_str(path) : TRACE_NO_STR;
}

/* A frame with no function is named for its library, in brackets. This uses reader->categories. */
static struct trace_str
library_name(struct reader *reader, struct trace_str path)
{
	struct trace_str name = TRACE_STR("unknown");
	struct trace_buf *text = &reader->categories;

	while (trace_str_split(&path, '/', &name))
		continue;
	if (trace_str_starts_with(name, TRACE_STR("[")))
		return name;
	text->len = 0;
	trace_buf_putc(text, '[');
	trace_buf_put_str(text, name);
	trace_buf_putc(text, ']');
	return trace_buf_str(text);
}

static const struct trace_label *
frame_label(struct reader *reader, const struct sequence *sequence, uint64_t iid,
    const struct trace_text *event)
{
	struct trace_proto_field frame[FRAME_FIELDS];

	LOAD(reader, trace_perfetto_interned(reader, sequence, INTERNED_FRAME, iid), frame);

	struct trace_label_spec label = { .name = trace_perfetto_interned(reader, sequence,
					      INTERNED_FUNCTION, frame[FRAME_FUNCTION_IID].value),
		.cat = trace_text_str(event),
		.scope =
		    trace_perfetto_mapping_path(reader, sequence, frame[FRAME_MAPPING_IID].value) };

	if (label.name.len == 0)
		label.name = library_name(reader, label.scope);
	return trace_builder_label(&reader->frames.builder, &label);
}

/* NULL for a stack with no frames. */
static const struct trace_stack *
stack_of(struct reader *reader, const struct sequence *sequence, uint64_t callstack_iid,
    const struct trace_text *event)
{
	uint64_t key =
	    trace_hash_mix(trace_hash_mix(sequence->epoch, callstack_iid), trace_text_hash(event));
	const struct trace_stack *stack = trace_map_get(&reader->frames.shortcuts, key);

	if (stack != NULL)
		return stack;

	struct trace_cursor callstack = trace_cursor_of(
	    trace_perfetto_interned(reader, sequence, INTERNED_CALLSTACK, callstack_iid));
	struct trace_proto_field field;

	while (next_field(reader, &callstack, &field)) {
		for (uint64_t iid; field.number == CALLSTACK_FRAME_IIDS &&
		     trace_proto_next_number(&field, TRACE_PROTO_VARINT, &iid);) {
			if (stack != NULL && stack->depth + 1 == TRACE_MAX_DEPTH) {
				exceed(reader, "a stack is deeper than the limit of 65536 frames");
				return NULL;
			}
			stack = trace_builder_stack(&reader->frames.builder, stack,
			    frame_label(reader, sequence, iid, event));
		}
	}
	return trace_map_put(&reader->frames.shortcuts, key)->object = stack;
}

/* Adds a sample that is like stated, with the frames of the call stack. */
static void
add_sample(struct reader *reader, const struct sequence *sequence, struct trace_event stated,
    uint64_t callstack_iid)
{
	const struct trace_text *event = stated.label->cat;

	stated.stack = stack_of(reader, sequence, callstack_iid, event);
	if (stated.ts == TRACE_NONE && reader->fault == NULL)
		reader->fault = "a sample has no time, or is on a clock that has no snapshot";
	if (reader->fault != NULL)
		return;

	struct trace_event *sample = trace_builder_sample(
	    &reader->builder, &reader->frames, stated.stack, trace_text_str(event));

	stated.type = sample->type;
	stated.label = sample->label;
	*sample = stated;
}

static struct trace_event
plain_sample(struct reader *reader, const struct sequence *sequence, int64_t ts,
    const struct trace_track *track)
{
	struct trace_event sample = *trace_blank_event();

	sample.ts = ts;
	sample.track = track;
	sample.self = sequence->sample_period > 0 ? sequence->sample_period : TRACE_NONE;
	sample.label = trace_builder_label(&reader->builder,
	    &(struct trace_label_spec){ .cat = trace_text_str(sequence->sample_event) });
	return sample;
}

/*
 * A sample states how far its CPU's counter has come, so it weighs the rise since the one before.
 * For the first, the rise from 0 is right only if no earlier ones were overwritten.
 */
static int64_t
weigh(
    struct reader *reader, const struct sequence *sequence, const struct trace_proto_field *sample)
{
	int64_t period = sequence->sample_period > 0 ? sequence->sample_period : TRACE_NONE;
	int64_t count = number_or_none(sample[SAMPLE_COUNT]);

	if (count <= 0)
		return period;

	struct trace_map_slot *slot = trace_map_put(
	    &reader->sample_counts, trace_hash_mix(sequence->id, sample[SAMPLE_CPU].value));
	int64_t before = (int64_t)slot->number;

	slot->number = (uint64_t)count;
	if (count < before || (before == 0 && (period != TRACE_NONE || sequence->has_lost_start)))
		return period;
	return count - before;
}

void
trace_perfetto_perf_sample(
    struct reader *reader, const struct packet *packet, struct trace_str bytes)
{
	struct trace_proto_field sample[SAMPLE_FIELDS];
	struct trace_event stated;

	LOAD(reader, bytes, sample);

	uint64_t callstack_iid = sample[SAMPLE_CALLSTACK_IID].value;
	int32_t pid = (int32_t)sample[SAMPLE_PID].value, tid = (int32_t)sample[SAMPLE_TID].value;
	int32_t cpu = sample[SAMPLE_CPU].number != 0 ? (int32_t)sample[SAMPLE_CPU].value : -1;
	int64_t weight = weigh(reader, packet->sequence, sample);

	if (packet->exact.bytes != NULL) {
		if (trace_perfetto_exact(reader, packet, NULL, &stated))
			add_sample(reader, packet->sequence, stated, callstack_iid);
	} else if (sample[SAMPLE_RECORDS_LOST].value > 0) {
		trace_diagnostics_count(reader->import->diag, TRACE_COUNT_LOST_SAMPLES,
		    sample[SAMPLE_RECORDS_LOST].value);
	} else if (sample[SAMPLE_SKIP_REASON].number != 0) {
		if (sample[SAMPLE_SKIP_REASON].value != SKIPPED_AS_OUT_OF_SCOPE)
			count_one(reader, TRACE_COUNT_LOST_SAMPLES);
	} else if (sample[SAMPLE_TID].number != 0) {
		trace_perfetto_note_task(&reader->machine->tasks,
		    (struct task_fact){ reader->kernel_time, tid, pid, TASK_HINTED });
		stated = plain_sample(reader, packet->sequence, packet->ts,
		    trace_builder_thread(&reader->builder, pid, tid, TRACE_MAX(cpu, -1)));
		stated.self = weight;
		add_sample(reader, packet->sequence, stated, callstack_iid);
	}
}

/* Its times count on from the sequence's thread descriptor. */
void
trace_perfetto_streaming_profile(
    struct reader *reader, const struct packet *packet, struct trace_str bytes)
{
	struct sequence *sequence = packet->sequence;
	const struct track *thread =
	    sequence->thread != NULL ? sequence->thread : trace_perfetto_writer(reader, sequence);
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;
	struct numbers iids = { 0 }, steps = { 0 };

	while (next_field(reader, &message, &field)) {
		if (field.number == PROFILE_CALLSTACK_IIDS || field.number == PROFILE_STEPS_US)
			add_numbers(reader, field.number == PROFILE_STEPS_US ? &steps : &iids,
			    field, TRACE_PROTO_VARINT);
	}
	if (iids.count != steps.count)
		reader->fault = "a profile's stacks and times differ in number";
	for (size_t i = 0; i < TRACE_MIN(iids.count, steps.count); i++) {
		sequence->time_us = trace_add_clamped(sequence->time_us, (int64_t)steps.items[i]);

		int64_t ts = trace_perfetto_time(reader, sequence, CLOCK_ID_MONOTONIC,
		    (uint64_t)multiply_clamped(sequence->time_us, 1000));

		add_sample(reader, sequence,
		    plain_sample(reader, sequence, ts,
			trace_builder_thread(&reader->builder, thread->pid, thread->tid, -1)),
		    iids.items[i]);
	}
	free(iids.items);
	free(steps.items);
}
