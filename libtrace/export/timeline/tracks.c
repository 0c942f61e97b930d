#include "export/timeline/tracks.h"

#include <inttypes.h>

#include "export/page/page.h"
#include "model/spans.h"
#include "model/wall.h"

/* A sort key has 128 bits: the track's key, the 64 of the start, and these for the depth. */
enum { DEPTH_BITS = 17 };

enum track_kind
trace_timeline_track_kind(const struct trace_event *event)
{
	if (event->ts == TRACE_NONE)
		return TRACK_NONE;
	switch (event->type) {
	case TRACE_TYPE_SLICE:
	case TRACE_TYPE_INSTANT:
		if ((event->flags & TRACE_FLAG_SUMMARY) != 0)
			return TRACK_SUMMARIES;
		if (trace_event_is_of_span(event))
			return TRACK_SPANS;
		return (event->flags & TRACE_FLAG_ASYNC) != 0 ? TRACK_ASYNC : TRACK_SLICES;
	case TRACE_TYPE_SAMPLE:
		return TRACK_SAMPLES;
	case TRACE_TYPE_STATE:
		return TRACK_STATES;
	case TRACE_TYPE_SCHED:
		return event->dur != TRACE_NONE ? TRACK_CPU : TRACK_NONE;
	case TRACE_TYPE_COUNTER:
		return TRACK_COUNTER;
	default:
		return TRACK_NONE;
	}
}

static bool
belongs_to_cpu(const struct trace_track *track)
{
	return (track->traits & TRACE_TRACK_CPU) != 0 || track->owner == TRACE_OWNER_CPU;
}

/* What sets a track apart from the others of its kind and owner. May be NULL. */
static const struct trace_text *
own_name(const struct trace_event *event, enum track_kind kind)
{
	const struct trace_text *stated = event->track->name, *category = event->label->cat;

	switch (kind) {
	case TRACK_SLICES:
	case TRACK_SUMMARIES:
		return stated;
	case TRACK_ASYNC:
		return stated != NULL ? stated : category;
	case TRACK_COUNTER:
		return stated != NULL ? stated : event->label->name;
	case TRACK_SAMPLES:
		/* A thread's CPU samples and its waits make one chart. */
		return trace_wall_part_of(trace_text_str(category)) == TRACE_WALL_PARTS ? category
											: NULL;
	default:
		return NULL;
	}
}

static bool
belongs_to_thread(const struct trace_track *track, enum track_kind kind)
{
	if (track->owner != TRACE_OWNER_UNSTATED)
		return track->owner == TRACE_OWNER_THREAD;
	return kind != TRACK_ASYNC && kind != TRACK_SPANS && kind != TRACK_COUNTER;
}

uint64_t
trace_timeline_track_key(const struct trace_event *event)
{
	const struct trace_track *track = event->track;
	enum track_kind kind = trace_timeline_track_kind(event);
	uint64_t key = belongs_to_thread(track, kind) ? track->key : track->process_key;

	if (belongs_to_cpu(track))
		key = trace_hash_mix(track->input, (uint64_t)track->cpu);
	key = trace_hash_mix(key, trace_text_hash(own_name(event, kind)));
	if (kind == TRACK_COUNTER)
		key = trace_hash_mix(key, trace_text_hash(event->id) + track->uuid);
	return trace_hash_mix(key, kind) >> (DEPTH_BITS + 1);
}

void
trace_timeline_order(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	for (size_t i = 0; i < count; i++) {
		const struct trace_event *event = &events[i];
		uint64_t track = trace_timeline_track_key(event);
		uint64_t start = (uint64_t)event->ts - (uint64_t)INT64_MIN;
		uint64_t depth = trace_event_is_nested(event) ? event->ancestry->depth : 0;

		keys[i].key = (int64_t)(track << DEPTH_BITS | start >> (64 - DEPTH_BITS));
		keys[i].tie = start << DEPTH_BITS | depth;
	}
}

static void
put_member(struct trace_buf *json, const char *name, struct trace_str text)
{
	if (text.len == 0)
		return;
	trace_buf_printf(json, ",\"%s\":", name);
	trace_page_put_string(json, text);
}

void
trace_timeline_put_track_names(struct trace_buf *json, const struct trace_event *event)
{
	static const char *const kinds[] = {
		[TRACK_SLICES] = "slices",
		[TRACK_SUMMARIES] = "summaries",
		[TRACK_ASYNC] = "async",
		[TRACK_SPANS] = "spans",
		[TRACK_SAMPLES] = "samples",
		[TRACK_STATES] = "states",
		[TRACK_CPU] = "cpu",
		[TRACK_COUNTER] = "counter",
	};
	const struct trace_track *track = event->track;
	enum track_kind kind = trace_timeline_track_kind(event);

	trace_buf_printf(json, "\"kind\":\"%s\",\"input\":%" PRIu32, kinds[kind], track->input);
	put_member(json, "inputName", trace_text_str(track->input_name));
	put_member(json, "name", trace_text_str(own_name(event, kind)));
	if (kind == TRACK_COUNTER)
		put_member(json, "id", trace_text_str(event->id));
	if (belongs_to_cpu(track)) {
		trace_buf_printf(json, ",\"cpu\":%" PRId32, track->cpu);
	} else if (track->owner != TRACE_OWNER_NOBODY) {
		put_member(json, "pid", trace_text_str(track->pid));
		put_member(json, "process", trace_text_str(track->process_name));
		if (belongs_to_thread(track, kind)) {
			put_member(json, "tid", trace_text_str(track->tid));
			put_member(json, "thread", trace_text_str(track->thread_name));
		}
	}
}
