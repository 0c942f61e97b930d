#include "import/chrome/profiles.h"

#include "base/limits.h"
#include "stream/value.h"

enum { MAX_FRAMES_BYTES = 48 << 20 };

void
trace_chrome_gather_member(
    struct chrome_profiles *profiles, struct trace_span key, struct trace_span value)
{
	static const char *const keys[CHROME_PROFILE_PARTS] = { "stackFrames", "samples", "nodes",
		"timeDeltas", "startTime", CHROME_EXPANDED_KEY };

	for (size_t part = 0; part < CHROME_PROFILE_PARTS; part++) {
		if (trace_span_is(key, keys[part])) {
			profiles->parts[part].len = 0;
			trace_buf_put_span(&profiles->parts[part], value);
		}
	}
}

bool
trace_chrome_is_cpuprofile(const struct chrome_profiles *profiles)
{
	struct trace_span node;
	struct trace_cursor nodes =
	    trace_value_enter(trace_buf_span(&profiles->parts[CHROME_NODES]));

	return trace_value_next_item(&nodes, &node) &&
	    trace_value_member(node, TRACE_SPAN("callFrame")).bytes != NULL;
}

static bool
take_amount(struct trace_span value, int64_t *amount)
{
	int64_t number;

	if (!trace_parse_integer(trace_value_text(value), &number) || number < 0)
		return false;
	*amount = number;
	return true;
}

/* Moves the members that a sample has a place for out of its extra. */
static void
take_sample_members(
    struct chrome_profiles *profiles, struct trace_builder *builder, struct trace_event *sample)
{
	struct trace_cursor members = trace_value_enter(trace_text_span(sample->extra));
	struct trace_buf *rest = &profiles->scratch;
	struct trace_track track = *sample->track;
	struct trace_span key, value;
	int64_t cpu;

	rest->len = 0;
	trace_value_put_tag(rest, TRACE_VALUE_OBJECT);
	while (trace_value_next_member(&members, &key, &value)) {
		if (trace_span_is(key, "stack") ||
		    (trace_span_is(key, "period") && take_amount(value, &sample->self)) ||
		    (trace_span_is(key, "count") && take_amount(value, &sample->count)))
			continue;
		if (trace_span_is(key, "cpu") && take_amount(value, &cpu) && cpu <= INT32_MAX) {
			track.cpu = (int32_t)cpu;
		} else if (trace_span_is(key, "thread") &&
		    trace_value_tag(value) == TRACE_VALUE_STRING) {
			track.thread_name = trace_builder_text(builder, trace_value_text(value));
		} else {
			trace_value_put_string(rest, key);
			trace_buf_put_span(rest, value);
		}
	}
	trace_value_put_tag(rest, TRACE_VALUE_CLOSE);
	sample->extra = rest->len > 2 ? trace_builder_value(builder, trace_buf_span(rest)) : NULL;
	sample->track = trace_track_new(builder->batch->store, &track);
}

/* Turns an event whose "stack" is an array of names, the root first, into a sample. */
static bool
make_sample(struct chrome_profiles *profiles, struct trace_builder *builder,
    struct trace_event *event, struct trace_span names)
{
	struct trace_span sampled = trace_text_span(event->label->cat), name;
	const struct trace_stack *stack = NULL;

	trace_frames_trim(&profiles->frames, MAX_FRAMES_BYTES);
	for (struct trace_cursor rest = trace_value_enter(names);
	     trace_value_next_item(&rest, &name);) {
		if (stack != NULL && stack->depth + 1 == TRACE_MAX_DEPTH)
			return false;
		name = trace_value_text(name);
		stack = trace_frames_call(&profiles->frames, stack,
		    name.bytes != NULL ? name : TRACE_SPAN("[unknown]"), sampled);
	}
	trace_store_keep(builder->batch->store, profiles->frames.builder.batch->store);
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

	if (profiles->store == NULL)
		profiles->store = trace_store_new(0);

	struct trace_event *copy = trace_store_alloc(profiles->store, sizeof(*copy));

	*copy = *event;
	trace_event_move(profiles->store, copy);
	trace_heap_push(
	    &profiles->events, (struct trace_heap_item){ event->ts, profiles->events.count, copy });

	extra->len = 0;
	if (event->extra != NULL)
		trace_buf_put(extra, event->extra->bytes, event->extra->len - 1);
	else
		trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
	trace_value_put_string(extra, TRACE_SPAN(CHROME_EXPANDED_KEY));
	trace_value_put_tag(extra, TRACE_VALUE_TRUE);
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	event->extra = trace_builder_value(builder, trace_buf_span(extra));
}

static bool
can_be_expanded(const struct trace_event *event)
{
	struct trace_span name = trace_text_span(event->label->name);
	struct trace_span extra = trace_text_span(event->extra);

	return trace_value_member(extra, TRACE_SPAN(CHROME_EXPANDED_KEY)).bytes == NULL &&
	    (trace_span_is(name, "Profile") || trace_span_is(name, "ProfileChunk") ||
		trace_value_member(extra, TRACE_SPAN("sf")).bytes != NULL);
}

bool
trace_chrome_gather_events(struct chrome_profiles *profiles, struct trace_builder *builder)
{
	struct trace_batch *batch = trace_builder_batch(builder);

	for (struct trace_event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		if (event->phase != 'P' || event->type != TRACE_TYPE_INSTANT)
			continue;

		struct trace_span names =
		    trace_value_member(trace_text_span(event->extra), TRACE_SPAN("stack"));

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
	for (size_t part = 0; part < CHROME_PROFILE_PARTS; part++)
		trace_buf_free(&profiles->parts[part]);
	free(profiles->events.items);
	trace_store_release(profiles->store);
	trace_frames_free(&profiles->frames);
	trace_buf_free(&profiles->scratch);
	*profiles = (struct chrome_profiles){ 0 };
}
