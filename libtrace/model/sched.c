#include "model/sched.h"

#include "model/value.h"

/* Keys among the builder's objects, apart from those of builder.c. */
enum { KEY_CPU = 0x5c4ed0, KEY_LABEL };

#define NEW_THREAD_KEY TRACE_STR("reusesTid")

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

	event->next_tid = change.next_tid;
	event->prev_tid = change.prev_tid;
	event->switch_details =
	    (int64_t)change.prev_state << 8 | (priority >> 8 == 0 ? priority : 0);
}

void
trace_builder_waking(
    struct trace_builder *builder, int64_t ts, int32_t cpu, struct trace_waking waking)
{
	struct trace_event *event = add_raw(builder, TRACE_SCHED_WAKING, ts, cpu);

	event->woken_tid = waking.tid;
	event->waker_tid = waking.waker_tid;
}

void
trace_builder_cpu_gap(struct trace_builder *builder, int64_t ts, int64_t resume_ts, int32_t cpu)
{
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_CONTROL, ts);

	event->phase = TRACE_CONTROL_GAP;
	event->track = cpu_track(builder, cpu);
	event->resume_ts = resume_ts;
}

void
trace_builder_mark_new_thread(struct trace_builder *builder, struct trace_event *meta, int64_t ts)
{
	struct trace_buf *extra = &builder->scratch;

	extra->len = 0;
	trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
	trace_value_put_string(extra, NEW_THREAD_KEY);
	trace_value_put_tag(extra, TRACE_VALUE_TRUE);
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	meta->extra = trace_builder_value(builder, trace_buf_str(extra));
	meta->ts = ts;
}

void
trace_builder_name_thread(struct trace_builder *builder, const struct trace_track *track,
    int64_t since, struct trace_str name)
{
	trace_builder_name(builder, track, "thread_name", name);
	if (since != TRACE_NONE)
		trace_builder_mark_new_thread(
		    builder, &builder->batch->events[builder->batch->count - 1], since);
}

bool
trace_event_names_new_thread(const struct trace_event *meta)
{
	return meta->ts != TRACE_NONE &&
	    trace_value_member(trace_text_str(meta->extra), NEW_THREAD_KEY).bytes != NULL;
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

trace_task_state
trace_task_state_of_old_bits(uint64_t prev_state)
{
	/* In the order in which the kernel prints them. */
	static const struct {
		uint16_t bit;
		char letter;
	} flags[] = { { 1, 'S' }, { 2, 'D' }, { 4, 'T' }, { 8, 't' }, { 0x10, 'X' }, { 0x20, 'Z' },
		{ 0x40, 'x' }, { 0x80, 'K' }, { 0x200, 'P' } };
	char letters[TRACE_COUNT_OF(flags)];
	size_t len = 0;

	for (size_t i = 0; i < TRACE_COUNT_OF(flags); i++) {
		if ((prev_state & flags[i].bit) != 0)
			letters[len++] = flags[i].letter;
	}
	/* K is never alone, so 0x80 can only be a newer kernel's idle state. */
	if (len == 0 || prev_state == 0x80 || prev_state == 0x402)
		return trace_task_state_of_bits(prev_state);
	return trace_task_state_of_text((struct trace_str){ letters, len });
}

struct trace_str
trace_task_state_text(trace_task_state state, char out[4])
{
	size_t len = 0;

	for (; state != 0; state >>= 8)
		out[len++] = (char)state;
	return (struct trace_str){ out, len };
}
