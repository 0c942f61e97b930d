/* Packets that we wrote, whose exact fields give back the event as it was. */
#include "base/limits.h"
#include "import/perfetto/args.h"
#include "model/ancestry.h"
#include "model/bounds.h"
#include "model/value.h"

enum { MAX_EXACT_TRACKS = 1 << 17 };

static bool
is_value_or_absent(struct trace_proto_field field)
{
	return field.bytes.len == 0 || trace_value_is_valid(field.bytes);
}

/* The stages trust their events, so one that no importer could make is refused here. */
static bool
is_sound(const struct trace_proto_field *exact, int64_t ts)
{
	uint64_t type = exact[EXACT_TYPE].value;
	bool lasts =
	    type == TRACE_TYPE_SLICE || type == TRACE_TYPE_SCHED || type == TRACE_TYPE_STATE;

	if (type > TRACE_TYPE_META || (ts == TRACE_NONE && type != TRACE_TYPE_META))
		return false;
	if (((lasts || exact[EXACT_DUR].number != 0) && number_or_none(exact[EXACT_DUR]) < 0) ||
	    exact[EXACT_DEPTH].value >= TRACE_MAX_DEPTH || exact[EXACT_PHASE].value > '~' ||
	    exact[EXACT_CPU].value > INT32_MAX)
		return false;
	return is_value_or_absent(exact[EXACT_ARGS]) && is_value_or_absent(exact[EXACT_EXTRA]) &&
	    (exact[EXACT_EXTRA].bytes.len == 0 ||
		trace_value_tag(exact[EXACT_EXTRA].bytes) == TRACE_VALUE_OBJECT);
}

static const struct trace_label *
label_of(struct reader *reader, const struct sequence *sequence,
    const struct trace_proto_field *exact, const struct track_event *parsed)
{
	struct trace_label_spec label =
	    parsed != NULL ? *parsed->label : (struct trace_label_spec){ 0 };

	if (exact[EXACT_NAME_IID].number != 0)
		label.name = trace_perfetto_interned(
		    reader, sequence, INTERNED_NAME, exact[EXACT_NAME_IID].value);
	if (exact[EXACT_CATEGORY_IID].number != 0)
		label.cat = trace_perfetto_interned(
		    reader, sequence, INTERNED_CATEGORY, exact[EXACT_CATEGORY_IID].value);
	label.scope = exact[EXACT_SCOPE].bytes;
	return trace_builder_label(&reader->builder, &label);
}

static const struct trace_text *
kept_id(struct reader *reader, struct trace_str id)
{
	return id.len > 0 ? trace_perfetto_keep_text(reader, NULL, id)
			  : trace_text_new(reader->arena, id);
}

/* Adds the members of a track that has a name of its own. */
static void
describe_named(struct reader *reader, const struct trace_proto_field *descriptor,
    const struct trace_proto_field *exact, struct trace_track *members)
{
	const struct track *parent =
	    trace_perfetto_track(reader, descriptor[TRACK_PARENT_UUID].value);

	members->name = trace_perfetto_keep_text(reader, NULL, descriptor[TRACK_NAME].bytes);
	members->owner = (uint8_t)TRACE_MIN(exact[EXACT_OWNER].value, TRACE_OWNER_NOBODY);
	members->uuid = exact[EXACT_UUID].value;
	if (parent->kind == TRACK_IS_OTHER &&
	    depth_of_track(parent->exact_ids) < TRACE_MAX_TRACK_DEPTH)
		members->parent = parent->exact_ids;
}

bool
trace_perfetto_describe_exactly(struct reader *reader,
    const struct trace_proto_field descriptor[TRACK_FIELDS], struct trace_str exact)
{
	struct trace_proto_field fields[EXACT_FIELDS];

	LOAD(reader, exact, fields);
	if (fields[EXACT_IS_LAYOUT].value != 0)
		return false;

	struct track *track = trace_perfetto_track(reader, descriptor[TRACK_UUID].value);
	struct trace_str pid = fields[EXACT_PID].bytes, tid = fields[EXACT_TID].bytes;
	uint8_t traits = fields[EXACT_TRAITS].value &
	    (TRACE_TRACK_PID_QUOTED | TRACE_TRACK_TID_QUOTED | TRACE_TRACK_SERVICE);

	track->is_exact = true;
	if (pid.bytes == NULL || tid.bytes == NULL)
		return true;

	struct trace_track members = { .pid = kept_id(reader, pid),
		.tid = kept_id(reader, tid),
		.cpu = -1,
		.traits = traits | (trace_is_json_number(pid) ? 0 : TRACE_TRACK_PID_QUOTED) |
		    (trace_is_json_number(tid) ? 0 : TRACE_TRACK_TID_QUOTED) };

	if (fields[EXACT_OWNER].number != 0)
		describe_named(reader, descriptor, fields, &members);

	const struct trace_track *ids = trace_track_new(reader->arena, &members);

	/* Another of our files was joined on, and numbers its tracks afresh. */
	if (track->exact_ids != NULL && track->exact_ids->hash != ids->hash) {
		trace_perfetto_add_names(reader, track);
		track->kind = TRACK_IS_UNKNOWN;
		track->name = track->task_name = NULL;
	}
	track->exact_ids = ids;
	return true;
}

/* A thread's exact_ids with these members added. It lasts at least as long as the batch. */
static const struct trace_track *
exact_track(struct reader *reader, const struct trace_track *ids, int32_t cpu, uint8_t traits,
    struct trace_str thread_name)
{
	if (cpu == -1 && traits == 0 && thread_name.bytes == NULL)
		return ids;

	uint64_t key = trace_hash_mix(
	    trace_hash_mix(ids->hash, (uint64_t)cpu << 8 | traits), trace_hash(thread_name));
	const struct trace_track *known = trace_map_get(&reader->exact_tracks, key);

	if (known != NULL)
		return known;

	struct trace_track members = *ids;

	members.cpu = cpu;
	members.traits |= traits;
	members.thread_name = trace_builder_text(&reader->builder, thread_name);
	if (reader->exact_tracks.count >= MAX_EXACT_TRACKS)
		return trace_track_new(trace_builder_batch(&reader->builder)->arena, &members);
	members.thread_name = trace_text_copy(reader->arena, members.thread_name);
	return trace_map_put(&reader->exact_tracks, key)->object =
		   trace_track_new(reader->arena, &members);
}

/* NULL if no descriptor has stated its ids. */
static const struct trace_track *
track_of(struct reader *reader, const struct sequence *sequence,
    const struct trace_proto_field *exact, const struct track_event *parsed)
{
	uint64_t uuid = exact[EXACT_TRACK].number == 0 && parsed != NULL ? parsed->track_uuid
									 : exact[EXACT_TRACK].value;
	const struct track *thread = trace_perfetto_track(reader, uuid);

	if (thread->exact_ids == NULL)
		return NULL;
	return exact_track(reader, thread->exact_ids,
	    exact[EXACT_CPU].number != 0 ? (int32_t)exact[EXACT_CPU].value : -1,
	    (exact[EXACT_TYPE].value == TRACE_TYPE_SCHED ? TRACE_TRACK_CPU : 0) |
		(exact[EXACT_TRAITS].value & TRACE_TRACK_PERFETTO),
	    exact[EXACT_THREAD_NAME_IID].number != 0
		? trace_perfetto_interned(
		      reader, sequence, INTERNED_NAME, exact[EXACT_THREAD_NAME_IID].value)
		: TRACE_NO_STR);
}

static int64_t
id_in(struct trace_proto_field field)
{
	return TRACE_MAX((int64_t)field.value, 0);
}

/* The slicer takes these as stated, as it does from our JSON. */
static void
set_relatives(
    struct trace_arena *arena, struct trace_event *event, const struct trace_proto_field *exact)
{
	int64_t id = id_in(exact[EXACT_SLICE_ID]), parent_id = id_in(exact[EXACT_PARENT_ID]);

	if (event->type == TRACE_TYPE_FLOW && exact[EXACT_PARENT_ID].number != 0) {
		event->flags |= TRACE_FLAG_STATED;
		event->link = trace_link_new(arena,
		    (struct trace_link){
			parent_id, id_in(exact[EXACT_CAUSE_ID]), id_in(exact[EXACT_TRANSIT]) });
	}
	if (!trace_type_nests(event->type) || exact[EXACT_DEPTH].number == 0)
		return;
	event->depth = (int32_t)exact[EXACT_DEPTH].value;
	if (id == 0) {
		event->stated_parent_id = (int64_t)exact[EXACT_PARENT_ID].value;
		return;
	}
	event->flags |=
	    TRACE_FLAG_STATED | ((event->flags & TRACE_FLAG_LINKED) != 0 ? TRACE_FLAG_FILTERED : 0);
	event->ancestry = trace_ancestry_new(
	    arena, parent_id != 0 ? trace_ancestry_new(arena, NULL, parent_id) : NULL, id);
}

static void
set_numbers(struct trace_event *event, const struct trace_proto_field *exact)
{
	event->phase = (char)exact[EXACT_PHASE].value;
	event->flags = (uint16_t)exact[EXACT_FLAGS].value;
	event->dur = number_or_none(exact[EXACT_DUR]);
	event->self = number_or_none(exact[EXACT_SELF]);
	event->tts = number_or_none(exact[EXACT_TTS]);
	event->tdur = number_or_none(exact[EXACT_TDUR]);
	if (event->type == TRACE_TYPE_SLICE)
		event->flags |= TRACE_FLAG_STATED;
	if (event->id != NULL && !trace_is_json_number(trace_text_str(event->id)))
		event->flags |= TRACE_FLAG_ID_QUOTED;
}

bool
trace_perfetto_exact(struct reader *reader, const struct packet *packet,
    const struct track_event *parsed, struct trace_event *event)
{
	struct trace_builder *builder = &reader->builder;
	struct trace_proto_field exact[EXACT_FIELDS];

	LOAD(reader, packet->exact, exact);
	if (exact[EXACT_SHIFT].number != 0)
		reader->shift = (int64_t)exact[EXACT_SHIFT].value;
	if (exact[EXACT_TYPE].number == 0 || reader->fault != NULL)
		return false;
	*event = *trace_blank_event();
	event->track = track_of(reader, packet->sequence, exact, parsed);
	if (event->track == NULL || !is_sound(exact, packet->ts)) {
		reader->fault = "invalid event";
		return false;
	}
	event->type = (uint8_t)exact[EXACT_TYPE].value;
	if (packet->ts != TRACE_NONE)
		event->ts = trace_subtract_clamped(packet->ts, reader->shift);
	event->label = label_of(reader, packet->sequence, exact, parsed);
	event->id = trace_builder_text(builder, exact[EXACT_ID].bytes);
	event->extra = trace_builder_value(builder, exact[EXACT_EXTRA].bytes);
	event->args = exact[EXACT_ARGS].number == 0 && parsed != NULL
	    ? take_object(reader, &reader->args)
	    : trace_builder_value(builder, exact[EXACT_ARGS].bytes);
	set_numbers(event, exact);
	set_relatives(trace_builder_batch(builder)->arena, event, exact);
	if (event->dur != TRACE_NONE && event->ts != TRACE_NONE)
		trace_event_end_at(event, trace_event_end(event)); /* within 64 bits */
	return true;
}

void
trace_perfetto_add_exact(
    struct reader *reader, const struct packet *packet, const struct track_event *parsed)
{
	struct trace_event event;

	if (!trace_perfetto_exact(reader, packet, parsed, &event))
		return;
	trace_bounds_restore(&event);
	trace_batch_add(trace_builder_batch(&reader->builder), &event);
}
