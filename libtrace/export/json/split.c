#include "export/json/split.h"

#include <inttypes.h>

#include "export/json/event.h"
#include "export/json/parts.h"
#include "export/json/viewer.h"
#include "export/state_inputs.h"
#include "stream/spill/external_sort.h"

enum { SORT_SHARE = 4 };

/* The events are sorted by their starts, and then go to the second stage. */
struct split {
	struct trace_stage stage, sorted;
	struct trace_external_sort *sort;
	struct trace_extent extent;
	struct trace_split_opts opts;
	struct trace_json_parts *parts;
	int64_t first_ts, period_start;
	struct trace_buf text;
	struct trace_builder builder; /* for one batch */
};

/* A period in which nothing starts gets no part. */
static int
cut_by_time(struct split *split, int64_t ts)
{
	if (split->first_ts == TRACE_NONE)
		split->first_ts = split->period_start = ts;
	if (trace_subtract_clamped(ts, split->period_start) < split->opts.period_ns)
		return 0;
	split->period_start =
	    ts - trace_subtract_clamped(ts, split->first_ts) % split->opts.period_ns;
	return trace_json_parts_cut(split->parts, split->period_start);
}

static int
make_room(struct split *split, size_t bytes, int64_t ts)
{
	uint64_t max_bytes = (uint64_t)split->opts.max_bytes;

	if (max_bytes == 0 || trace_json_parts_bytes(split->parts) + bytes <= max_bytes)
		return 0;
	if (trace_json_parts_bytes(split->parts) <= max_bytes &&
	    trace_json_parts_cut(split->parts, ts) < 0)
		return -1;

	/* Parts with hardly any room for new events would repeat the rest without end. */
	uint64_t needed = trace_json_parts_bytes(split->parts) + TRACE_MAX(bytes, max_bytes / 16);

	if (needed <= max_bytes)
		return 0;
	return trace_fail(split->stage.diag,
	    "--split: a part needs at least %" PRIu64 " bytes for the trace's names and metadata, "
	    "the slices that are open at once and new events; give a larger size",
	    needed);
}

/* TRACE_NONE if the text states it, or if the slice has no children that a part could lack. */
static int64_t
unstated_self(const struct trace_event *event)
{
	bool is_stand_in = (event->flags & TRACE_FLAG_IMPLIED) != 0;

	return event->self != event->dur && trace_event_is_nested(event) && !is_stand_in &&
		!trace_json_states_self(event)
	    ? event->self
	    : TRACE_NONE;
}

static int
add_event(struct split *split, const struct trace_event *event)
{
	bool is_timed = trace_event_is_timed(event);
	int64_t end = is_timed && event->dur > 0 ? trace_event_end(event) : TRACE_NONE;

	/* A stand-in is still needed at its very end. */
	if ((event->flags & TRACE_FLAG_IMPLIED) != 0)
		end = trace_add_clamped(trace_event_end(event), 1);
	if (is_timed && split->opts.period_ns > 0 && cut_by_time(split, event->ts) < 0)
		return -1;
	split->text.len = 0;
	trace_json_put_event(&split->text, event, &split->builder, NULL);
	if (make_room(split, split->text.len + (end != TRACE_NONE ? TRACE_PART_MARK_BYTES : 0),
		event->ts) < 0)
		return -1;
	return trace_json_parts_add(
	    split->parts, trace_buf_str(&split->text), end, unstated_self(event));
}

static int
take_sorted(struct trace_stage *stage, struct trace_batch *batch)
{
	struct split *split = (struct split *)((char *)stage - offsetof(struct split, sorted));
	int result = 0;

	for (size_t i = 0; result == 0 && i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		trace_extent_observe(&split->extent, event);
		if (trace_type_has_time(event->type))
			result = trace_json_shows(event) ? add_event(split, event) : 0;
		else if (event->type == TRACE_TYPE_META)
			trace_json_parts_add_meta(split->parts, event);
		else if (event->type != TRACE_TYPE_CONTROL)
			result = trace_fail(split->stage.diag,
			    "a call tree or statistics have no times to split by");
	}
	trace_builder_free(&split->builder);
	trace_batch_free(batch);
	return result;
}

/*
 * Parents come first, so that a part holds the ancestors of all that is in it. Flow points and what
 * must keep its place among them follow, in the order that they were given for viewers.
 */
static void
order_for_parts(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	trace_order_by_start(events, count, keys);
	for (size_t i = 0; i < count; i++) {
		bool is_placed = events[i].dur <= 0 || (events[i].flags & TRACE_JSON_PAIRED) != 0;

		if (trace_event_is_nested(&events[i]) && is_placed &&
		    (events[i].flags & (TRACE_FLAG_ASYNC | TRACE_FLAG_IMPLIED)) == 0)
			keys[i].tie = UINT64_MAX - 1;
	}
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	return trace_external_sort_add(((struct split *)stage)->sort, batch);
}

static int
finish(struct trace_stage *stage)
{
	struct split *split = (struct split *)stage;

	if (trace_external_sort_replay(split->sort, &split->sorted, TRACE_UNORDERED) < 0 ||
	    make_room(split, 0, INT64_MAX) < 0)
		return -1;
	return trace_json_parts_write(split->parts, &split->extent);
}

static void
free_split(struct trace_stage *stage)
{
	struct split *split = (struct split *)stage;

	trace_external_sort_free(split->sort);
	trace_buf_free(&split->text);
	trace_json_parts_free(split->parts);
	free(split);
}

struct trace_stage *
trace_split_new(const struct trace_split_opts *opts, const char *path, size_t max_bytes,
    struct trace_diagnostics *diag)
{
	struct trace_json_parts *parts = trace_json_parts_new(path, diag);

	if (parts == NULL)
		return NULL;

	struct split *split = TRACE_NEW(struct split);

	split->stage = (struct trace_stage){ .push = push, .finish = finish, .free = free_split };
	split->sorted.push = take_sorted;
	split->sort = trace_external_sort_new(order_for_parts, max_bytes / SORT_SHARE, diag);
	split->opts = *opts;
	split->parts = parts;
	split->first_ts = TRACE_NONE;
	return trace_state_inputs_new(trace_json_viewer_new(max_bytes, true, &split->stage));
}
