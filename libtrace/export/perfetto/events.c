/* Slices, instants, counters and flows, as track events. */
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
close_event(struct writer *writer, size_t mark, const struct trace_event *event,
    const struct task *thread, unsigned unsaid)
{
	const struct trace_label *label = event->label;

	trace_perfetto_put_iid(writer, EVENT_CATEGORY_IIDS, INTERNED_CATEGORY, label->cat);
	trace_perfetto_put_iid(writer, EVENT_NAME_IID, INTERNED_NAME, label->name);
	if (label->file != NULL || label->line != 0)
		put_location(writer, label);
	if (!trace_perfetto_put_annotations(writer, trace_text_str(event->args)))
		unsaid |= UNSAID_ARGS;
	trace_proto_close(&writer->out, mark);
	trace_perfetto_put_exact(writer, event, thread, unsaid);
	trace_perfetto_close_packet(writer);
}

static uint64_t
flow_number(const struct trace_event *event, struct trace_str id)
{
	return trace_hash_mix(event->track->input, trace_hash(id));
}

/* Chrome's JSON may tie a flow to a slice through members of the slice's own. */
static void
put_bound_flow(struct writer *writer, const struct trace_event *event)
{
	struct trace_str extra = trace_text_str(event->extra),
			 id = member_text(event->extra, "bind_id");

	if (id.bytes == NULL)
		return;
	if (trace_value_tag(trace_value_member(extra, TRACE_STR("flow_out"))) == TRACE_VALUE_TRUE)
		trace_proto_put_fixed64(&writer->out, EVENT_FLOW_IDS, flow_number(event, id));
	else if (trace_value_tag(trace_value_member(extra, TRACE_STR("flow_in"))) ==
	    TRACE_VALUE_TRUE)
		trace_proto_put_fixed64(
		    &writer->out, EVENT_ENDING_FLOW_IDS, flow_number(event, id));
}

static void
write_slice(struct writer *writer, struct task *thread, const struct trace_event *event)
{
	struct trace_buf *out = &writer->out;
	const struct lane *lane = trace_perfetto_enter(writer, thread, event);
	size_t mark = open_event(writer, event->ts, lane->uuid);

	trace_proto_put_varint(
	    out, EVENT_TYPE, event->type == TRACE_TYPE_SLICE ? EVENT_IS_BEGIN : EVENT_IS_INSTANT);
	if (event->tts != TRACE_NONE && event->tdur != TRACE_NONE)
		trace_proto_put_varint(out, EVENT_THREAD_TIME_US, (uint64_t)(event->tts / 1000));
	if (event->extra != NULL)
		put_bound_flow(writer, event);
	if ((event->flags & TRACE_FLAG_UNFINISHED) != 0) {
		size_t annotation = trace_proto_open(out, EVENT_ANNOTATIONS);

		trace_proto_put_bytes(out, ANNOTATION_NAME, TRACE_STR(UNFINISHED_ANNOTATION));
		trace_proto_put_varint(out, ANNOTATION_BOOL, true);
		trace_proto_close(out, annotation);
	}
	close_event(writer, mark, event, thread, lane == &thread->lane ? 0 : UNSAID_THREAD);
}

static void
write_flow(struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	struct trace_buf *out = &writer->out;
	size_t mark = open_event(writer, event->ts, thread->lane.uuid);
	size_t legacy = trace_proto_open(out, EVENT_LEGACY);

	trace_proto_put_varint(out, LEGACY_PHASE, (uint8_t)event->phase);
	trace_proto_put_varint(
	    out, LEGACY_UNSCOPED_ID, flow_number(event, trace_text_str(event->id)));
	if (member_text(event->extra, "bp").bytes != NULL)
		trace_proto_put_varint(out, LEGACY_BIND_TO_ENCLOSING, true);
	trace_proto_close(out, legacy);
	close_event(writer, mark, event, thread, 0);
}

/* Writes an event that Perfetto has no place for. */
static void
write_unseen(struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	trace_perfetto_open_packet(writer, event->ts, true);
	trace_perfetto_put_exact(writer, event, thread, UNSAID_ALL);
	trace_perfetto_close_packet(writer);
}

/* Each series is a track of the process, named as Perfetto names it from JSON. */
static uint64_t
counter_uuid(struct writer *writer, const struct trace_event *event, struct trace_str series)
{
	struct trace_buf *name = &writer->scratch;

	name->len = 0;
	trace_buf_put_str(name, trace_text_str(event->label->name));
	if (event->id != NULL) {
		trace_buf_puts(name, " id: ");
		trace_buf_put_str(name, trace_text_str(event->id));
	}
	if (!trace_str_is(series, "value")) {
		trace_buf_putc(name, ' ');
		trace_buf_put_str(name, series);
	}

	struct trace_map_slot *slot = trace_map_put(&writer->counters,
	    trace_hash_mix(event->track->process_key, trace_hash(trace_buf_str(name))));

	if (slot->number == 0)
		slot->number = trace_perfetto_describe(writer,
		    trace_perfetto_process_of(writer, event->track, TRACE_NO_STR)->lane.uuid,
		    trace_buf_str(name), true);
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
write_counter(struct writer *writer, const struct task *thread, const struct trace_event *event)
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
		trace_perfetto_close_packet(writer);
	}
	write_unseen(writer, thread, event);
}

/* False if the meta event is no name. */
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
	return true;
}

void
trace_perfetto_write(struct writer *writer, const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_META && write_name(writer, event))
		return;

	struct task *thread = trace_perfetto_thread_of(
	    writer, event->track, trace_text_str(event->track->thread_name));

	if (event->type == TRACE_TYPE_SLICE || event->type == TRACE_TYPE_INSTANT)
		write_slice(writer, thread, event);
	else if (event->type == TRACE_TYPE_FLOW)
		write_flow(writer, thread, event);
	else if (event->type == TRACE_TYPE_COUNTER)
		write_counter(writer, thread, event);
	else if (event->type == TRACE_TYPE_SAMPLE)
		trace_perfetto_write_sample(writer, thread, event);
	else if (event->type == TRACE_TYPE_SCHED)
		trace_perfetto_write_sched(writer, thread, event);
	else if (event->type == TRACE_TYPE_STATE)
		trace_perfetto_write_state(writer, thread, event);
	else
		write_unseen(writer, thread, event);
}
