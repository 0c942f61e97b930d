#include "model/sched_plain.h"

#include "model/value.h"

enum { KEY_TRACK = 0x91a1, KEY_EXTRA };

static void
put_int_member(struct trace_buf *buf, const char *key, int64_t number)
{
	trace_value_put_string(buf, trace_str_of(key));
	trace_value_put_int(buf, number);
}

static void
put_id_member(struct trace_buf *buf, const char *key, const struct trace_text *id, bool is_quoted)
{
	trace_value_put_string(buf, trace_str_of(key));
	if (is_quoted)
		trace_value_put_string(buf, trace_text_str(id));
	else
		trace_value_put_number(buf, trace_text_str(id));
}

void
trace_sched_spell_out(struct trace_event *raw, struct trace_builder *builder)
{
	struct trace_buf *args = &builder->scratch;
	struct trace_switch change = trace_event_switch(raw);
	char letters[4];

	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	if (raw->phase == TRACE_SCHED_SWITCH) {
		put_int_member(args, "prev_tid", change.prev_tid);
		trace_value_put_string(args, TRACE_STR("prev_state"));
		trace_value_put_string(args, trace_task_state_text(change.prev_state, letters));
		put_int_member(args, "next_tid", change.next_tid);
		put_int_member(args, "next_priority", change.next_priority);
	} else {
		put_int_member(args, "tid", trace_event_waking(raw).tid);
		put_int_member(args, "waker", trace_event_waking(raw).waker_tid);
	}
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	raw->args = trace_builder_value(builder, trace_buf_str(args));
	raw->switch_details = raw->next_tid = raw->prev_tid = TRACE_NONE;
}

static const struct trace_text *
new_extra(const struct trace_event *event, struct trace_builder *builder)
{
	const struct trace_track *track = event->track;
	struct trace_buf *extra = &builder->scratch;

	extra->len = 0;
	trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
	trace_value_put_string(extra, TRACE_STR("tracepipe"));
	trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
	trace_value_put_string(extra, TRACE_STR("type"));
	trace_value_put_string(extra, trace_str_of(trace_type_names[event->type]));
	put_id_member(extra, "pid", track->pid, (track->traits & TRACE_TRACK_PID_QUOTED) != 0);
	put_id_member(extra, "tid", track->tid, (track->traits & TRACE_TRACK_TID_QUOTED) != 0);
	if (track->cpu >= 0)
		put_int_member(extra, "cpu", track->cpu);
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(extra));
}

static const struct trace_track *
new_track(const struct trace_event *event, struct trace_builder *builder)
{
	const struct trace_track *track = event->track;
	struct trace_track_spec spec = { .cpu = -1, .traits = TRACE_TRACK_TID_QUOTED };
	struct trace_buf pid = { 0 }, tid = { 0 };

	if (event->type == TRACE_TYPE_STATE) {
		trace_buf_put_str(&pid, trace_text_str(track->pid));
		trace_buf_printf(&tid, "%s state", track->tid->bytes);
		spec.traits |= track->traits & TRACE_TRACK_PID_QUOTED;
	} else {
		trace_buf_puts(&pid, "CPUs");
		if (track->input > 0)
			trace_buf_printf(&pid, " of input %u", track->input + 1);
		trace_buf_printf(&tid, "CPU %d", track->cpu);
		spec.traits |= TRACE_TRACK_PID_QUOTED;
	}
	spec.pid = trace_buf_str(&pid);
	spec.tid = trace_buf_str(&tid);
	track = trace_builder_track(builder, &spec);
	trace_buf_free(&pid);
	trace_buf_free(&tid);
	return track;
}

void
trace_sched_to_plain(struct trace_event *event, struct trace_builder *builder)
{
	struct trace_map *made = &builder->objects;
	uint64_t key = trace_hash_mix(event->track->hash, event->type);
	const struct trace_track *track = trace_map_get(made, key + KEY_TRACK);

	if (track == NULL) {
		const struct trace_text *extra = new_extra(event, builder);

		track = new_track(event, builder);
		trace_map_put(made, key + KEY_TRACK)->object = track;
		trace_map_put(made, key + KEY_EXTRA)->object = extra;
	}
	if (trace_event_is_raw_sched(event))
		trace_sched_spell_out(event, builder);
	event->track = track;
	event->extra = trace_map_get(made, key + KEY_EXTRA);
	event->type = event->dur != TRACE_NONE ? TRACE_TYPE_SLICE : TRACE_TYPE_INSTANT;
	event->phase = 0;
}

static struct trace_str
member(struct trace_str object, const char *key)
{
	return trace_value_member(object, trace_str_of(key));
}

static int32_t
int_member(struct trace_str object, const char *key, int32_t otherwise)
{
	int64_t number;

	if (!trace_parse_integer(trace_value_text(member(object, key)), &number) ||
	    number != (int32_t)number)
		return otherwise;
	return (int32_t)number;
}

static void
add_raw(const struct trace_event *plain, int32_t cpu, struct trace_builder *builder)
{
	struct trace_str args = trace_text_str(plain->args);

	if (member(args, "waker").bytes != NULL) {
		trace_builder_waking(builder, plain->ts, cpu,
		    (struct trace_waking){ .tid = int_member(args, "tid", TRACE_TID_UNKNOWN),
			.waker_tid = int_member(args, "waker", TRACE_TID_UNKNOWN) });
		return;
	}
	trace_builder_switch(builder, plain->ts, cpu,
	    (struct trace_switch){ .prev_tid = int_member(args, "prev_tid", TRACE_TID_UNKNOWN),
		.next_tid = int_member(args, "next_tid", TRACE_TID_UNKNOWN),
		.prev_state =
		    trace_task_state_of_text(trace_value_text(member(args, "prev_state"))),
		.next_priority = int_member(args, "next_priority", TRACE_PRIORITY_UNKNOWN) });
}

static bool
add_slice(const struct trace_event *plain, enum trace_type type, struct trace_str origin,
    struct trace_builder *builder)
{
	struct trace_str pid = member(origin, "pid"), tid = member(origin, "tid");
	struct trace_track_spec spec = { .pid = trace_value_text(pid),
		.tid = trace_value_text(tid),
		.cpu = TRACE_MAX(int_member(origin, "cpu", -1), -1),
		.traits = type == TRACE_TYPE_SCHED ? TRACE_TRACK_CPU : 0 };

	if (plain->type != TRACE_TYPE_SLICE || spec.pid.bytes == NULL || spec.tid.bytes == NULL)
		return false;
	spec.traits |= trace_value_tag(pid) == TRACE_VALUE_STRING ? TRACE_TRACK_PID_QUOTED : 0;
	spec.traits |= trace_value_tag(tid) == TRACE_VALUE_STRING ? TRACE_TRACK_TID_QUOTED : 0;

	struct trace_event *slice = trace_builder_event(builder, type, plain->ts);

	slice->dur = slice->self = plain->dur;
	slice->track = trace_builder_track(builder, &spec);
	slice->label = plain->label;
	slice->args = plain->args;
	slice->extra = trace_builder_value_without(
	    builder, trace_text_str(plain->extra), TRACE_STR("tracepipe"));
	slice->flags = plain->flags & TRACE_FLAGS_SHOWN;
	return true;
}

bool
trace_sched_add_from_plain(const struct trace_event *plain, struct trace_builder *builder)
{
	if (plain->extra == NULL || (plain->track->traits & TRACE_TRACK_TID_QUOTED) == 0)
		return false;

	struct trace_str origin = member(trace_text_str(plain->extra), "tracepipe");
	struct trace_str type = trace_value_text(member(origin, "type"));

	if (trace_str_is(type, "state"))
		return add_slice(plain, TRACE_TYPE_STATE, origin, builder);
	if (!trace_str_is(type, "sched"))
		return false;
	if (plain->type != TRACE_TYPE_INSTANT)
		return add_slice(plain, TRACE_TYPE_SCHED, origin, builder);
	add_raw(plain, TRACE_MAX(int_member(origin, "cpu", -1), -1), builder);
	return true;
}
