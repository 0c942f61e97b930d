/* Slices, instants and counters, as track events. */
#include "export/perfetto/writer.h"

/* Gives the mark for close_event(). */
static size_t
open_event(struct writer *writer, int64_t ts, uint64_t track_uuid)
{
	trace_perfetto_open_packet(writer, ts, true);

	size_t mark = trace_proto_open(&writer->out, PACKET_TRACK_EVENT);

	trace_proto_put_varint(&writer->out, EVENT_TRACK_UUID, track_uuid);
	return mark;
}

static void
put_location(struct writer *writer, const struct trace_label *label)
{
	uint64_t iid;
	size_t mark = trace_perfetto_open_interned(writer, INTERNED_LOCATION,
	    trace_hash_mix(trace_text_hash(label->file), label->line), &iid);

	if (mark != 0) {
		if (label->file != NULL)
			trace_proto_put_bytes(
			    &writer->interned, LOCATION_FILE, trace_text_str(label->file));
		trace_proto_put_varint(&writer->interned, LOCATION_LINE, label->line);
		trace_proto_close(&writer->interned, mark);
	}
	trace_proto_put_varint(&writer->out, EVENT_LOCATION_IID, iid);
}

/* Adds the label and the arguments, and closes the packet. */
static void
close_event(struct writer *writer, size_t mark, const struct trace_event *event, uint64_t home_uuid,
    unsigned unsaid)
{
	const struct trace_label *label = event->label;

	trace_perfetto_put_iid(writer, EVENT_CATEGORY_IIDS, INTERNED_CATEGORY, label->cat);
	trace_perfetto_put_iid(writer, EVENT_NAME_IID, INTERNED_NAME, label->name);
	if (label->file != NULL || label->line != 0)
		put_location(writer, label);
	if (!trace_perfetto_put_annotations(writer, trace_text_str(event->args)))
		unsaid |= UNSAID_ARGS;
	trace_proto_close(&writer->out, mark);
	trace_perfetto_put_exact(writer, event, home_uuid, unsaid);
	trace_perfetto_close_packet(writer);
}

static void
write_slice(struct writer *writer, struct task *thread, const struct trace_event *event)
{
	struct trace_buf *out = &writer->out;
	uint64_t home_uuid = trace_perfetto_home_of(writer, event->track);
	struct layout layout = trace_perfetto_place(writer, thread, event);
	size_t mark = open_event(writer, event->ts, layout.placement.uuid);

	trace_proto_put_varint(
	    out, EVENT_TYPE, layout.is_instant ? EVENT_IS_INSTANT : EVENT_IS_BEGIN);
	if (event->tts != TRACE_NONE && event->tdur != TRACE_NONE)
		trace_proto_put_varint(out, EVENT_THREAD_TIME_US, (uint64_t)(event->tts / 1000));
	trace_perfetto_put_flow_ids(writer, event->ancestry->slice_id);
	if ((event->flags & TRACE_FLAG_UNFINISHED) != 0 && !layout.placement.is_endless) {
		size_t annotation = trace_proto_open(out, EVENT_ANNOTATIONS);

		trace_proto_put_bytes(out, ANNOTATION_NAME, TRACE_STR(UNFINISHED_ANNOTATION));
		trace_proto_put_varint(out, ANNOTATION_BOOL, true);
		trace_proto_close(out, annotation);
	}
	close_event(
	    writer, mark, event, home_uuid, layout.placement.uuid == home_uuid ? 0 : UNSAID_TRACK);
	trace_perfetto_open_slice(writer, &layout, event);
}

/* An instant that nests under nothing, such as an object's snapshot, lies beside its thread. */
static void
write_other_instant(struct writer *writer, struct task *thread, const struct trace_event *event)
{
	uint64_t home_uuid = trace_perfetto_home_of(writer, event->track);

	if (thread->others_uuid == 0)
		thread->others_uuid =
		    trace_perfetto_slice_track(writer, uuid_of(thread), TRACE_STR("other events"));

	size_t mark = open_event(writer, event->ts, thread->others_uuid);

	trace_proto_put_varint(&writer->out, EVENT_TYPE, EVENT_IS_INSTANT);
	close_event(writer, mark, event, home_uuid, UNSAID_TRACK);
}

/* Writes an event that Perfetto has no place for, or has got in another form. */
static void
write_unseen(struct writer *writer, const struct trace_event *event)
{
	uint64_t home_uuid = trace_perfetto_home_of(writer, event->track);

	trace_perfetto_open_packet(writer, event->ts, true);
	trace_perfetto_put_exact(writer, event, home_uuid, UNSAID_ALL);
	trace_perfetto_close_packet(writer);
}

/* Each series is a track, named as the model's track is, or else as Perfetto names it from JSON. */
static uint64_t
counter_uuid(struct writer *writer, const struct trace_event *event, struct trace_str series)
{
	const struct trace_track *track = event->track;
	uint64_t parent_uuid = trace_perfetto_parent_of(writer, track);
	struct trace_buf *name = &writer->scratch;

	name->len = 0;
	trace_buf_put_str(
	    name, trace_text_str(track->name != NULL ? track->name : event->label->name));
	if (event->id != NULL && track->name == NULL) {
		trace_buf_puts(name, " id: ");
		trace_buf_put_str(name, trace_text_str(event->id));
	}
	if (track->name == NULL || !trace_str_is(series, "value")) {
		trace_buf_putc(name, ' ');
		trace_buf_put_str(name, series);
	}

	struct trace_map_slot *slot = trace_map_put(&writer->counters,
	    trace_hash_mix(
		trace_hash_mix(parent_uuid, track->uuid), trace_hash(trace_buf_str(name))));

	if (slot->number == 0)
		slot->number = trace_perfetto_counter_track(
		    writer, parent_uuid, trace_buf_str(name), member_text(event->extra, "unit"));
	return slot->number;
}

static void
put_counter_value(struct trace_buf *out, struct trace_str number)
{
	int64_t integer;

	if (trace_parse_integer(number, &integer))
		trace_proto_put_varint(out, EVENT_COUNTER_VALUE, (uint64_t)integer);
	else
		trace_proto_put_double(out, EVENT_DOUBLE_COUNTER_VALUE, trace_parse_double(number));
}

static void
write_counter(struct writer *writer, const struct trace_event *event)
{
	struct trace_cursor members = trace_value_enter(trace_text_str(event->args));
	struct trace_str series, value;

	while (trace_value_tag(trace_text_str(event->args)) == TRACE_VALUE_OBJECT &&
	    trace_value_next_member(&members, &series, &value)) {
		if (!trace_is_json_number(trace_value_text(value)))
			continue;

		size_t mark = open_event(writer, event->ts, counter_uuid(writer, event, series));

		trace_proto_put_varint(&writer->out, EVENT_TYPE, EVENT_IS_COUNTER);
		put_counter_value(&writer->out, trace_value_text(value));
		trace_proto_close(&writer->out, mark);
		trace_perfetto_put_no_event(writer);
		trace_perfetto_close_packet(writer);
	}
}

/* False unless the meta event is a name that a descriptor gives back. */
static bool
write_name(struct writer *writer, const struct trace_event *event)
{
	struct trace_str kind = trace_text_str(event->label->name),
			 name = member_text(event->args, "name");

	if (event->phase != TRACE_META_CHROME || name.bytes == NULL)
		return false;
	if (trace_str_is(kind, "thread_name"))
		trace_perfetto_thread_of(writer, event->track, name);
	else if (trace_str_is(kind, "process_name"))
		trace_perfetto_process_of(writer, event->track, name);
	else
		return false;
	if (trace_event_names_new_thread(event))
		trace_perfetto_write_new_thread(
		    writer, trace_perfetto_thread_of(writer, event->track, name), event);
	return !trace_perfetto_facts_of(writer, event->track)->is_reused;
}

static struct task *
thread_of(struct writer *writer, const struct trace_event *event)
{
	return trace_perfetto_thread_of(
	    writer, event->track, trace_text_str(event->track->thread_name));
}

void
trace_perfetto_write(struct writer *writer, const struct trace_event *event)
{
	bool is_stand_in = (event->flags & TRACE_FLAG_IMPLIED) != 0;

	if (trace_event_is_nested(event) && !is_stand_in) {
		write_slice(writer, thread_of(writer, event), event);
	} else if (event->type == TRACE_TYPE_INSTANT) {
		write_other_instant(writer, thread_of(writer, event), event);
	} else if (event->type == TRACE_TYPE_SAMPLE) {
		trace_perfetto_write_sample(writer, thread_of(writer, event), event);
	} else if (event->type == TRACE_TYPE_SCHED) {
		trace_perfetto_write_sched(writer, thread_of(writer, event), event);
	} else if (event->type == TRACE_TYPE_STATE) {
		trace_perfetto_write_state(writer, thread_of(writer, event), event);
	} else if (event->type != TRACE_TYPE_META || !write_name(writer, event)) {
		if (event->type == TRACE_TYPE_COUNTER &&
		    !trace_perfetto_write_cpu_counter(writer, event))
			write_counter(writer, event);
		write_unseen(writer, event);
	}
}
