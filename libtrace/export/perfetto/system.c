/* Samples, and the scheduler's events, from which Perfetto makes its own slices and states. */
#include "export/perfetto/writer.h"

enum { DEFAULT_PRIORITY = 120 };

/* Perfetto wants every frame to lie in a mapping, though nothing is known of it. */
static uint64_t
intern_mapping(struct writer *writer)
{
	uint64_t build_id = trace_perfetto_intern_text(writer, INTERNED_BUILD_ID, TRACE_STR(""), 0);
	uint64_t iid;
	size_t mark = trace_perfetto_open_interned(writer, INTERNED_MAPPING, 0, &iid);

	if (mark != 0) {
		trace_proto_put_varint(&writer->interned, MAPPING_BUILD_ID_IID, build_id);
		trace_proto_close(&writer->interned, mark);
	}
	return iid;
}

static uint64_t
intern_frame(struct writer *writer, const struct trace_text *name, uint64_t mapping)
{
	uint64_t hash = trace_text_hash(name), iid;
	uint64_t function =
	    trace_perfetto_intern_text(writer, INTERNED_FUNCTION, trace_text_str(name), hash);
	size_t mark = trace_perfetto_open_interned(writer, INTERNED_FRAME, hash, &iid);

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

	uint64_t mapping = intern_mapping(writer);

	writer->frames.count = 0;
	for (const struct trace_stack *frame = stack; frame != NULL; frame = frame->parent)
		*TRACE_PUSH(writer->frames) = intern_frame(writer, frame->label->name, mapping);

	size_t mark = trace_perfetto_open_interned(writer, INTERNED_CALLSTACK, stack->hash, &iid);

	for (size_t i = writer->frames.count; i-- > 0;)
		trace_proto_put_varint(
		    &writer->interned, CALLSTACK_FRAME_IIDS, writer->frames.items[i]);
	trace_proto_close(&writer->interned, mark);
	return iid;
}

void
trace_perfetto_write_sample(
    struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	struct trace_buf *out = &writer->out;

	trace_perfetto_open_packet(writer, event->ts, true);

	size_t mark = trace_proto_open(out, PACKET_PERF_SAMPLE);

	trace_proto_put_varint(out, SAMPLE_CPU, (uint64_t)TRACE_MAX(event->track->cpu, 0));
	trace_proto_put_varint(out, SAMPLE_PID, (uint64_t)thread->pid);
	trace_proto_put_varint(out, SAMPLE_TID, (uint64_t)thread->tid);
	if (event->stack != NULL)
		trace_proto_put_varint(
		    out, SAMPLE_CALLSTACK_IID, intern_callstack(writer, event->stack));
	trace_proto_close(out, mark);
	trace_perfetto_put_exact(writer, event, thread, UNSAID_ALL);
	trace_perfetto_close_packet(writer);
}

static int32_t
member_number(const struct trace_event *event, const char *key, int32_t absent)
{
	int64_t number;

	return trace_parse_integer(member_text(event->args, key), &number) ? (int32_t)number
									   : absent;
}

/* In the bits of Linux 4.4, which Perfetto assumes when a trace names no kernel. */
static uint64_t
state_bits(struct trace_str letters)
{
	static const char states[] = "RSDTtXZPI";
	static const uint16_t bits[] = { 0, 1, 2, 4, 8, 0x10, 0x20, 0x200, 0x402 };
	const char *state =
	    memchr(states, letters.len > 0 ? letters.bytes[0] : 'S', TRACE_COUNT_OF(bits));

	if (trace_str_is(letters, "R+"))
		return 0x800;
	return bits[state != NULL ? state - states : 1];
}

/* Adds a bundle of one event, whose message is in writer->scratch, to the open packet. */
static void
put_bundle(struct writer *writer, int32_t cpu, int64_t ts, int32_t tid, enum ftrace_field kind)
{
	struct trace_buf *out = &writer->out;
	size_t bundle = trace_proto_open(out, PACKET_FTRACE_EVENTS);

	trace_proto_put_varint(out, BUNDLE_CPU, (uint64_t)cpu);

	size_t event = trace_proto_open(out, BUNDLE_EVENTS);

	trace_proto_put_varint(
	    out, FTRACE_TIMESTAMP, (uint64_t)trace_add_clamped(ts, writer->shift_ns));
	trace_proto_put_varint(out, FTRACE_TID, (uint64_t)tid);
	trace_proto_put_bytes(out, kind, trace_buf_str(&writer->scratch));
	trace_proto_close(out, event);
	trace_proto_close(out, bundle);
}

static void
put_switch(struct writer *writer, struct cpu *cpu, int64_t ts, int32_t tid, int32_t priority,
    struct trace_str name)
{
	struct trace_buf *change = &writer->scratch;

	change->len = 0;
	trace_proto_put_bytes(change, SWITCH_PREV_NAME, trace_buf_str(&cpu->name));
	trace_proto_put_varint(change, SWITCH_PREV_TID, (uint64_t)cpu->tid);
	trace_proto_put_varint(change, SWITCH_PREV_PRIORITY, (uint64_t)cpu->priority);
	trace_proto_put_varint(change, SWITCH_PREV_STATE, cpu->tid != 0 ? cpu->end_state : 0);
	trace_proto_put_bytes(change, SWITCH_NEXT_NAME, name);
	trace_proto_put_varint(change, SWITCH_NEXT_TID, (uint64_t)tid);
	trace_proto_put_varint(change, SWITCH_NEXT_PRIORITY, (uint64_t)priority);
	put_bundle(writer, cpu->number, ts, cpu->tid, FTRACE_SWITCH);
	cpu->tid = tid;
	cpu->priority = priority;
	cpu->name.len = 0;
	trace_buf_put_str(&cpu->name, name);
}

static void
go_idle(struct writer *writer, struct cpu *cpu)
{
	trace_perfetto_open_packet(writer, TRACE_NONE, false);
	put_switch(writer, cpu, cpu->end, 0, DEFAULT_PRIORITY, TRACE_STR("swapper"));
	trace_proto_put_bytes(&writer->out, PACKET_EXACT, TRACE_NO_STR);
	trace_perfetto_close_packet(writer);
}

static struct cpu *
cpu_of(struct writer *writer, int32_t number)
{
	struct trace_map_slot *slot =
	    trace_map_put(&writer->cpus, trace_hash_mix(0, (uint64_t)number));

	if (slot->pointer == NULL) {
		struct cpu *cpu = slot->pointer = trace_arena_alloc(writer->arena, sizeof(*cpu));

		*cpu = (struct cpu){ .number = number, .priority = DEFAULT_PRIORITY };
		trace_buf_puts(&cpu->name, "swapper");
	}
	return slot->pointer;
}

void
trace_perfetto_write_sched(
    struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	struct cpu *cpu = cpu_of(writer, TRACE_MAX(event->track->cpu, 0));

	if (cpu->tid != 0 && cpu->end < event->ts)
		go_idle(writer, cpu);
	trace_perfetto_open_packet(writer, event->ts, true);
	put_switch(writer, cpu, event->ts, thread->tid,
	    member_number(event, "priority", DEFAULT_PRIORITY), trace_text_str(event->label->name));
	trace_perfetto_put_exact(writer, event, thread, UNSAID_ALL);
	trace_perfetto_close_packet(writer);
	cpu->end = trace_event_end(event);
	cpu->end_state = state_bits(member_text(event->args, "end_state"));
	cpu->is_unfinished = (event->flags & TRACE_FLAG_UNFINISHED) != 0;
}

/* Only a waking says more than the switches do. */
void
trace_perfetto_write_state(
    struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	int32_t waker = member_number(event, "waker", -1);

	trace_perfetto_open_packet(writer, event->ts, true);
	if (waker >= 0 && trace_str_is(trace_text_str(event->label->name), "runnable")) {
		writer->scratch.len = 0;
		if (event->track->thread_name != NULL)
			trace_proto_put_bytes(&writer->scratch, WAKING_NAME,
			    trace_text_str(event->track->thread_name));
		trace_proto_put_varint(&writer->scratch, WAKING_TID, (uint64_t)thread->tid);
		put_bundle(writer, 0, event->ts, waker, FTRACE_WAKING);
	}
	trace_perfetto_put_exact(writer, event, thread, UNSAID_ALL);
	trace_perfetto_close_packet(writer);
}

void
trace_perfetto_finish_cpus(struct writer *writer)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&writer->cpus, slot)) != NULL;) {
		struct cpu *cpu = slot->pointer;

		if (cpu->tid != 0 && !cpu->is_unfinished)
			go_idle(writer, cpu);
	}
}
