/* Track events: begins, ends, instants and counter values. */
#include "import/perfetto/args.h"
#include "model/value.h"

/* One category needs no copy. Several are joined by commas, as in Chrome's JSON. */
static void
add_category(struct reader *reader, struct track_event *event, struct trace_str category)
{
	struct trace_buf *joined = &reader->categories;

	if (event->label->cat.bytes == NULL) {
		event->label->cat = category;
		joined->len = 0;
		return;
	}
	if (joined->len == 0)
		trace_buf_put_str(joined, event->label->cat);
	trace_buf_putc(joined, ',');
	trace_buf_put_str(joined, category);
	event->label->cat = trace_buf_str(joined);
	check_size(reader, joined);
}

static void
set_location(struct reader *reader, struct track_event *event, struct trace_str location)
{
	struct trace_proto_field fields[LOCATION_FIELDS];

	LOAD(reader, location, fields);
	event->label->file = fields[LOCATION_FILE].bytes;
	event->label->line = (uint32_t)fields[LOCATION_LINE].value;
}

/* Old writers state microseconds, whole or as a step from the sequence's last. */
static int64_t
old_time(int64_t *last_us, struct trace_proto_field field, bool is_step)
{
	if (is_step)
		*last_us = trace_add_clamped(*last_us, (int64_t)field.value);
	return multiply_clamped(is_step ? *last_us : (int64_t)field.value, 1000);
}

static void
read_rare_field(struct reader *reader, struct sequence *sequence, struct track_event *event,
    struct trace_proto_field field)
{
	switch (field.number) {
	case EVENT_TIME_DELTA_US:
	case EVENT_TIME_US:
		event->ts = trace_perfetto_time(reader, sequence, CLOCK_ID_MONOTONIC,
		    (uint64_t)old_time(&sequence->time_us, field, field.number != EVENT_TIME_US));
		break;
	case EVENT_THREAD_TIME_DELTA_US:
	case EVENT_THREAD_TIME_US:
		event->tts = old_time(
		    &sequence->thread_time_us, field, field.number != EVENT_THREAD_TIME_US);
		break;
	case EVENT_LOCATION:
		set_location(reader, event, field.bytes);
		keep_field(reader, field);
		break;
	case EVENT_LOCATION_IID:
		set_location(reader, event,
		    trace_perfetto_interned(reader, sequence, INTERNED_LOCATION, field.value));
		if (!reader->is_exact)
			keep_field(reader, field);
		break;
	case EVENT_EXTRA_UUIDS:
		add_numbers(
		    reader, &reader->extra_uuids[EXTRA_INTEGERS], field, TRACE_PROTO_VARINT);
		break;
	case EVENT_EXTRA_DOUBLE_UUIDS:
		add_numbers(reader, &reader->extra_uuids[EXTRA_DOUBLES], field, TRACE_PROTO_VARINT);
		break;
	case EVENT_EXTRA_DOUBLE_VALUES:
		add_numbers(
		    reader, &reader->extra_values[EXTRA_DOUBLES], field, TRACE_PROTO_FIXED64);
		break;
	case EVENT_FLOW_IDS:
	case EVENT_OLD_FLOW_IDS:
		add_numbers(reader, &reader->flow_ids, field,
		    field.number == EVENT_FLOW_IDS ? TRACE_PROTO_FIXED64 : TRACE_PROTO_VARINT);
		break;
	case EVENT_ENDING_FLOW_IDS:
	case EVENT_OLD_ENDING_FLOW_IDS:
		add_numbers(reader, &reader->ending_flow_ids, field,
		    field.number == EVENT_ENDING_FLOW_IDS ? TRACE_PROTO_FIXED64
							  : TRACE_PROTO_VARINT);
		break;
	case EVENT_COUNTER_VALUE:
	case EVENT_DOUBLE_COUNTER_VALUE:
		event->counter_value = field.value;
		event->counts_in_doubles = field.number == EVENT_DOUBLE_COUNTER_VALUE;
		break;
	case EVENT_LEGACY:
		event->legacy = field.bytes;
		break;
	case EVENT_INSTRUCTIONS_DELTA:
	case EVENT_INSTRUCTIONS:
		break;
	default:
		keep_field(reader, field);
	}
}

static void
read_field(struct reader *reader, const struct packet *packet, struct track_event *event,
    struct trace_proto_field field)
{
	struct sequence *sequence = packet->sequence;

	switch (field.number) {
	case EVENT_TYPE:
		event->type = field.value;
		break;
	case EVENT_TRACK_UUID:
		event->track_uuid = field.value;
		event->has_track = true;
		break;
	case EVENT_NAME:
		event->label->name = field.bytes;
		break;
	case EVENT_NAME_IID:
		event->label->name =
		    trace_perfetto_interned(reader, sequence, INTERNED_NAME, field.value);
		break;
	case EVENT_CATEGORIES:
		add_category(reader, event, field.bytes);
		break;
	case EVENT_CATEGORY_IIDS:
		for (uint64_t iid; reader->fault == NULL &&
		     trace_proto_next_number(&field, TRACE_PROTO_VARINT, &iid);)
			add_category(reader, event,
			    trace_perfetto_interned(reader, sequence, INTERNED_CATEGORY, iid));
		break;
	case EVENT_ANNOTATIONS:
		trace_perfetto_annotation(reader, sequence, field.bytes, 1);
		break;
	case EVENT_EXTRA_VALUES:
		add_numbers(
		    reader, &reader->extra_values[EXTRA_INTEGERS], field, TRACE_PROTO_VARINT);
		break;
	default:
		read_rare_field(reader, sequence, event, field);
	}
}

static struct trace_buf *
open_counter_args(struct reader *reader)
{
	open_object(&reader->scratch);
	trace_value_put_string(&reader->scratch, TRACE_STR("value"));
	return &reader->scratch;
}

const struct trace_text *
trace_perfetto_counter_args(struct reader *reader, int64_t value)
{
	trace_value_put_int(open_counter_args(reader), value);
	return take_object(reader, &reader->scratch);
}

static int64_t
integer_value(struct sequence *sequence, const struct track *counter, uint64_t value)
{
	if (counter->is_incremental) {
		struct trace_map_slot *total =
		    trace_map_put(&sequence->totals, trace_hash_mix(EXTRA_INTEGERS, counter->uuid));

		value = total->number += value;
	}
	return multiply_clamped((int64_t)value, counter->multiplier);
}

static double
double_value(struct sequence *sequence, const struct track *counter, uint64_t bits)
{
	double value = trace_proto_double(bits);

	if (counter->is_incremental) {
		struct trace_map_slot *total =
		    trace_map_put(&sequence->totals, trace_hash_mix(EXTRA_DOUBLES, counter->uuid));

		value += trace_proto_double(total->number);
		memcpy(&total->number, &value, sizeof(value));
	}
	return value * (double)counter->multiplier;
}

static void
add_counter(struct reader *reader, struct sequence *sequence, struct track *counter, int64_t ts,
    uint64_t value, bool is_double)
{
	struct trace_buf *args = open_counter_args(reader);

	if (is_double)
		trace_value_put_double(args, double_value(sequence, counter, value));
	else
		trace_value_put_int(args, integer_value(sequence, counter, value));

	struct trace_event *event = trace_builder_event(&reader->builder, TRACE_TYPE_COUNTER, ts);

	event->args = take_object(reader, args);
	event->extra = counter->unit;
	trace_perfetto_put_on_track(reader, counter, event);
}

/* The counter of the thread's CPU time becomes the event's own. */
static void
add_extra_counters(struct reader *reader, struct sequence *sequence, struct track_event *event)
{
	for (int kind = 0; kind < EXTRA_KINDS; kind++) {
		const struct numbers *values = &reader->extra_values[kind];
		const struct numbers *uuids = reader->extra_uuids[kind].count > 0
		    ? &reader->extra_uuids[kind]
		    : &sequence->extra_uuids[kind];

		for (size_t i = 0; i < TRACE_MIN(values->count, uuids->count); i++) {
			struct track *counter =
			    trace_perfetto_described_track(reader, uuids->items[i]);

			if (counter->is_thread_time && kind == EXTRA_INTEGERS)
				event->tts = integer_value(sequence, counter, values->items[i]);
			else
				add_counter(reader, sequence, counter, event->ts, values->items[i],
				    kind == EXTRA_DOUBLES);
		}
		if (values->count > uuids->count)
			count_one(reader, TRACE_COUNT_MISSING_NAMES);
	}
}

/* A change of state, and any type that is newer still, is an instant. */
static void
add_typed(struct reader *reader, struct track *track, const struct track_event *parsed)
{
	struct trace_event *event = trace_builder_event(&reader->builder,
	    parsed->type == EVENT_IS_BEGIN     ? TRACE_TYPE_BEGIN
		: parsed->type == EVENT_IS_END ? TRACE_TYPE_END
					       : TRACE_TYPE_INSTANT,
	    parsed->ts);

	/* An end closes the top slice, whatever it is called. */
	if (parsed->type != EVENT_IS_END)
		event->label = trace_builder_label(&reader->builder, parsed->label);
	event->args = take_object(reader, &reader->args);
	event->extra = take_object(reader, &reader->extra);
	event->tts = track->kind == TRACK_IS_THREAD ? parsed->tts : TRACE_NONE;
	trace_perfetto_put_on_track(reader, track, event);
}

/* Only the order of time tells which point of a flow is its start, so the slicer marks that. */
static void
add_flow_points(struct reader *reader, struct track *thread, int64_t ts, bool is_async, char phase)
{
	const struct numbers *ids = phase == 'f' ? &reader->ending_flow_ids : &reader->flow_ids;
	struct trace_builder *builder = &reader->builder;

	for (size_t i = 0; i < ids->count; i++) {
		struct trace_event *point = trace_builder_event(builder, TRACE_TYPE_FLOW, ts);

		point->phase = phase;
		point->flags =
		    TRACE_FLAG_ID_QUOTED | TRACE_FLAG_CARRIED | (is_async ? TRACE_FLAG_ASYNC : 0);
		point->id = trace_text_new(
		    builder->batch->arena, trace_perfetto_hex(reader, ids->items[i]));
		point->label = trace_builder_label(builder,
		    &(struct trace_label_spec){
			.name = TRACE_STR("flow"), .cat = TRACE_STR("flow") });
		if (phase == 'f') {
			/* In Chrome's JSON, it ends at the slice around it and not at the next. */
			open_object(&reader->extra);
			put_text_member(&reader->extra, "bp", TRACE_STR("e"));
			point->extra = take_object(reader, &reader->extra);
		}
		trace_perfetto_put_on_track(reader, thread, point);
	}
}

static void
add_event(struct reader *reader, struct sequence *sequence, struct track *track,
    struct track *writer, struct track_event *event)
{
	add_extra_counters(reader, sequence, event);
	if (event->type == EVENT_IS_COUNTER) {
		add_counter(reader, sequence, track, event->ts, event->counter_value,
		    event->counts_in_doubles);
		return;
	}
	/* A legacy event on track 0 is the thread's, also if the writer's own lies apart. */
	struct track *legacy_track = event->track_uuid != 0 ? track : writer;

	if (event->legacy.bytes != NULL && event->has_track && event->track_uuid == 0 &&
	    writer->is_apart)
		legacy_track = trace_perfetto_thread_of_track(reader, writer);
	if (event->legacy.bytes == NULL ||
	    !trace_perfetto_legacy(reader, sequence, legacy_track, event))
		add_typed(reader, track, event);

	/* A flow point of another kind of track is listed under the thread that wrote it. */
	struct track *thread =
	    track->kind == TRACK_IS_THREAD || writer->kind != TRACK_IS_THREAD ? track : writer;
	const struct trace_batch *batch = reader->builder.batch;
	bool is_async = (batch->events[batch->count - 1].flags & TRACE_FLAG_ASYNC) != 0;

	add_flow_points(reader, thread, event->ts, is_async, 't');
	add_flow_points(reader, thread, event->ts, is_async, 'f');
}

struct track *
trace_perfetto_writer(struct reader *reader, const struct sequence *sequence)
{
	if (sequence->track_uuid == 0 && sequence->thread != NULL)
		return sequence->thread;
	return trace_perfetto_described_track(reader, sequence->track_uuid);
}

void
trace_perfetto_track_event(
    struct reader *reader, const struct packet *packet, struct trace_str bytes)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;
	struct trace_label_spec label = { 0 };
	struct track_event event = { .ts = packet->ts, .tts = TRACE_NONE, .label = &label };

	reader->is_exact = packet->exact.bytes != NULL;
	open_object(&reader->args);
	open_object(&reader->extra);
	reader->fields.count = reader->flow_ids.count = reader->ending_flow_ids.count = 0;
	for (int kind = 0; kind < EXTRA_KINDS; kind++)
		reader->extra_uuids[kind].count = reader->extra_values[kind].count = 0;
	while (next_field(reader, &message, &field)) {
		read_field(reader, packet, &event, field);
		check_size(reader, &reader->args);
	}
	if (reader->fields.count > 0 && reader->fault == NULL)
		trace_perfetto_typed_args(reader, packet->sequence);
	if (event.ts == TRACE_NONE && reader->fault == NULL)
		reader->fault = "an event has no time, or is on a clock that has no snapshot";
	if (reader->fault != NULL)
		return;
	if (reader->is_exact) {
		trace_perfetto_add_exact(reader, packet, &event);
		return;
	}

	struct track *writer = trace_perfetto_writer(reader, packet->sequence);
	struct track *track =
	    event.has_track ? trace_perfetto_described_track(reader, event.track_uuid) : writer;

	if (!track->is_exact)
		add_event(reader, packet->sequence, track, writer, &event);
}
