/* Makes samples of what profiles.c has gathered. */
#include "import/chrome/members.h"
#include "import/chrome/profiles.h"
#include "import/chrome/v8.h"

/* For an item of "samples" and for a "P" event alike. */
static struct trace_event *
add_framed_sample(struct chrome_expansion *expansion, struct chrome_frame_table *frames,
    struct trace_str members, struct trace_str event, int64_t ts)
{
	struct trace_event *sample = trace_chrome_add_sample(expansion, frames,
	    trace_value_text(chrome_member(members, "sf")), event.len > 0 ? event : TRACE_NO_STR,
	    ts);
	int64_t weight = chrome_number_or(chrome_member(members, "weight"), 0, -1);

	if (sample != NULL && weight >= 0)
		sample->self = weight;
	return sample;
}

static void
expand_event(struct chrome_expansion *expansion, struct chrome_frame_table *frames,
    struct v8_profiles *chunked, const struct trace_event *event)
{
	struct trace_str name = trace_text_str(event->label->name),
			 extra = trace_text_str(event->extra);

	if (trace_str_is(name, CHROME_WHOLE_PROFILE)) {
		trace_v8_expand_profile(expansion,
		    chrome_member(trace_text_str(event->args), "data.cpuProfile"), event->track);
	} else if (chrome_member(extra, "sf").bytes == NULL) {
		trace_v8_take_event(chunked, event);
	} else {
		struct trace_event *sample =
		    add_framed_sample(expansion, frames, extra, name, event->ts);

		if (sample != NULL)
			sample->track = trace_chrome_same_thread(expansion, event->track);
	}
}

static struct trace_str
task_id(struct trace_str value, uint8_t quoted_trait, uint8_t *traits)
{
	bool is_string = trace_value_tag(value) == TRACE_VALUE_STRING;
	struct trace_str text = trace_value_text(value);

	*traits |= is_string ? quoted_trait : 0;
	return text.bytes != NULL ? trace_chrome_task_id(text, is_string) : TRACE_STR("-1");
}

static void
expand_listed_sample(
    struct chrome_expansion *expansion, struct chrome_frame_table *frames, struct trace_str item)
{
	struct trace_event *sample = add_framed_sample(expansion, frames, item,
	    trace_value_text(chrome_member(item, "name")),
	    chrome_number_or(chrome_member(item, "ts"), CHROME_MICROSECONDS, 0));
	int64_t cpu = chrome_number_or(chrome_member(item, "cpu"), 0, -1);
	struct trace_track_spec track = { .cpu = cpu >= 0 && cpu <= INT32_MAX ? (int32_t)cpu : -1 };

	track.pid = task_id(chrome_member(item, "pid"), TRACE_TRACK_PID_QUOTED, &track.traits);
	track.tid = task_id(chrome_member(item, "tid"), TRACE_TRACK_TID_QUOTED, &track.traits);
	if (sample != NULL)
		sample->track = trace_builder_track(&expansion->builder, &track);
}

/* Whether there were any. A "samples" of some other meaning only passes through. */
static bool
expand_members(struct chrome_expansion *expansion, struct chrome_frame_table *frames,
    struct trace_str document)
{
	struct trace_cursor items = trace_value_enter(chrome_member(document, "samples"));
	struct trace_str item;

	if (trace_v8_is_profile(document)) {
		trace_v8_expand_profile(expansion, document, NULL);
		return true;
	}
	if (!trace_value_next_item(&items, &item) || chrome_member(item, "sf").bytes == NULL)
		return false;
	do
		expand_listed_sample(expansion, frames, item);
	while (trace_value_next_item(&items, &item));
	return true;
}

static void
mark_document(struct trace_builder *builder)
{
	struct trace_event *mark = trace_builder_event(builder, TRACE_TYPE_META, TRACE_NONE);

	mark->phase = TRACE_META_MEMBER;
	mark->label = trace_builder_label(
	    builder, &(struct trace_label_spec){ .name = TRACE_STR(CHROME_EXPANDED_KEY) });
	mark->args =
	    trace_builder_value(builder, (struct trace_str){ &(char){ TRACE_VALUE_TRUE }, 1 });
}

int
trace_chrome_expand(struct chrome_profiles *profiles, struct trace_import *import, uint64_t offset)
{
	struct chrome_expansion expansion = { .import = import, .offset = offset };
	struct chrome_frame_table stack_frames = { 0 };
	struct v8_profiles chunked = { 0 };

	if (profiles->members.len > 0)
		trace_value_put_tag(&profiles->members, TRACE_VALUE_CLOSE);

	struct trace_str document = trace_buf_str(&profiles->members);

	if (profiles->events.count > 0 || chrome_member(document, "samples").len > 0)
		trace_chrome_add_stack_frames(
		    &stack_frames, chrome_member(document, "stackFrames"));
	while (profiles->events.count > 0)
		expand_event(
		    &expansion, &stack_frames, &chunked, trace_heap_pop(&profiles->events));
	trace_v8_expand_chunks(&expansion, &chunked);
	if (chrome_member(document, CHROME_EXPANDED_KEY).len == 0 &&
	    expand_members(&expansion, &stack_frames, document))
		mark_document(&expansion.builder);
	trace_chrome_push_samples(&expansion);
	trace_chrome_frame_table_free(&stack_frames);
	trace_builder_free(&expansion.builder);
	trace_chrome_profiles_free(profiles);
	return expansion.status;
}
