#include "model/sched.h"

/* Keys among the builder's objects, apart from those of builder.c. */
enum { KEY_CPU = 0x5c4ed0, KEY_LABEL };

static inline const struct trace_track *
cpu_track(struct trace_builder *builder, int32_t cpu)
{
	uint64_t key = trace_key_of_id(cpu) + KEY_CPU;
	const struct trace_track *track = trace_map_get(&builder->objects, key);

	if (track != NULL)
		return track;
	track = trace_builder_track(builder,
	    &(struct trace_track_spec){ .pid = TRACE_STR("0"),
		.tid = TRACE_STR("0"),
		.cpu = cpu,
		.traits = TRACE_TRACK_CPU });
	return trace_map_put(&builder->objects, key)->object = track;
}

static const struct trace_label *
raw_label(struct trace_builder *builder, enum trace_sched_kind kind)
{
	uint64_t key = trace_hash_mix(KEY_LABEL, kind);
	const struct trace_label *label = trace_map_get(&builder->objects, key);

	if (label != NULL)
		return label;
	label = trace_builder_label(builder,
	    &(struct trace_label_spec){ .cat = TRACE_STR("sched"),
		.name =
		    trace_str_of(kind == TRACE_SCHED_SWITCH ? "sched_switch" : "sched_waking") });
	return trace_map_put(&builder->objects, key)->object = label;
}

static inline struct trace_event *
add_raw(struct trace_builder *builder, enum trace_sched_kind kind, int64_t ts, int32_t cpu)
{
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_SCHED, ts);

	event->phase = (char)kind;
	event->track = cpu_track(builder, cpu);
	event->label = raw_label(builder, kind);
	return event;
}

void
trace_builder_switch(
    struct trace_builder *builder, int64_t ts, int32_t cpu, struct trace_switch change)
{
	struct trace_event *event = add_raw(builder, TRACE_SCHED_SWITCH, ts, cpu);
	int64_t priority = (int64_t)change.next_priority - TRACE_PRIORITY_UNKNOWN;

	event->tts = change.next_tid;
	event->tdur = change.prev_tid;
	event->self = (int64_t)change.prev_state << 8 | (priority >> 8 == 0 ? priority : 0);
}

void
trace_builder_waking(
    struct trace_builder *builder, int64_t ts, int32_t cpu, struct trace_waking waking)
{
	struct trace_event *event = add_raw(builder, TRACE_SCHED_WAKING, ts, cpu);

	event->tts = waking.tid;
	event->tdur = waking.waker_tid;
}

void
trace_builder_cpu_gap(struct trace_builder *builder, int64_t ts, int64_t resume_ts, int32_t cpu)
{
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_CONTROL, ts);

	event->phase = TRACE_CONTROL_GAP;
	event->track = cpu_track(builder, cpu);
	event->self = resume_ts;
}

trace_task_state
trace_task_state_of_text(struct trace_str letters)
{
	trace_task_state state = 0;

	for (size_t i = 0; i < TRACE_MIN(letters.len, sizeof(state)); i++)
		state |= (trace_task_state)(unsigned char)letters.bytes[i] << 8 * i;
	return state;
}

trace_task_state
trace_task_state_of_bits(uint64_t prev_state)
{
	/* Before Linux 4.14 an idle worker is D with the no-load bit. */
	if (prev_state == 0x402)
		return 'I';
	if ((prev_state & 0xff) != 0)
		return (trace_task_state) "SDTtXZPI"[__builtin_ctzll(prev_state)];
	/* Which higher bit marks preemption depends on the kernel. */
	return prev_state != 0 ? TRACE_TASK_PREEMPTED : TRACE_TASK_RUNNABLE;
}

struct trace_str
trace_task_state_text(trace_task_state state, char out[4])
{
	size_t len = 0;

	for (; state != 0; state >>= 8)
		out[len++] = (char)state;
	return (struct trace_str){ out, len };
}
