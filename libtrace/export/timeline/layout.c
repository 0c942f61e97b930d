#include "export/timeline/layout.h"

#include <inttypes.h>

#include "export/timeline/tracks.h"
#include "model/ancestry.h"
#include "model/value.h"

/* 73 years. */
#define MAX_TIME_NS ((INT64_C(1) << 61) - 1)

int64_t
trace_layout_time(const struct layout *layout, int64_t ts)
{
	int64_t time = trace_subtract_clamped(ts, layout->first);

	return TRACE_MAX(TRACE_MIN(time, MAX_TIME_NS), -MAX_TIME_NS / 2);
}

static void
put_detail(struct trace_buf *details, const char *key, struct trace_str text)
{
	if (text.len > 0) {
		trace_buf_put_sized(details, trace_str_of(key));
		trace_buf_put_sized(details, text);
	}
}

static void
put_number_detail(struct trace_buf *details, const char *key, int64_t number)
{
	char digits[TRACE_NUMBER_MAX_BYTES];

	put_detail(details, key, trace_str_between(digits, trace_write_int(digits, number)));
}

/*
 * What only a click shows, as pairs of a key and a text: some fields, and after an empty pair the
 * arguments. All are text, since JavaScript would round a number of 64 bits.
 */
static struct trace_str
describe(struct layout *layout, const struct trace_event *event)
{
	struct trace_buf *details = &layout->details;

	details->len = 0;
	if (event->type == TRACE_TYPE_SLICE && event->tdur != TRACE_NONE)
		put_number_detail(details, "tdur", event->tdur);
	if (event->type == TRACE_TYPE_SCHED) {
		put_detail(details, "pid", trace_text_str(event->track->pid));
		put_detail(details, "tid", trace_text_str(event->track->tid));
	}
	if (event->type == TRACE_TYPE_STATE && event->track->cpu >= 0)
		put_number_detail(details, "cpu", event->track->cpu);
	put_detail(details, "id", trace_text_str(event->id));
	put_detail(details, "file", trace_text_str(event->label->file));
	if (event->label->line != 0)
		put_number_detail(details, "line", event->label->line);
	if (event->args == NULL)
		return trace_buf_str(details);

	struct trace_cursor members = trace_value_enter(trace_text_str(event->args));

	trace_buf_put(details, "\0", 2);
	for (struct trace_str key, value; trace_value_next_member(&members, &key, &value);) {
		struct trace_str text = trace_value_text(value);

		if (text.bytes == NULL) {
			layout->json.len = 0;
			trace_value_put_json(&layout->json, value);
			text = trace_buf_str(&layout->json);
		}
		trace_buf_put_sized(details, key);
		trace_buf_put_sized(details, text);
	}
	return trace_buf_str(details);
}

static int
add_slice(struct layout *layout, const struct trace_event *event, int64_t start)
{
	struct trace_stack bare = { trace_stack_hash(NULL, event->label), .label = event->label };
	struct box box = { .start = start,
		.dur = trace_layout_time(layout, trace_event_end(event)) - start,
		.self = event->self,
		.flags = event->flags & (TRACE_FLAGS_SHOWN | TRACE_FLAG_FILTERED) };

	if (event->type == TRACE_TYPE_INSTANT)
		box.flags |= BOX_INSTANT;
	trace_rows_place(&layout->rows, event, &box);
	if (trace_links_place(layout->links, trace_slice_id(event), layout->track_count, &box) != 0)
		return -1;
	return trace_pyramid_add(&layout->pyramid, box, event->stack != NULL ? event->stack : &bare,
	    describe(layout, event));
}

static int
add_event(struct layout *layout, const struct trace_event *event)
{
	int64_t start = trace_layout_time(layout, event->ts);

	layout->event_count++;
	layout->pyramid.is_counter = event->type == TRACE_TYPE_COUNTER;
	if (event->type == TRACE_TYPE_COUNTER)
		return trace_counter_add(&layout->counter, &layout->pyramid, event, start);
	if (event->type == TRACE_TYPE_SAMPLE)
		return trace_flame_chart_add(&layout->chart, &layout->pyramid, event, start);
	return add_slice(layout, event, start);
}

/* The last event names the track, since a thread is often renamed just after it starts. */
static int
store_track(struct layout *layout, const struct trace_event *last_event)
{
	struct trace_buf *index = &layout->index;
	uint32_t top_id;

	trace_buf_puts(index, layout->track_count++ > 0 ? ",\n{" : "{");
	trace_timeline_put_track_names(index, last_event);
	trace_buf_printf(index, ",\"events\":%" PRIu64 ",\"rows\":%u,", layout->event_count,
	    layout->pyramid.row_count);
	trace_counter_put_series(&layout->counter, index);
	if (trace_pyramid_end_track(&layout->pyramid, &top_id) != 0)
		return -1;
	trace_buf_printf(index, ",\"top\":%" PRIu32 "}", top_id);
	return 0;
}

static int
end_track(struct layout *layout, const struct trace_event *last_event)
{
	struct pyramid *pyramid = &layout->pyramid;
	int64_t end = trace_layout_time(layout, layout->last);

	if (last_event->type == TRACE_TYPE_SAMPLE) {
		layout->samples_end =
		    TRACE_MAX(layout->samples_end, trace_flame_chart_last_time(&layout->chart));
	}
	if (trace_flame_chart_end(&layout->chart, pyramid) != 0 ||
	    trace_counter_end(&layout->counter, pyramid, end) != 0 ||
	    (pyramid->box_count > 0 && store_track(layout, last_event) != 0))
		return -1;
	layout->event_count = 0;
	trace_rows_free(&layout->rows);
	trace_counter_free(&layout->counter);
	return 0;
}

static int
layout_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct layout *layout = (struct layout *)stage;
	const struct trace_event *last = &layout->last_event;
	int result = 0;

	for (size_t i = 0; i < batch->count && result == 0; i++) {
		const struct trace_event *event = &batch->events[i];
		uint64_t key = trace_timeline_track_key(event);

		if (key != layout->key)
			result = end_track(layout, last);
		if (result == 0)
			result = add_event(layout, event);
		layout->key = key;
		last = event;
	}
	if (batch->count > 0) {
		layout->last_event = *last;
		trace_arena_release(layout->last_arena);
		layout->last_arena = trace_arena_retain(batch->arena);
	}
	trace_batch_free(batch);
	return result;
}

static int
layout_finish(struct trace_stage *stage)
{
	struct layout *layout = (struct layout *)stage;

	return end_track(layout, &layout->last_event);
}

static void
layout_free(struct trace_stage *stage)
{
	struct layout *layout = (struct layout *)stage;

	trace_arena_release(layout->last_arena);
	trace_pyramid_free(&layout->pyramid);
	trace_rows_free(&layout->rows);
	free(layout->chart.frames.items);
	trace_counter_free(&layout->counter);
	trace_buf_free(&layout->index);
	trace_buf_free(&layout->details);
	trace_buf_free(&layout->json);
	free(layout);
}

struct layout *
trace_layout_new(struct blobs *blobs, struct links *links)
{
	struct layout *layout = TRACE_NEW(struct layout);

	layout->stage = (struct trace_stage){ .push = layout_push,
		.finish = layout_finish,
		.free = layout_free,
		.diag = blobs->diag };
	layout->links = links;
	layout->pyramid.blobs = blobs;
	return layout;
}
