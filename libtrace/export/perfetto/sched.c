/* The scheduler's events, from which Perfetto makes its own slices and states. */
#include "export/perfetto/writer.h"

enum { DEFAULT_PRIORITY = 120 };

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
	static const char states[] = "RSDTtXZxKPI+";
	static const uint16_t bits[] = { 0, 1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x200, 0x402,
		0x800 };
	uint64_t state = letters.len == 0;

	for (size_t i = 0; i < letters.len; i++) {
		const char *known = memchr(states, letters.bytes[i], TRACE_COUNT_OF(bits));

		state |= known != NULL ? bits[known - states] : i == 0;
	}
	return state;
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
	trace_perfetto_put_no_event(writer);
	trace_perfetto_close_packet(writer);
}

/* Each input has CPUs of its own, so one whose number is taken gets one above all others. */
static struct cpu *
cpu_of(struct writer *writer, const struct trace_track *track)
{
	int32_t number = TRACE_MAX(track->cpu, 0);
	uint64_t host = (track->traits & TRACE_TRACK_SAME_HOST) != 0 ? 0 : track->input + 1ULL;
	struct trace_map_slot *slot =
	    trace_map_put(&writer->cpus, trace_hash_mix(host, (uint64_t)number));

	if (slot->pointer == NULL) {
		struct cpu *cpu = slot->pointer = trace_arena_alloc(writer->arena, sizeof(*cpu));

		if (trace_map_put(&writer->cpu_numbers, trace_hash_mix(0, (uint64_t)number))
			->number++ > 0)
			number = writer->next_cpu_number++;
		*cpu = (struct cpu){ .number = number, .priority = DEFAULT_PRIORITY };
		trace_buf_puts(&cpu->name, "swapper");
	}
	return slot->pointer;
}

void
trace_perfetto_write_sched(
    struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	struct cpu *cpu = cpu_of(writer, event->track);

	if (cpu->tid != 0 && cpu->end < event->ts)
		go_idle(writer, cpu);
	trace_perfetto_open_packet(writer, event->ts, true);
	put_switch(writer, cpu, event->ts, thread->tid,
	    member_number(event, "priority", DEFAULT_PRIORITY), trace_text_str(event->label->name));
	trace_perfetto_put_exact(writer, event, uuid_of(thread), UNSAID_ALL);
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
	trace_perfetto_put_exact(writer, event, uuid_of(thread), UNSAID_ALL);
	trace_perfetto_close_packet(writer);
}

/* Without this event Perfetto would take the thread for the one that had its tid before. */
void
trace_perfetto_write_new_thread(
    struct writer *writer, const struct task *thread, const struct trace_event *meta)
{
	bool is_main = meta->track->pid->hash == meta->track->tid->hash;

	writer->scratch.len = 0;
	trace_proto_put_varint(&writer->scratch, TASK_TID, (uint64_t)thread->tid);
	trace_proto_put_bytes(&writer->scratch, NEW_TASK_NAME, member_text(meta->args, "name"));
	trace_proto_put_varint(
	    &writer->scratch, NEW_TASK_CLONE_FLAGS, is_main ? 0 : CLONES_A_THREAD);
	trace_perfetto_open_packet(writer, TRACE_NONE, false);
	put_bundle(writer, 0, meta->ts, is_main ? 0 : thread->pid, FTRACE_NEW_TASK);
	trace_perfetto_put_no_event(writer);
	trace_perfetto_close_packet(writer);
}

bool
trace_perfetto_write_cpu_counter(struct writer *writer, const struct trace_event *event)
{
	struct trace_str name = trace_text_str(event->track->name);
	bool is_frequency = trace_str_is(name, "cpufreq");

	if (event->track->owner != TRACE_OWNER_CPU ||
	    !(is_frequency || trace_str_is(name, "cpuidle")))
		return false;

	int32_t cpu = cpu_of(writer, event->track)->number;

	writer->scratch.len = 0;
	trace_proto_put_varint(
	    &writer->scratch, POWER_STATE, (uint32_t)member_number(event, "value", 0));
	trace_proto_put_varint(&writer->scratch, POWER_CPU, (uint64_t)cpu);
	trace_perfetto_open_packet(writer, TRACE_NONE, false);
	put_bundle(
	    writer, cpu, event->ts, 0, is_frequency ? FTRACE_CPU_FREQUENCY : FTRACE_CPU_IDLE);
	trace_perfetto_put_no_event(writer);
	trace_perfetto_close_packet(writer);
	return true;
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
