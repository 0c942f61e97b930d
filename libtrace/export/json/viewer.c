/*
 * Slices are written as they end, and two kinds cannot be written yet at that point:
 *  - An async slice that starts together with its parent. Its begin must follow the parent's.
 *  - An unfinished slice. It can be a begin with no end only if nothing follows on its thread.
 * Both are put aside, and come last in the file, parents first. So does a flow point at the start
 * of a slice that may yet turn out unfinished, since it must follow that begin.
 */
#include "export/json/viewer.h"

#include <inttypes.h>

#include "export/json/event.h"
#include "export/json/flow_ids.h"
#include "export/json/rows.h"
#include "export/json/ties.h"
#include "export/stand_ins.h"
#include "model/ancestry.h"
#include "stream/spill/external_sort.h"

enum { SORT_SHARE = 16, FLOWS_SHARE = 16 };

/* Perfetto reads microseconds into a double. */
#define MAX_EXACT_NS (UINT64_C(1000) << 42)

enum shortfall {
	NEGATIVE,
	ROUNDED,
	SAMPLE,
	OLD_ASYNC,
	LINKED,
	OVERLAP,
	SHORTENED,
	HIDDEN_LINK,
	MISBOUND,
	EMPTY_TIE,
	SHORTFALLS
};

/* What Perfetto does with each, what they are, and an output that does better. */
static const struct {
	const char *verb, *what, *option;
} shortfalls[SHORTFALLS] = {
	[NEGATIVE] = { "drops", "events before time 0", "--perfetto" },
	[ROUNDED] = { "rounds", "the nanoseconds of times past 51 days", "--perfetto" },
	[SAMPLE] = { "does not show", "samples", "--perfetto" },
	[OLD_ASYNC] = { "does not show", "slices of the old async phases S and F", "--perfetto" },
	[LINKED] = { "cannot nest", "slices under a stated parent or a cause", "--perfetto" },
	[OVERLAP] = { "cannot nest", "overlapping slices, which get rows of their own",
	    "trace-sql --db" },
	[SHORTENED] = { "shows an end for", "unfinished slices that others follow or start with",
	    "trace-sql --db" },
	[HIDDEN_LINK] = { "does not draw", "some flows of async slices", "--perfetto" },
	[MISBOUND] = { "binds to a child", "flows of slices that start with their child",
	    "--perfetto" },
	[EMPTY_TIE] = { "nests", "events of no length that share a time", "--perfetto" },
};

struct viewer {
	struct trace_stage stage;
	size_t max_bytes;
	struct trace_flow_ids flow_ids;
	struct trace_json_binder binder;
	struct trace_json_rows rows;
	struct trace_map
	    split_threads; /* those whose slices have a track apart from the thread's own */
	bool keeps_slices_whole;

	struct trace_external_sort *aside; /* NULL until it is needed */
	struct trace_batch *next_aside;
	TRACE_ARRAY(int64_t) last_ends; /* of each input's slices, once any is aside */
	int64_t last_cause_ts;          /* of the last flow point aside that may have effects */
	bool is_complete;               /* all slices have come */

	uint64_t counts[SHORTFALLS];
	bool has_v8_profile;
	struct {
		int64_t ts, id;
		uint64_t lane;
	} last_empty;
};

/* The stage that the slices put aside are replayed to. */
struct last_part {
	struct trace_stage stage;
	struct viewer *viewer;
};

static bool
has(const struct trace_event *event, unsigned flags)
{
	return (event->flags & flags) != 0;
}

/* clang's totals, which have no category, lie on threads of their own already. */
static bool
needs_row(const struct trace_event *slice)
{
	return slice->type == TRACE_TYPE_SLICE &&
	    (has(slice, TRACE_FLAG_OVERLAP) ||
		(has(slice, TRACE_FLAG_SUMMARY) && slice->label->cat != NULL) ||
		(has(slice, TRACE_FLAG_ASYNC) && has(slice, TRACE_FLAG_LINKED)));
}

/* A filter may have clipped both to the same start, which no flag tells. */
static bool
may_start_with_parent(const struct trace_event *event)
{
	return has(event, TRACE_FLAG_ASYNC) && event->depth > 0 &&
	    has(event, TRACE_FLAG_SHARES_START | TRACE_FLAG_FILTERED);
}

static bool
is_open_ended(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE && has(event, TRACE_FLAG_UNFINISHED);
}

/* A copy, so that a few slices do not keep all their batches alive. */
static void
put_aside(struct viewer *viewer, const struct trace_event *event)
{
	if (viewer->next_aside == NULL)
		viewer->next_aside = trace_batch_new(1);
	trace_event_move_whole(
	    viewer->next_aside->arena, trace_batch_add(viewer->next_aside, event));
}

static void
make_end(struct trace_event *slice)
{
	struct trace_event end = *trace_blank_event();

	end.type = TRACE_TYPE_END;
	end.phase = slice->phase == 'S' ? 'F' : 'e';
	end.ts = trace_event_end(slice);
	if (slice->tts != TRACE_NONE && slice->tdur != TRACE_NONE)
		end.tts = trace_add_clamped(slice->tts, slice->tdur);
	end.track = slice->track;
	end.label = slice->label;
	end.id = slice->id;
	end.flags = TRACE_FLAG_STATED; /* which marks it as one that our reader does not need */
	end.flags |= slice->flags &
	    (TRACE_FLAG_ASYNC | TRACE_FLAG_ID_QUOTED | TRACE_FLAG_ID_LOCAL | TRACE_FLAG_ID_GLOBAL);
	*slice = end;
}

static void
make_begin(struct trace_event *slice)
{
	slice->type = TRACE_TYPE_BEGIN;
	if (!has(slice, TRACE_FLAG_ASYNC))
		slice->phase = 'B';
	else if (slice->phase != 'S')
		slice->phase = 'b';
}

/* Perfetto puts such an event under the one before, if that is on its track and has its time. */
static void
note_empty(struct viewer *viewer, const struct trace_event *event)
{
	uint64_t lane = trace_event_lane(event);

	viewer->counts[EMPTY_TIE] += event->ts == viewer->last_empty.ts &&
	    lane == viewer->last_empty.lane && trace_parent_id(event) != viewer->last_empty.id;
	viewer->last_empty.ts = event->ts;
	viewer->last_empty.id = trace_slice_id(event);
	viewer->last_empty.lane = lane;
}

/* False if the event leaves its batch. */
static bool
take_slice(struct viewer *viewer, struct trace_event *event, struct trace_arena *arena)
{
	viewer->counts[LINKED] += has(event, TRACE_FLAG_LINKED);
	if (needs_row(event)) {
		viewer->counts[OVERLAP] += has(event, TRACE_FLAG_OVERLAP);
		trace_json_move_to_row(&viewer->rows, event, arena);
		return true;
	}
	if (!is_open_ended(event) && !may_start_with_parent(event))
		return true;
	put_aside(viewer, event);
	while (viewer->last_ends.count <= event->track->input)
		*TRACE_PUSH(viewer->last_ends) = TRACE_NONE;
	if (is_open_ended(event) || event->dur <= 0)
		return false;
	if (viewer->keeps_slices_whole)
		return false;
	/* The end stays here, where it precedes the begin of a sibling at that time. */
	make_end(event);
	return true;
}

/* False if it is put aside. An effect of the same time must then go there too, to stay behind. */
static bool
keeps_point(struct viewer *viewer, const struct trace_event *point)
{
	if (!has(point, TRACE_FLAG_SHARES_START) &&
	    (point->ts != viewer->last_cause_ts || point->link->cause_id == 0 ||
		point->link->transit_ns != 0))
		return true;
	if (point->phase != 'f')
		viewer->last_cause_ts = point->ts;
	put_aside(viewer, point);
	return false;
}

static int
push_last(struct trace_stage *stage, struct trace_batch *batch)
{
	struct viewer *viewer = ((struct last_part *)stage)->viewer;

	for (struct trace_event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		if (!is_open_ended(event)) {
			if (event->type == TRACE_TYPE_SLICE && event->dur > 0 &&
			    !viewer->keeps_slices_whole)
				make_begin(event);
			continue;
		}
		/* Perfetto makes a complete event the parent of a begin of the same time. */
		if (viewer->is_complete &&
		    trace_event_end(event) >= viewer->last_ends.items[event->track->input] &&
		    (has(event, TRACE_FLAG_ASYNC) || !has(event, TRACE_FLAG_SHARES_START)))
			make_begin(event);
		else
			viewer->counts[SHORTENED]++;
	}
	return trace_stage_pass(&viewer->stage, batch);
}

/* Hands the copies to the sort, and if `is_due` writes all that is in there. */
static int
sort_aside(struct viewer *viewer, bool is_due)
{
	struct last_part last = { { .push = push_last, .diag = viewer->stage.diag }, viewer };
	struct trace_batch *copies = viewer->next_aside;

	if (copies != NULL &&
	    (is_due || copies->count >= TRACE_BATCH_EVENTS || copies->arena->bytes > 1 << 20)) {
		if (viewer->aside == NULL)
			viewer->aside = trace_external_sort_new(trace_order_by_start,
			    viewer->max_bytes / SORT_SHARE, viewer->stage.diag);
		viewer->next_aside = NULL;
		if (trace_external_sort_add(viewer->aside, copies) < 0)
			return -1;
	}
	return is_due && viewer->aside != NULL
	    ? trace_external_sort_replay(viewer->aside, &last.stage, TRACE_UNORDERED)
	    : 0;
}

/*
 * Chrome dates its marks back, so its protobuf keeps them off the track of their thread's slices.
 * In JSON a thread has one track, and they would nest in slices that did not make them.
 */
static bool
is_stray_mark(struct viewer *viewer, const struct trace_event *event)
{
	const struct trace_track *track = event->track;

	if (track->uuid != 0 && !has(event, TRACE_FLAG_ASYNC))
		trace_map_put(&viewer->split_threads, track->key);
	return event->phase == 'R' && track->uuid == 0 &&
	    trace_map_find(&viewer->split_threads, track->key) != NULL;
}

/* False if the event leaves its batch. */
static bool
take_nested(struct viewer *viewer, struct trace_event *event, struct trace_arena *arena)
{
	enum {
		UNUSUAL = TRACE_FLAG_UNFINISHED | TRACE_FLAG_OVERLAP | TRACE_FLAG_SUMMARY |
		    TRACE_FLAG_FILTERED | TRACE_FLAG_LINKED | TRACE_FLAG_SHARES_START
	};

	trace_json_binder_add_slice(&viewer->binder, event, arena);
	if (has(event, TRACE_FLAG_IMPLIED))
		return true; /* a stand-in, which is not for viewers */
	if (event->track->input < viewer->last_ends.count)
		viewer->last_ends.items[event->track->input] = trace_event_end(event);
	viewer->counts[OLD_ASYNC] += event->phase == 'S';
	if (is_stray_mark(viewer, event)) {
		trace_json_move_to_row(&viewer->rows, event, arena);
		return true;
	}
	if (event->dur <= 0)
		note_empty(viewer, event);
	return !has(event, UNUSUAL) || take_slice(viewer, event, arena);
}

/* 1 if the point stays in its batch, 0 if not, or -1. `before` is the last nested event to stay. */
static int
take_point(struct viewer *viewer, struct trace_event *point, struct trace_event *before,
    struct trace_arena *arena)
{
	int64_t slice_id = point->link->slice_id;
	struct trace_event *slice =
	    before != NULL && before->ancestry != NULL && trace_slice_id(before) == slice_id
	    ? before
	    : NULL;

	if (trace_flow_ids_assign(&viewer->flow_ids, point, slice, arena) < 0)
		return -1;

	bool stays = keeps_point(viewer, point);

	if (slice_id != 0 && slice_id != viewer->last_empty.id && !has(point, TRACE_JSON_HIDDEN))
		trace_json_binder_add_point(&viewer->binder, point, !stays);
	return stays;
}

static void
count_shortfalls(struct viewer *viewer, const struct trace_event *event)
{
	viewer->counts[SAMPLE] += event->type == TRACE_TYPE_SAMPLE;
	viewer->has_v8_profile |= event->type == TRACE_TYPE_INSTANT && event->phase == 'P';
	if (TRACE_UNLIKELY((uint64_t)event->ts > MAX_EXACT_NS) && trace_type_has_time(event->type))
		viewer->counts[event->ts < 0 ? NEGATIVE : ROUNDED] +=
		    event->ts < 0 || event->ts % 1000 != 0;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct viewer *viewer = (struct viewer *)stage;
	struct trace_event *kept = batch->events, *end = kept + batch->count, *last_nested = NULL;
	int stays = 1;

	viewer->flow_ids.diag = stage->diag;
	for (struct trace_event *event = batch->events; stays >= 0 && event < end; event++) {
		bool is_nested = trace_event_is_nested(event);

		/* The point that a bind_id implies is not written. */
		if (trace_event_link(event) != NULL && !has(event, TRACE_FLAG_IMPLIED))
			stays = take_point(viewer, event, last_nested, batch->arena);
		else
			stays = !is_nested || take_nested(viewer, event, batch->arena);
		if (stays <= 0)
			continue;
		count_shortfalls(viewer, event);
		if (kept != event)
			*kept = *event;
		last_nested = is_nested ? kept : last_nested;
		kept++;
	}
	batch->count = (size_t)(kept - batch->events);
	if (stays >= 0 && sort_aside(viewer, batch->flush) == 0)
		return trace_stage_pass(stage, batch);
	trace_batch_free(batch);
	return -1;
}

static int
finish(struct trace_stage *stage)
{
	struct viewer *viewer = (struct viewer *)stage;

	viewer->is_complete = true;
	if (sort_aside(viewer, true) < 0)
		return -1;
	viewer->counts[HIDDEN_LINK] = viewer->flow_ids.hidden_links;
	viewer->counts[MISBOUND] = viewer->binder.misbound;
	if (viewer->has_v8_profile)
		viewer->counts[SAMPLE] = 0;
	for (int kind = 0; kind < SHORTFALLS; kind++) {
		if (viewer->counts[kind] > 0)
			trace_note(stage->diag,
			    "in JSON, Perfetto %s %s (%" PRIu64 " here); %s does better",
			    shortfalls[kind].verb, shortfalls[kind].what, viewer->counts[kind],
			    shortfalls[kind].option);
	}
	return 0;
}

static void
free_viewer(struct trace_stage *stage)
{
	struct viewer *viewer = (struct viewer *)stage;

	trace_flow_ids_free(&viewer->flow_ids);
	trace_json_binder_free(&viewer->binder);
	trace_map_free(&viewer->split_threads);
	trace_json_rows_free(&viewer->rows);
	trace_external_sort_free(viewer->aside);
	trace_batch_free(viewer->next_aside);
	free(viewer->last_ends.items);
	free(viewer);
}

struct trace_stage *
trace_json_viewer_new(size_t max_bytes, bool keeps_slices_whole, struct trace_stage *sink)
{
	struct viewer *viewer = TRACE_NEW(struct viewer);
	struct trace_stage *stand_ins = trace_stand_ins_new(), *ties = trace_ties_new();

	viewer->stage = (struct trace_stage){
		.push = push, .finish = finish, .free = free_viewer, .next = sink
	};
	viewer->max_bytes = max_bytes;
	viewer->keeps_slices_whole = keeps_slices_whole;
	viewer->flow_ids.max_bytes = max_bytes / FLOWS_SHARE;
	viewer->flow_ids.binder = &viewer->binder;
	viewer->last_cause_ts = viewer->last_empty.ts = TRACE_NONE;
	stand_ins->next = ties;
	ties->next = &viewer->stage;
	return stand_ins;
}
