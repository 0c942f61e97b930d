#include "import/chrome/profiles.h"

#include "base/limits.h"
#include "model/value.h"

enum { MAX_FRAMES_BYTES = 48 << 20 };

void
trace_chrome_gather_member(
    struct chrome_profiles *profiles, struct trace_str key, struct trace_str value)
{
	static const char *const keys[] = { "stackFrames", "samples", "nodes", "head", "timeDeltas",
		"timestamps", "startTime", "endTime", CHROME_EXPANDED_KEY };

	for (size_t i = 0; i < TRACE_COUNT_OF(keys); i++) {
		if (!trace_str_is(key, keys[i]))
			continue;
		if (profiles->members.len == 0)
			trace_value_put_tag(&profiles->members, TRACE_VALUE_OBJECT);
		trace_value_put_string(&profiles->members, key);
		trace_buf_put_str(&profiles->members, value);
	}
}

static bool
take_amount(struct trace_str value, int64_t *amount)
{
	int64_t number;

	if (!trace_parse_integer(trace_value_text(value), &number) || number < 0)
		return false;
	*amount = number;
	return true;
}

/* A sample is named for its leaf. Any other name that the event states goes into its extra. */
static void
name_for_leaf(struct trace_builder *builder, struct trace_event *sample, struct trace_buf *extra)
{
	const struct trace_label *stated = sample->label;
	const struct trace_text *leaf = sample->stack != NULL ? sample->stack->label->name : NULL;

	if (trace_text_hash(stated->name) == trace_text_hash(leaf))
		return;
	if (trace_text_str(stated->name).len > 0) {
		trace_value_put_string(extra, TRACE_STR("statedName"));
		trace_value_put_string(extra, trace_text_str(stated->name));
	}
	sample->label = trace_builder_label(builder,
	    &(struct trace_label_spec){ .name = trace_text_str(leaf),
		.cat = trace_text_str(stated->cat),
		.file = trace_text_str(stated->file),
		.line = stated->line,
		.scope = trace_text_str(stated->scope) });
}

/* Moves the members that a sample has a place for out of its extra. */
static void
take_sample_members(
    struct chrome_profiles *profiles, struct trace_builder *builder, struct trace_event *sample)
{
	struct trace_cursor members = trace_value_enter(trace_text_str(sample->extra));
	struct trace_buf *rest = &profiles->scratch;
	struct trace_track track = *sample->track;
	struct trace_str key, value;
	int64_t cpu;

	rest->len = 0;
	trace_value_put_tag(rest, TRACE_VALUE_OBJECT);
	while (trace_value_next_member(&members, &key, &value)) {
		if (trace_str_is(key, "stack") ||
		    (trace_str_is(key, "period") && take_amount(value, &sample->self)) ||
		    (trace_str_is(key, "count") && take_amount(value, &sample->count)))
			continue;
		if (trace_str_is(key, "cpu") && take_amount(value, &cpu) && cpu <= INT32_MAX) {
			track.cpu = (int32_t)cpu;
		} else if (trace_str_is(key, "thread") &&
		    trace_value_tag(value) == TRACE_VALUE_STRING) {
			track.thread_name = trace_builder_text(builder, trace_value_text(value));
		} else {
			trace_value_put_string(rest, key);
			trace_buf_put_str(rest, value);
		}
	}
	name_for_leaf(builder, sample, rest);
	trace_value_put_tag(rest, TRACE_VALUE_CLOSE);
	sample->extra = rest->len > 2 ? trace_builder_value(builder, trace_buf_str(rest)) : NULL;
	sample->track = trace_track_new(builder->batch->arena, &track);
}

/* Turns an event whose "stack" is an array of names, the root first, into a sample. */
static bool
make_sample(struct chrome_profiles *profiles, struct trace_builder *builder,
    struct trace_event *event, struct trace_str names)
{
	struct trace_str sampled = trace_text_str(event->label->cat), name;
	const struct trace_stack *stack = NULL;

	trace_frames_trim(&profiles->frames, MAX_FRAMES_BYTES);
	for (struct trace_cursor rest = trace_value_enter(names);
	     trace_value_next_item(&rest, &name);) {
		if (stack != NULL && stack->depth + 1 == TRACE_MAX_DEPTH)
			return false;
		name = trace_value_text(name);
		stack = trace_frames_call(&profiles->frames, stack,
		    name.bytes != NULL ? name : TRACE_STR("[unknown]"), sampled);
	}
	trace_arena_keep(builder->batch->arena, profiles->frames.builder.batch->arena);
	event->type = TRACE_TYPE_SAMPLE;
	event->stack = stack;
	event->self = TRACE_NONE;
	event->depth = -1;
	take_sample_members(profiles, builder, event);
	return true;
}

static void
hold_and_mark(
    struct chrome_profiles *profiles, struct trace_builder *builder, struct trace_event *event)
{
	struct trace_buf *extra = &profiles->scratch;

	if (profiles->arena == NULL)
		profiles->arena = trace_arena_new(0);

	struct trace_event *copy = trace_arena_alloc(profiles->arena, sizeof(*copy));

	*copy = *event;
	trace_event_move(profiles->arena, copy);
	trace_heap_push(
	    &profiles->events, (struct trace_heap_item){ event->ts, profiles->events.count, copy });

	extra->len = 0;
	if (event->extra != NULL)
		trace_buf_put(extra, event->extra->bytes, event->extra->len - 1);
	else
		trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
	trace_value_put_string(extra, TRACE_STR(CHROME_EXPANDED_KEY));
	trace_value_put_tag(extra, TRACE_VALUE_TRUE);
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	event->extra = trace_builder_value(builder, trace_buf_str(extra));
}

static bool
can_be_expanded(const struct trace_event *event)
{
	struct trace_str name = trace_text_str(event->label->name);
	struct trace_str extra = trace_text_str(event->extra);

	return trace_value_member(extra, TRACE_STR(CHROME_EXPANDED_KEY)).bytes == NULL &&
	    (trace_str_is(name, CHROME_WHOLE_PROFILE) || trace_str_is(name, "Profile") ||
		trace_str_is(name, "ProfileChunk") ||
		trace_value_member(extra, TRACE_STR("sf")).bytes != NULL);
}

static bool
holds_whole_profile(const struct trace_event *event)
{
	return trace_type_nests(event->type) && event->args != NULL &&
	    trace_str_is(trace_text_str(event->label->name), CHROME_WHOLE_PROFILE) &&
	    trace_value_find(trace_text_str(event->args), TRACE_STR("data.cpuProfile")).len > 0;
}

bool
trace_chrome_gather_events(struct chrome_profiles *profiles, struct trace_builder *builder)
{
	struct trace_batch *batch = trace_builder_batch(builder);

	for (struct trace_event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		if (event->phase != 'P' || event->type != TRACE_TYPE_INSTANT) {
			if (holds_whole_profile(event) && can_be_expanded(event))
				hold_and_mark(profiles, builder, event);
			continue;
		}

		struct trace_str names =
		    trace_value_member(trace_text_str(event->extra), TRACE_STR("stack"));

		if (trace_value_tag(names) == TRACE_VALUE_ARRAY) {
			if (!make_sample(profiles, builder, event, names))
				return false;
		} else if (can_be_expanded(event)) {
			hold_and_mark(profiles, builder, event);
		}
	}
	return true;
}

void
trace_chrome_profiles_free(struct chrome_profiles *profiles)
{
	trace_buf_free(&profiles->members);
	free(profiles->events.items);
	trace_arena_release(profiles->arena);
	trace_frames_free(&profiles->frames);
	trace_buf_free(&profiles->scratch);
	*profiles = (struct chrome_profiles){ 0 };
}
