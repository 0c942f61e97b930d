/* Makes samples of what profiles.c has gathered. */
#include "import/chrome/frame_table.h"
#include "import/chrome/profiles.h"
#include "import/common/stack_faults.h"
#include "model/value.h"

#define V8_EVENT TRACE_STR("v8")

enum { MICROSECONDS = 3 };

struct v8_profile {
	struct chrome_frame_table nodes;
	const struct trace_track *track; /* of the thread that is profiled; NULL for none */
	int64_t ts, latest_ts;           /* of its last sample, and of any: they may step back */
};

struct expansion {
	struct trace_import *import;
	uint64_t offset;
	struct trace_builder builder;
	struct chrome_frame_table stack_frames;
	struct trace_map v8_profiles; /* by process and id */
	int status;
};

static struct trace_str
member(struct trace_str object, const char *path)
{
	return trace_value_find(object, trace_str_of(path));
}

static struct trace_str
first_item(struct trace_str array)
{
	struct trace_cursor items = trace_value_enter(array);
	struct trace_str item;

	return trace_value_next_item(&items, &item) ? item : TRACE_NO_STR;
}

static int64_t
number_or(struct trace_str value, int scale, int64_t otherwise)
{
	int64_t number;

	return trace_parse_decimal(trace_value_text(value), scale, &number) ? number : otherwise;
}

static void
push_batch(struct expansion *expansion)
{
	if (expansion->status == 0 && expansion->builder.batch != NULL)
		expansion->status =
		    trace_import_push(expansion->import, trace_builder_take(&expansion->builder));
}

/* NULL after a failure. The caller sets its track. */
static struct trace_event *
add_sample(struct expansion *expansion, struct chrome_frame_table *table, struct trace_str id,
    struct trace_str event, int64_t ts)
{
	if (trace_builder_batch(&expansion->builder)->count >= TRACE_BATCH_EVENTS)
		push_batch(expansion);
	if (expansion->status < 0)
		return NULL;

	const struct trace_stack *stack = trace_chrome_find_stack(table, id, event);

	if (stack == NULL) {
		expansion->status = trace_fail_too_deep(expansion->import, expansion->offset);
		return NULL;
	}
	trace_diagnostics_count(
	    expansion->import->diag, TRACE_COUNT_MISSING_NAMES, table->undefined);
	table->undefined = 0;

	struct trace_event *sample =
	    trace_builder_sample(&expansion->builder, &table->frames, stack, event);

	sample->ts = ts;
	return sample;
}

static const struct trace_track *
same_thread(struct expansion *expansion, const struct trace_track *track)
{
	if (track == NULL)
		return trace_builder_thread(&expansion->builder, TRACE_NO_TASK, TRACE_NO_TASK, -1);
	return trace_builder_track(&expansion->builder,
	    &(struct trace_track_spec){ .pid = trace_text_str(track->pid),
		.tid = trace_text_str(track->tid),
		.cpu = -1,
		.traits = track->traits });
}

/* A sample's period is the time since the one before, as it is for perf's clocks. */
static void
add_v8_samples(struct expansion *expansion, struct v8_profile *profile, struct trace_str ids,
    struct trace_str time_deltas)
{
	struct trace_cursor deltas = trace_value_enter(time_deltas);
	struct trace_str id, delta;

	for (struct trace_cursor rest = trace_value_enter(ids);
	     trace_value_next_item(&rest, &id);) {
		int64_t period = TRACE_NONE;

		if (trace_value_next_item(&deltas, &delta)) {
			profile->ts =
			    trace_add_clamped(profile->ts, number_or(delta, MICROSECONDS, 0));
			period =
			    TRACE_MAX(trace_subtract_clamped(profile->ts, profile->latest_ts), 0);
			profile->latest_ts = TRACE_MAX(profile->latest_ts, profile->ts);
		}

		struct trace_event *sample =
		    add_sample(expansion, &profile->nodes, id, V8_EVENT, profile->ts);

		if (sample != NULL) {
			sample->self = period;
			sample->track = same_thread(expansion, profile->track);
		}
	}
}

/* A profile that was told not to keep its samples still counts them. */
static void
add_v8_hits(struct expansion *expansion, struct v8_profile *profile, struct trace_str nodes)
{
	struct trace_str node;

	for (struct trace_cursor rest = trace_value_enter(nodes);
	     trace_value_next_item(&rest, &node);) {
		int64_t hits = number_or(member(node, "hitCount"), 0, 0);
		struct trace_event *sample = hits > 0
		    ? add_sample(
			  expansion, &profile->nodes, member(node, "id"), V8_EVENT, profile->ts)
		    : NULL;

		if (sample != NULL) {
			sample->count = hits;
			sample->track = same_thread(expansion, NULL);
		}
	}
}

static void
expand_cpuprofile(struct expansion *expansion, const struct trace_buf *parts)
{
	int64_t start = number_or(trace_buf_str(&parts[CHROME_START_TIME]), MICROSECONDS, 0);
	struct v8_profile profile = { .ts = start, .latest_ts = start };
	struct trace_str nodes = trace_buf_str(&parts[CHROME_NODES]);
	struct trace_str ids = trace_buf_str(&parts[CHROME_SAMPLES]);

	trace_chrome_add_v8_nodes(&profile.nodes, nodes);
	if (first_item(ids).bytes != NULL)
		add_v8_samples(expansion, &profile, ids, trace_buf_str(&parts[CHROME_TIME_DELTAS]));
	else
		add_v8_hits(expansion, &profile, nodes);
	trace_chrome_frame_table_free(&profile.nodes);
}

/* "Profile" tells the thread and the start. Its chunks may be written by another thread. */
static void
expand_v8_event(struct expansion *expansion, const struct trace_event *event)
{
	struct trace_str data = member(trace_text_str(event->args), "data");
	struct trace_map_slot *slot = trace_map_put(&expansion->v8_profiles,
	    trace_hash_mix(event->track->process_key, trace_text_hash(event->id)));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct v8_profile);

	struct v8_profile *profile = slot->pointer;

	if (profile->track == NULL || trace_str_is(trace_text_str(event->label->name), "Profile")) {
		trace_chrome_frame_table_free(&profile->nodes);
		profile->track = event->track;
		profile->ts = profile->latest_ts =
		    number_or(member(data, "startTime"), MICROSECONDS, event->ts);
	}
	trace_chrome_add_v8_nodes(&profile->nodes, member(data, "cpuProfile.nodes"));
	add_v8_samples(
	    expansion, profile, member(data, "cpuProfile.samples"), member(data, "timeDeltas"));
}

/* For an item of "samples" and for a "P" event alike. */
static struct trace_event *
add_framed_sample(
    struct expansion *expansion, struct trace_str members, struct trace_str event, int64_t ts)
{
	struct trace_event *sample = add_sample(expansion, &expansion->stack_frames,
	    member(members, "sf"), event.len > 0 ? event : TRACE_NO_STR, ts);
	int64_t weight = number_or(member(members, "weight"), 0, -1);

	if (sample != NULL && weight >= 0)
		sample->self = weight;
	return sample;
}

static void
expand_event(struct expansion *expansion, const struct trace_event *event)
{
	struct trace_str extra = trace_text_str(event->extra);

	if (member(extra, "sf").bytes == NULL) {
		expand_v8_event(expansion, event);
		return;
	}

	struct trace_event *sample =
	    add_framed_sample(expansion, extra, trace_text_str(event->label->name), event->ts);

	if (sample != NULL)
		sample->track = same_thread(expansion, event->track);
}

static struct trace_str
task_id(struct trace_str value, uint8_t quoted_trait, uint8_t *traits)
{
	if (trace_value_tag(value) == TRACE_VALUE_STRING)
		*traits |= quoted_trait;
	return trace_value_text(value).bytes != NULL ? trace_value_text(value) : TRACE_STR("-1");
}

static void
expand_listed_sample(struct expansion *expansion, struct trace_str item)
{
	struct trace_event *sample = add_framed_sample(expansion, item,
	    trace_value_text(member(item, "name")), number_or(member(item, "ts"), MICROSECONDS, 0));
	int64_t cpu = number_or(member(item, "cpu"), 0, -1);
	struct trace_track_spec track = { .cpu = cpu >= 0 && cpu <= INT32_MAX ? (int32_t)cpu : -1 };

	track.pid = task_id(member(item, "pid"), TRACE_TRACK_PID_QUOTED, &track.traits);
	track.tid = task_id(member(item, "tid"), TRACE_TRACK_TID_QUOTED, &track.traits);
	if (sample != NULL)
		sample->track = trace_builder_track(&expansion->builder, &track);
}

/* Whether there were any. A "samples" of some other meaning only passes through. */
static bool
expand_members(struct expansion *expansion, const struct chrome_profiles *profiles)
{
	struct trace_str items = trace_buf_str(&profiles->parts[CHROME_SAMPLES]), item;

	if (trace_chrome_is_cpuprofile(profiles)) {
		expand_cpuprofile(expansion, profiles->parts);
		return true;
	}
	if (member(first_item(items), "sf").bytes == NULL)
		return false;
	for (struct trace_cursor rest = trace_value_enter(items);
	     trace_value_next_item(&rest, &item);)
		expand_listed_sample(expansion, item);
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
	struct expansion expansion = { .import = import, .offset = offset };
	const struct trace_buf *parts = profiles->parts;

	if (profiles->events.count > 0 || parts[CHROME_SAMPLES].len > 0)
		trace_chrome_add_stack_frames(
		    &expansion.stack_frames, trace_buf_str(&parts[CHROME_STACK_FRAMES]));
	while (profiles->events.count > 0)
		expand_event(&expansion, trace_heap_pop(&profiles->events));
	if (parts[CHROME_EXPANDED].len == 0 && expand_members(&expansion, profiles))
		mark_document(&expansion.builder);
	push_batch(&expansion);

	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&expansion.v8_profiles, slot)) != NULL;) {
		trace_chrome_frame_table_free(&((struct v8_profile *)slot->pointer)->nodes);
		free(slot->pointer);
	}
	trace_map_free(&expansion.v8_profiles);
	trace_chrome_frame_table_free(&expansion.stack_frames);
	trace_builder_free(&expansion.builder);
	trace_chrome_profiles_free(profiles);
	return expansion.status;
}
