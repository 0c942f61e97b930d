/* Track events that carry a phase of Chrome's JSON. They become what that JSON would. */
#include "import/common/bind_id.h"
#include "import/common/phases.h"
#include "import/perfetto/args.h"

enum { FLOW_IN = 1, FLOW_OUT = 2 };

static void
put_true(struct trace_buf *object, const char *key)
{
	trace_value_put_string(object, trace_str_of(key));
	put_bool(object, true);
}

/* The members that the model has no place for. */
static const struct trace_text *
extra_of(struct reader *reader, const struct trace_proto_field *legacy)
{
	static const char *const scopes[] = { NULL, "g", "p", "t" };
	struct trace_buf *extra = &reader->extra;
	uint64_t scope = legacy[LEGACY_INSTANT_SCOPE].value;

	if (scope > 0 && scope < TRACE_COUNT_OF(scopes))
		put_text_member(extra, "s", trace_str_of(scopes[scope]));
	if (legacy[LEGACY_BIND_TO_ENCLOSING].value != 0)
		put_text_member(extra, "bp", TRACE_STR("e"));
	if (legacy[LEGACY_BIND_ID].number != 0)
		put_text_member(
		    extra, "bind_id", trace_perfetto_hex(reader, legacy[LEGACY_BIND_ID].value));
	if ((legacy[LEGACY_FLOW_DIRECTION].value & FLOW_IN) != 0)
		put_true(extra, "flow_in");
	if ((legacy[LEGACY_FLOW_DIRECTION].value & FLOW_OUT) != 0)
		put_true(extra, "flow_out");
	return take_object(reader, extra);
}

static void
set_id(struct reader *reader, struct trace_event *event, const struct trace_proto_field *legacy)
{
	static const struct {
		enum legacy_field field;
		uint16_t flags;
	} kinds[] = { { LEGACY_UNSCOPED_ID, 0 }, { LEGACY_LOCAL_ID, TRACE_FLAG_ID_LOCAL },
		{ LEGACY_GLOBAL_ID, TRACE_FLAG_ID_GLOBAL } };

	for (size_t i = 0; i < TRACE_COUNT_OF(kinds); i++) {
		if (legacy[kinds[i].field].number == 0)
			continue;
		event->id = trace_builder_text(
		    &reader->builder, trace_perfetto_hex(reader, legacy[kinds[i].field].value));
		event->flags |= TRACE_FLAG_ID_QUOTED | kinds[i].flags;
		return;
	}
}

/* An event may name another process or thread than the one that wrote it. */
static struct track *
overridden(struct reader *reader, struct track *track, const struct trace_proto_field *legacy)
{
	const struct trace_proto_field *pid = &legacy[LEGACY_PID], *tid = &legacy[LEGACY_TID];

	if (pid->number == 0 && tid->number == 0)
		return track;

	int64_t process = pid->number != 0 ? (int32_t)pid->value : track->pid;

	return trace_perfetto_thread(
	    reader, process, (int32_t)tid->value > 0 ? (int32_t)tid->value : process);
}

bool
trace_perfetto_legacy(struct reader *reader, const struct sequence *sequence, struct track *track,
    struct track_event *parsed)
{
	struct trace_proto_field legacy[LEGACY_FIELDS];

	LOAD(reader, parsed->legacy, legacy);
	if (parsed->label->name.bytes == NULL)
		parsed->label->name = trace_perfetto_interned(
		    reader, sequence, INTERNED_NAME, legacy[LEGACY_NAME_IID].value);
	if (legacy[LEGACY_PHASE].value <= ' ' || legacy[LEGACY_PHASE].value > '~')
		return false;

	char phase = (char)legacy[LEGACY_PHASE].value;
	struct trace_event *event =
	    trace_builder_event(&reader->builder, TRACE_TYPE_INSTANT, parsed->ts);

	parsed->label->scope = legacy[LEGACY_ID_SCOPE].bytes;
	trace_event_set_phase(event, phase);
	reader->has_profiles |= phase == 'P';
	event->tts = parsed->tts;
	if (phase != 'E')
		event->label = trace_builder_label(&reader->builder, parsed->label);
	event->args = take_object(reader, &reader->args);
	event->extra = extra_of(reader, legacy);
	set_id(reader, event, legacy);
	if (phase == 'X') {
		event->dur =
		    multiply_clamped(TRACE_MAX((int64_t)legacy[LEGACY_DURATION_US].value, 0), 1000);
		trace_event_end_at(event, trace_event_end(event)); /* within 64 bits */
	}
	if (phase == 'X' && legacy[LEGACY_THREAD_DURATION_US].number != 0)
		event->tdur =
		    multiply_clamped((int64_t)legacy[LEGACY_THREAD_DURATION_US].value, 1000);
	trace_perfetto_put_on_track(reader, overridden(reader, track, legacy), event);
	if (legacy[LEGACY_BIND_ID].number != 0 && trace_type_nests(event->type)) {
		struct trace_event carrier = *event;

		trace_add_implied_flow_point(&reader->builder, &carrier);
	}
	return true;
}
