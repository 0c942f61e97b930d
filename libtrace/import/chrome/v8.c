#include "import/chrome/v8.h"

#include "base/radix.h"

#define V8_EVENT TRACE_STR("v8")

struct v8_sample {
	struct trace_str node; /* its id */
	int64_t ts;
};

struct v8_profile {
	struct chrome_frame_table nodes;
	const struct trace_track *track; /* of the thread that is profiled; NULL for none */
	TRACE_ARRAY(struct v8_sample) samples;
	int64_t start, end; /* the end is TRACE_NONE unless it is known */
	int64_t clock;      /* where the time deltas have got to */
	bool lacks_times;
};

static bool
has_items(struct trace_str array)
{
	struct trace_cursor items = trace_value_enter(array);

	return trace_value_next_item(&items, &array);
}

/* The times are deltas, or in the older form timestamps. */
static void
take_samples(
    struct v8_profile *profile, struct trace_str ids, struct trace_str times, bool are_deltas)
{
	struct trace_cursor rest = trace_value_enter(ids), times_left = trace_value_enter(times);
	struct trace_str id, time;

	while (trace_value_next_item(&rest, &id)) {
		if (trace_value_next_item(&times_left, &time)) {
			profile->clock = trace_add_clamped(are_deltas ? profile->clock : 0,
			    chrome_number_or(time, CHROME_MICROSECONDS, 0));
		} else {
			profile->lacks_times = true;
		}
		*TRACE_PUSH(profile->samples) =
		    (struct v8_sample){ trace_value_text(id), profile->clock };
	}
}

/* A profile without times has its samples at even steps from its start to its end. */
static void
spread_evenly(struct v8_profile *profile)
{
	int64_t step =
	    trace_subtract_clamped(profile->end, profile->start) / (int64_t)profile->samples.count;

	for (size_t i = 0; i < profile->samples.count; i++)
		profile->samples.items[i].ts = profile->start + (int64_t)i * step;
}

/* No sample follows the last, so it gets the mean period of the others. */
static int64_t
last_period(const struct v8_profile *profile, int64_t first_ts, int64_t last_ts)
{
	if (profile->samples.count > 1)
		return trace_subtract_clamped(last_ts, first_ts) /
		    (int64_t)(profile->samples.count - 1);
	return TRACE_MAX(profile->end != TRACE_NONE
		? trace_subtract_clamped(profile->end, last_ts)
		: trace_subtract_clamped(last_ts, profile->start),
	    0);
}

/* A sample's period lasts until the next sample. Deltas may be negative, so they are sorted first.
 */
static void
add_samples(struct chrome_expansion *expansion, struct v8_profile *profile)
{
	size_t count = profile->samples.count;
	struct trace_ranked *order = trace_realloc(NULL, count, sizeof(*order));

	if (profile->lacks_times && profile->clock == profile->start &&
	    profile->end > profile->start) {
		spread_evenly(profile);
		profile->lacks_times = false;
	}
	for (size_t i = 0; i < count; i++) {
		order[i] = (struct trace_ranked){ trace_rank_rising(profile->samples.items[i].ts),
			{ &profile->samples.items[i] } };
	}
	trace_radix_sort(order, count);
	for (size_t i = 0; i < count; i++) {
		const struct v8_sample *first = order[0].pointer, *own = order[i].pointer;
		struct trace_event *sample = trace_chrome_add_sample(
		    expansion, &profile->nodes, own->node, V8_EVENT, own->ts);

		if (sample == NULL)
			break;
		sample->track = trace_chrome_same_thread(expansion, profile->track);
		if (profile->lacks_times)
			continue;
		if (i + 1 < count) {
			const struct v8_sample *next = order[i + 1].pointer;

			sample->self = trace_subtract_clamped(next->ts, own->ts);
		} else {
			sample->self = last_period(profile, first->ts, own->ts);
		}
	}
	free(order);
}

/* A profile that was told not to keep its samples still counts them in its nodes. */
static void
add_hits(struct chrome_expansion *expansion, struct v8_profile *profile)
{
	for (size_t i = 0; i < profile->nodes.hits.count; i++) {
		const struct chrome_hits *hits = &profile->nodes.hits.items[i];
		struct trace_event *sample = trace_chrome_add_sample(
		    expansion, &profile->nodes, hits->id, V8_EVENT, profile->start);

		if (sample == NULL)
			break;
		sample->count = hits->count;
		sample->track = trace_chrome_same_thread(expansion, profile->track);
	}
}

static void
expand_and_clear(struct chrome_expansion *expansion, struct v8_profile *profile)
{
	if (profile->samples.count > 0)
		add_samples(expansion, profile);
	else
		add_hits(expansion, profile);
	trace_chrome_frame_table_free(&profile->nodes);
	free(profile->samples.items);
}

bool
trace_v8_is_call_tree(struct trace_str key, struct trace_str value)
{
	struct trace_cursor nodes = trace_value_enter(value);
	struct trace_str node;

	if (trace_str_is(key, "head"))
		return chrome_member(value, "hitCount").len > 0;
	return trace_str_is(key, "nodes") && trace_value_next_item(&nodes, &node) &&
	    (chrome_member(node, "callFrame").len > 0 ||
		chrome_member(node, "functionName").len > 0);
}

bool
trace_v8_is_profile(struct trace_str object)
{
	return trace_v8_is_call_tree(TRACE_STR("nodes"), chrome_member(object, "nodes")) ||
	    trace_v8_is_call_tree(TRACE_STR("head"), chrome_member(object, "head"));
}

/* The older form has a tree called "head" in place of "nodes", and its bounds in seconds. */
void
trace_v8_expand_profile(
    struct chrome_expansion *expansion, struct trace_str object, const struct trace_track *track)
{
	struct trace_str nodes = chrome_member(object, "nodes"),
			 deltas = chrome_member(object, "timeDeltas");
	int scale = has_items(nodes) ? CHROME_MICROSECONDS : CHROME_SECONDS;
	struct v8_profile profile = { .track = track,
		.start = chrome_number_or(chrome_member(object, "startTime"), scale, 0),
		.end = chrome_number_or(chrome_member(object, "endTime"), scale, TRACE_NONE) };

	profile.clock = profile.start;
	if (has_items(nodes))
		trace_chrome_add_v8_nodes(&profile.nodes, nodes);
	else
		trace_chrome_add_v8_tree(&profile.nodes, chrome_member(object, "head"));
	take_samples(&profile, chrome_member(object, "samples"),
	    has_items(deltas) ? deltas : chrome_member(object, "timestamps"), has_items(deltas));
	expand_and_clear(expansion, &profile);
}

/* "Profile" tells the thread and the start. Its chunks may be written by another thread. */
void
trace_v8_take_event(struct v8_profiles *profiles, const struct trace_event *event)
{
	struct trace_str data = chrome_member(trace_text_str(event->args), "data");
	struct trace_map_slot *slot = trace_map_put(&profiles->by_id,
	    trace_hash_mix(event->track->process_key, trace_text_hash(event->id)));
	struct v8_profile *profile = slot->pointer;

	if (profile == NULL || trace_str_is(trace_text_str(event->label->name), "Profile")) {
		slot->pointer = *TRACE_PUSH(profiles->list) = profile =
		    TRACE_NEW(struct v8_profile);
		profile->track = event->track;
		profile->start = profile->clock = chrome_number_or(
		    chrome_member(data, "startTime"), CHROME_MICROSECONDS, event->ts);
		profile->end = TRACE_NONE;
	}
	profile->end =
	    chrome_number_or(chrome_member(data, "endTime"), CHROME_MICROSECONDS, profile->end);
	trace_chrome_add_v8_nodes(&profile->nodes, chrome_member(data, "cpuProfile.nodes"));
	take_samples(profile, chrome_member(data, "cpuProfile.samples"),
	    chrome_member(data, "timeDeltas"), true);
}

void
trace_v8_expand_chunks(struct chrome_expansion *expansion, struct v8_profiles *profiles)
{
	for (size_t i = 0; i < profiles->list.count; i++) {
		expand_and_clear(expansion, profiles->list.items[i]);
		free(profiles->list.items[i]);
	}
	free((void *)profiles->list.items);
	trace_map_free(&profiles->by_id);
}
