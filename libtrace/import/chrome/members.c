#include "import/chrome/members.h"

#include "base/limits.h"
#include "import/chrome/clang.h"
#include "import/chrome/profiles.h"
#include "import/common/bind_id.h"
#include "import/common/phases.h"
#include "import/common/scan.h"
#include "model/ancestry.h"
#include "model/kineto.h"
#include "model/sched_plain.h"
#include "stream/parts.h"

enum { MICROSECONDS = 3, SECONDS = 9 };

/* Taking a member marks it as having a place in the model; the rest pass through. */
static struct trace_str
take(struct chrome_members *members, enum chrome_key key)
{
	if (!chrome_has(members, key))
		return TRACE_NO_STR;
	members->present &= ~(1U << key);
	return key < CHROME_ARGS ? members->texts[key] : trace_buf_str(&members->bufs[key]);
}

/* TRACE_NONE, with the member left where it is, unless it is a number within the range. */
static int64_t
take_number(
    struct chrome_members *members, enum chrome_key key, int scale, int64_t min, int64_t max)
{
	int64_t number;

	if (!chrome_has(members, key) ||
	    !trace_parse_decimal(members->texts[key], scale, &number) || number < min ||
	    number > max)
		return TRACE_NONE;
	take(members, key);
	return number;
}

static int64_t
take_time(struct chrome_members *members, enum chrome_key key)
{
	return take_number(members, key, MICROSECONDS, -INT64_MAX, INT64_MAX);
}

static bool
is_quoted(const struct chrome_members *members, enum chrome_key key)
{
	return (members->quoted >> key & 1) != 0;
}

/* Ids are a few bytes long, too short for a call to memcmp() to pay. */
static bool
is_same_id(const struct trace_text *id, const struct trace_str *text)
{
	int differences = id->len != text->len;

	for (size_t i = 0; i < TRACE_MIN(id->len, text->len); i++)
		differences |= id->bytes[i] ^ text->bytes[i];
	return differences == 0;
}

struct trace_str
trace_chrome_task_id(struct trace_str text, bool is_string)
{
	size_t len = text.len;

	while (!is_string && len > 0 && text.bytes[len - 1] == '0')
		len--;
	if (len < text.len && len > 0 && text.bytes[len - 1] == '.')
		text.len = len - 1;
	return text;
}

static const struct trace_track *
take_track(struct chrome_members *members, struct trace_builder *builder, enum chrome_key tid_key)
{
	static const struct trace_str no_pid = { "0", 1 };
	enum chrome_key thread_key = chrome_has(members, tid_key) ? tid_key : CHROME_PID;
	const struct trace_str *pid = &no_pid, *tid = &no_pid;
	const struct trace_track *last = members->last_track;
	uint8_t traits = 0;

	if (chrome_has(members, CHROME_PID)) {
		pid = &members->texts[CHROME_PID];
		traits |= is_quoted(members, CHROME_PID) ? TRACE_TRACK_PID_QUOTED : 0;
	}
	if (chrome_has(members, thread_key)) {
		tid = &members->texts[thread_key];
		traits |= is_quoted(members, thread_key) ? TRACE_TRACK_TID_QUOTED : 0;
	}
	members->present &= ~(1U << CHROME_PID | 1U << tid_key);
	if (last == NULL || last->traits != traits || !is_same_id(last->tid, tid) ||
	    !is_same_id(last->pid, pid)) {
		members->last_track = trace_builder_track(builder,
		    &(struct trace_track_spec){
			.pid = trace_chrome_task_id(*pid, traits & TRACE_TRACK_PID_QUOTED),
			.tid = trace_chrome_task_id(*tid, traits & TRACE_TRACK_TID_QUOTED),
			.cpu = -1,
			.traits = traits });
	}
	return members->last_track;
}

static const struct trace_label *
take_label(struct chrome_members *members, struct trace_builder *builder, enum chrome_key name_key)
{
	int64_t line = take_number(members, CHROME_LINE, 0, 1, UINT32_MAX);

	return trace_builder_label(builder,
	    &(struct trace_label_spec){ .name = take(members, name_key),
		.cat = take(members, CHROME_CAT),
		.file = take(members, CHROME_FILE),
		.scope = take(members, CHROME_SCOPE),
		.line = line != TRACE_NONE ? (uint32_t)line : 0 });
}

static void
take_id(struct chrome_members *members, struct trace_builder *builder, struct trace_event *event)
{
	if (chrome_has(members, CHROME_ID)) {
		event->flags |= is_quoted(members, CHROME_ID) ? TRACE_FLAG_ID_QUOTED : 0;
		event->id = trace_builder_rare_text(builder, take(members, CHROME_ID));
		return;
	}

	struct trace_str id2 = trace_buf_str(&members->bufs[CHROME_ID2]), key, id;
	struct trace_cursor forms = trace_value_enter(id2);

	if (trace_value_tag(id2) != TRACE_VALUE_OBJECT ||
	    !trace_value_next_member(&forms, &key, &id) || trace_value_text(id).bytes == NULL ||
	    !(trace_str_is(key, "local") || trace_str_is(key, "global")))
		return;
	take(members, CHROME_ID2);
	event->flags |= key.bytes[0] == 'l' ? TRACE_FLAG_ID_LOCAL : TRACE_FLAG_ID_GLOBAL;
	event->flags |= trace_value_tag(id) == TRACE_VALUE_STRING ? TRACE_FLAG_ID_QUOTED : 0;
	event->id = trace_builder_rare_text(builder, trace_value_text(id));
}

static bool
add_flag(struct trace_str name, unsigned *flags)
{
	for (size_t bit = 0; bit < TRACE_COUNT_OF(trace_flag_names); bit++) {
		if (trace_flag_names[bit] != NULL && trace_str_is(name, trace_flag_names[bit])) {
			*flags |= 1U << bit;
			return true;
		}
	}
	return false;
}

/* Ours are a list of names, as an array or with commas. Another producer's "flags" pass through. */
static void
take_flags(struct chrome_members *members, struct trace_event *event)
{
	struct trace_str value = trace_buf_str(&members->bufs[CHROME_FLAGS]), name;
	struct trace_str list = trace_value_text(value);
	struct trace_cursor items = trace_value_enter(value);
	unsigned flags = TRACE_FLAG_STATED;
	bool are_ours = trace_value_tag(value) == TRACE_VALUE_ARRAY || list.len > 0;

	while (are_ours && trace_value_next_item(&items, &name))
		are_ours = add_flag(trace_value_text(name), &flags);
	while (are_ours && trace_str_split(&list, ',', &name))
		are_ours = add_flag(name, &flags);
	if (are_ours) {
		take(members, CHROME_FLAGS);
		event->flags |= (uint16_t)flags;
	}
}

/* 0 if there is none. */
static int64_t
take_slice_id(struct chrome_members *members, enum chrome_key key)
{
	int64_t id = take_number(members, key, 0, 0, INT64_MAX);

	return id != TRACE_NONE ? id : 0;
}

/* Ids are ours only beside our flags. They name the parent better than its stack id does. */
static void
take_nesting(struct chrome_members *members, struct trace_arena *arena, struct trace_event *event)
{
	int64_t depth = take_number(members, CHROME_DEPTH, 0, 0, TRACE_MAX_DEPTH);

	if (depth == TRACE_NONE)
		return;
	event->depth = (int32_t)depth;
	event->stated_parent_id = take_number(members, CHROME_PARENT_STACK_ID, 0, 0, INT64_MAX);
	if (event->stated_parent_id != TRACE_NONE)
		take(members, CHROME_STACK_ID);

	int64_t id =
	    (event->flags & TRACE_FLAG_STATED) != 0 ? take_slice_id(members, CHROME_SLICE_ID) : 0;

	if (id == 0)
		return;

	int64_t parent_id = take_slice_id(members, CHROME_PARENT_ID);

	event->ancestry = trace_ancestry_new(
	    arena, parent_id != 0 ? trace_ancestry_new(arena, NULL, parent_id) : NULL, id);
	event->flags |= chrome_has(members, CHROME_SELF_DUR) ? TRACE_FLAG_FILTERED : 0;
	event->self = take_time(members, CHROME_SELF_DUR);
	take(members, CHROME_SELF_DUR);
}

static void
take_link(struct chrome_members *members, struct trace_arena *arena, struct trace_event *point)
{
	if ((point->flags & TRACE_FLAG_STATED) == 0 || !chrome_has(members, CHROME_PARENT_ID))
		return;

	struct trace_link link = { take_slice_id(members, CHROME_PARENT_ID),
		take_slice_id(members, CHROME_CAUSE_ID), take_time(members, CHROME_TRANSIT) };

	link.transit_ns = link.transit_ns != TRACE_NONE ? link.transit_ns : 0;
	point->link = trace_link_new(arena, link);
}

/* Turns the meta event that our writer makes of a stand-in (see export/stand_ins.h) back into one.
 */
static void
take_stand_in(
    struct chrome_members *members, struct trace_builder *builder, struct trace_event *event)
{
	struct trace_label label = *event->label;
	int64_t dur = take_number(members, CHROME_DUR, MICROSECONDS, 0, INT64_MAX);

	if (dur == TRACE_NONE || event->ts == TRACE_NONE)
		return;
	label.name = trace_builder_text(builder,
	    trace_value_text(trace_value_member(take(members, CHROME_ARGS), TRACE_STR("name"))));
	event->label = trace_label_new(builder->batch->arena, &label);
	event->type = TRACE_TYPE_SLICE;
	event->flags = TRACE_FLAG_IMPLIED;
	event->dur = dur;
}

/* The members that were not taken, with those that were never known. */
static const struct trace_text *
take_rest(struct chrome_members *members, struct trace_builder *builder)
{
	struct trace_buf *extra = &members->bufs[CHROME_OTHER];

	while (members->present != 0) {
		enum chrome_key key = (enum chrome_key)__builtin_ctz(members->present);
		struct trace_str text = take(members, key);

		trace_value_put_valid(
		    extra, TRACE_VALUE_STRING, trace_str_of(trace_chrome_key_names[key]));
		if (key >= CHROME_ARGS)
			trace_buf_put_str(extra, text);
		else if (is_quoted(members, key))
			trace_value_put_string(extra, text);
		else
			trace_value_put_number(extra, text);
	}
	if (extra->len == 1)
		return NULL;
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(extra));
}

/* A begin of ours that states its slice's ids also states how long that lasts. */
static void
take_whole_slice(struct chrome_members *members, struct trace_event *begin)
{
	int64_t dur = take_number(members, CHROME_DUR, MICROSECONDS, 0, INT64_MAX);

	if (dur == TRACE_NONE)
		return;
	begin->type = TRACE_TYPE_SLICE;
	trace_event_end_at(begin, trace_add_clamped(begin->ts, dur));
	if (begin->tts != TRACE_NONE)
		begin->tdur = take_time(members, CHROME_TDUR);
}

/* The end of such a slice is only for viewers. It has our flags, though there are none to state. */
static bool
is_end_for_viewers(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_END &&
	    (event->flags & ((TRACE_FLAGS_SHOWN & ~TRACE_FLAG_ASYNC) | TRACE_FLAG_STATED)) ==
	    TRACE_FLAG_STATED;
}

/* Puts back a slice that our writer moved to a row (see export/json/rows.h). */
static void
restore_tid(struct trace_builder *builder, struct trace_event *slice)
{
	struct trace_str extra = trace_text_str(slice->extra);
	struct trace_str tid = trace_value_member(extra, TRACE_STR(TRACE_TRUE_TID_KEY));
	struct trace_track track = *slice->track;

	if (trace_value_text(tid).bytes == NULL)
		return;
	track.tid = trace_builder_text(builder, trace_value_text(tid));
	if (trace_value_tag(tid) == TRACE_VALUE_NUMBER)
		track.traits &= (uint8_t)~TRACE_TRACK_TID_QUOTED;
	slice->track = trace_track_new(builder->batch->arena, &track);
	slice->extra = trace_builder_value_without(builder, extra, TRACE_STR(TRACE_TRUE_TID_KEY));
	if ((slice->flags & TRACE_FLAG_ASYNC) != 0)
		slice->phase = 'b';
}

/* Our writer adds these for viewers, beside the flow points (see export/json/binder.h). */
static void
drop_own_bind_id(struct trace_builder *builder, struct trace_event *slice)
{
	static const char *const keys[] = { "bind_id", "flow_in", "flow_out" };
	struct trace_str id =
	    trace_value_member(trace_text_str(slice->extra), TRACE_STR("bind_id"));

	if (!trace_str_starts_with(trace_value_text(id), TRACE_STR(TRACE_OWN_BIND_ID)))
		return;
	for (size_t i = 0; i < TRACE_COUNT_OF(keys) && slice->extra != NULL; i++)
		slice->extra = trace_builder_value_without(
		    builder, trace_text_str(slice->extra), trace_str_of(keys[i]));
}

static void
add_event(struct chrome_members *members, struct trace_builder *builder, struct trace_event *event)
{
	if (chrome_has(members, CHROME_ARGS))
		event->args = trace_builder_value(builder, take(members, CHROME_ARGS));
	if (members->present != 0) {
		event->tts = take_time(members, CHROME_TTS);
		if (chrome_has(members, CHROME_ID) || chrome_has(members, CHROME_ID2))
			take_id(members, builder, event);
		if (chrome_has(members, CHROME_FLAGS))
			take_flags(members, event);
		if (event->type != TRACE_TYPE_END && trace_type_nests(event->type))
			take_nesting(members, builder->batch->arena, event);
		else if (event->type == TRACE_TYPE_FLOW)
			take_link(members, builder->batch->arena, event);
		if (event->type == TRACE_TYPE_BEGIN && event->ancestry != NULL)
			take_whole_slice(members, event);
		if (is_end_for_viewers(event))
			return;
	}
	event->extra = take_rest(members, builder);
	if (event->extra != NULL && trace_type_nests(event->type) &&
	    (event->track->traits & TRACE_TRACK_TID_QUOTED) != 0)
		restore_tid(builder, event);
	if (event->extra != NULL && event->ancestry != NULL)
		drop_own_bind_id(builder, event);
	if (event->type == TRACE_TYPE_SLICE &&
	    (trace_clang_is_total(event) || trace_kineto_is_summary(event)))
		event->flags |= TRACE_FLAG_SUMMARY;
	if (event->extra == NULL || !trace_sched_add_from_plain(event, builder))
		trace_batch_add(trace_builder_batch(builder), event);
	if (event->extra != NULL && trace_type_nests(event->type))
		trace_add_implied_flow_point(builder, event);
}

static const char *
take_duration(struct chrome_members *members, struct trace_event *event)
{
	int64_t end;

	/* Go leaves out a duration of zero. */
	event->dur = chrome_has(members, CHROME_DUR) ? take_time(members, CHROME_DUR) : 0;
	event->tdur = take_time(members, CHROME_TDUR);
	if (event->dur == TRACE_NONE || __builtin_add_overflow(event->ts, event->dur, &end))
		return "its \"dur\" is not a number of microseconds within range";
	return event->dur < 0 ? "its \"dur\" is negative" : NULL;
}

static const char *
build_chrome(
    struct chrome_members *members, struct trace_builder *builder, struct trace_event *event)
{
	struct trace_str phase = take(members, CHROME_PH);

	if (phase.len == 0 || phase.bytes[0] <= ' ' || phase.bytes[0] > '~')
		return "it has no \"ph\"";
	if (phase.len == 2 && phase.bytes[0] == TRACE_HIDDEN_PHASE &&
	    trace_is_one_of(phase.bytes[1], "stf"))
		phase = trace_str_after(phase, 1);

	bool is_listed = trace_event_set_phase(event, phase.bytes[0]);
	const char *fault;

	members->has_instants |= event->phase == 'i';
	members->has_profile_events |= event->phase == 'P' ||
	    (chrome_has(members, CHROME_NAME) &&
		trace_str_is(members->texts[CHROME_NAME], CHROME_WHOLE_PROFILE));
	members->has_meta_events |= event->phase == TRACE_META_CHROME;
	event->ts = take_time(members, CHROME_TS);
	if (event->ts == TRACE_NONE && event->type != TRACE_TYPE_META) {
		if (chrome_has(members, CHROME_TS))
			return "its \"ts\" is not a number of microseconds within range";
		if (is_listed)
			return "it has no \"ts\"";
		event->type = TRACE_TYPE_META;
	}
	if (event->type == TRACE_TYPE_SLICE && (fault = take_duration(members, event)) != NULL)
		return fault;
	event->track = take_track(members, builder, CHROME_TID);
	event->label = take_label(members, builder, CHROME_NAME);
	if (event->phase == TRACE_META_CHROME &&
	    trace_str_is(trace_text_str(event->label->name), TRACE_STAND_IN_NAME))
		take_stand_in(members, builder, event);
	add_event(members, builder, event);
	return NULL;
}

static const char *
build_grpc(struct chrome_members *members, struct trace_builder *builder, struct trace_event *event)
{
	struct trace_str type = take(members, CHROME_GRPC_TYPE);

	if (type.len != 1 || !trace_is_one_of(type.bytes[0], "{}.!"))
		return "its \"type\" is none of { } . and !";
	event->ts = take_number(members, CHROME_GRPC_T, SECONDS, -INT64_MAX, INT64_MAX);
	if (event->ts == TRACE_NONE)
		return "its \"t\" is not a number of seconds within range";
	event->type = type.bytes[0] == '{' ? TRACE_TYPE_BEGIN
	    : type.bytes[0] == '}'         ? TRACE_TYPE_END
					   : TRACE_TYPE_INSTANT;
	if (take_number(members, CHROME_GRPC_IMP, 0, 0, INT64_MAX) > 0 || type.bytes[0] == '!')
		event->flags = TRACE_FLAG_IMPORTANT;
	event->track = take_track(members, builder, CHROME_GRPC_THD);
	event->label = take_label(members, builder, CHROME_GRPC_TAG);
	add_event(members, builder, event);
	return NULL;
}

const char *
trace_chrome_build(struct chrome_members *members, struct trace_builder *builder)
{
	struct trace_event event = *trace_blank_event();

	/* Many producers end their list with {}, to be rid of the last comma. */
	if (members->present == 0 && members->bufs[CHROME_OTHER].len == 1)
		return NULL;
	if (!chrome_has(members, CHROME_PH) && chrome_has(members, CHROME_GRPC_THD))
		return build_grpc(members, builder, &event);
	return build_chrome(members, builder, &event);
}
