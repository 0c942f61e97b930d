/*
 * Puts slices on tracks, and writes their ends. Perfetto has only begins and ends, and takes a
 * slice's parent to be whatever is open on its track. So a slice goes on the track of its parent if
 * it lies inside that parent and no sibling is open there:
 *
 *     thread     [------------ request ------------]
 *                  [-- query --]     [-- render --]
 *       "fetch"        [--- fetch ---]
 *
 * Otherwise it goes on its thread's track, if that is free, or else on a track that it borrows.
 * Slices come in the order of their starts, parents first.
 */
#include "export/perfetto/writer.h"

enum {
	MAX_DEPTH = 250,     /* some versions of Perfetto drop what is deeper than 255 */
	MAX_TRACK_DEPTH = 8, /* and refuse a track under more than 10 others */
	MAX_MISSING_ANCESTORS = 1024,
	MAX_FREE_TRACKS = 1 << 16,
	OPEN_SLICE_BYTES = sizeof(struct open_slice) + 128, /* with its share of the map and heap */
	MEMORY_SHARE = 16,
};

static void
write_end(struct writer *writer, const struct placement *placement, int64_t end_tts)
{
	struct trace_buf *out = &writer->out;

	if (placement->is_endless)
		return;
	trace_perfetto_open_packet(writer, placement->end, false);

	size_t mark = trace_proto_open(out, PACKET_TRACK_EVENT);

	trace_proto_put_varint(out, EVENT_TYPE, EVENT_IS_END);
	trace_proto_put_varint(out, EVENT_TRACK_UUID, placement->uuid);
	if (end_tts != TRACE_NONE)
		trace_proto_put_varint(out, EVENT_THREAD_TIME_US, (uint64_t)(end_tts / 1000));
	trace_proto_close(out, mark);
	if (!placement->is_on_thread)
		trace_perfetto_put_no_event(writer);
	trace_perfetto_close_packet(writer);
}

static void
give_back(struct writer *writer, uint64_t pool_key, uint64_t uuid)
{
	if (writer->free_tracks.count == MAX_FREE_TRACKS) {
		trace_map_clear(&writer->pools);
		trace_map_clear(&writer->free_tracks);
	}

	struct trace_map_slot *first = trace_map_put(&writer->pools, pool_key);

	trace_map_put(&writer->free_tracks, trace_hash_mix(0, uuid))->number = first->number;
	first->number = uuid;
}

/* A free track with that parent and name, or a new one. */
static uint64_t
borrow(struct writer *writer, uint64_t pool_key, uint64_t parent_uuid, struct trace_str name)
{
	struct trace_map_slot *first = trace_map_find(&writer->pools, pool_key);

	if (first == NULL)
		return trace_perfetto_slice_track(writer, parent_uuid, name);

	uint64_t uuid = first->number, key = trace_hash_mix(0, uuid);

	first->number = trace_map_find(&writer->free_tracks, key)->number;
	if (first->number == 0)
		trace_map_remove(&writer->pools, pool_key);
	trace_map_remove(&writer->free_tracks, key);
	return uuid;
}

/* Ends the slice, after those that are open under it on its track. They are over by then. */
static void
close_slice(struct writer *writer, struct open_slice *slice)
{
	if (slice->child != NULL)
		close_slice(writer, slice->child);
	if (!slice->is_instant)
		write_end(writer, &slice->placement, slice->end_tts);
	if (slice->parent != NULL)
		slice->parent->child = NULL;
	if (slice->pool_key != 0 && !slice->placement.is_endless)
		give_back(writer, slice->pool_key, slice->placement.uuid);
	if (trace_map_get(&writer->open_slices, trace_key_of_slice(slice->id)) == slice)
		trace_map_remove(&writer->open_slices, trace_key_of_slice(slice->id));
	slice->is_open = false;
}

bool
trace_perfetto_end_next(struct writer *writer, int64_t ts)
{
	if (writer->ends.count == 0 || writer->ends.items[0].time > ts)
		return false;

	struct open_slice *slice = trace_heap_pop(&writer->ends);

	if (slice->is_open)
		close_slice(writer, slice);
	slice->child = writer->spare_slices;
	writer->spare_slices = slice;
	return true;
}

/* The nearest ancestor that was written, and is open or stored. */
struct ancestor {
	int64_t id;
	struct open_slice *open;     /* NULL if it is stored */
	struct placement *placement; /* NULL if there is none */
	struct placement stored;
};

static void
find_ancestor(struct writer *writer, const struct trace_event *event, struct ancestor *found)
{
	const struct trace_ancestry *ancestry = event->ancestry->parent;
	/* A cause that is not open has ended, and its effect then belongs on its own thread. */
	bool is_effect =
	    (event->flags & (TRACE_FLAG_LINKED | TRACE_FLAG_ASYNC)) == TRACE_FLAG_LINKED;
	int tries =
	    (event->flags & TRACE_FLAG_FILTERED) != 0 && !is_effect ? MAX_MISSING_ANCESTORS : 1;

	for (; ancestry != NULL && tries-- > 0 && found->placement == NULL;
	     ancestry = ancestry->parent) {
		found->id = ancestry->slice_id;
		found->open = trace_map_get(&writer->open_slices, trace_key_of_slice(found->id));
		if (found->open != NULL) {
			found->placement = &found->open->placement;
		} else if (writer->placements != NULL && !writer->has_failed) {
			int status = trace_spill_map_get(
			    writer->placements, (uint64_t)found->id, &found->stored);

			writer->has_failed = status < 0;
			found->placement = status > 0 ? &found->stored : NULL;
		}
	}
}

static void
store(struct writer *writer, int64_t id, const struct placement *placement)
{
	if (writer->placements == NULL)
		writer->placements = trace_spill_map_new(
		    sizeof(*placement), writer->max_bytes / MEMORY_SHARE, writer->diag);
	if (!writer->has_failed)
		writer->has_failed =
		    trace_spill_map_put(writer->placements, (uint64_t)id, placement) < 0;
}

static bool
has_room_for(const struct placement *around, const struct trace_event *event)
{
	return around->free_from <= event->ts && trace_event_end(event) <= around->end &&
	    around->depth < MAX_DEPTH;
}

static bool
is_unfinished(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE && (event->flags & TRACE_FLAG_UNFINISHED) != 0;
}

/* `open` is around's slice, or NULL if that is stored. */
static void
nest(struct writer *writer, struct layout *layout, struct placement *around,
    struct open_slice *open, const struct trace_event *event)
{
	if (open != NULL && open->child != NULL)
		close_slice(writer, open->child);
	layout->parent = open;
	layout->is_stored |= open == NULL;
	layout->placement.uuid = around->uuid;
	layout->placement.depth = around->depth + 1;
	layout->placement.track_depth = around->track_depth;
	layout->placement.is_on_thread = around->is_on_thread;

	/* Perfetto would nest an instant under another of the same time, but not a begin and end.
	 */
	layout->is_instant &= around->instant_ts != event->ts;
	around->instant_ts = layout->is_instant ? event->ts : TRACE_NONE;
	around->free_from = layout->placement.is_endless ? INT64_MAX : layout->placement.end;
}

/* An async slice's track is named as the model's is, or else for the slice. */
static void
place_apart(struct writer *writer, struct layout *layout, const struct task *thread,
    const struct placement *above, const struct trace_event *event)
{
	const struct trace_track *track = event->track;
	struct trace_str name =
	    trace_text_str(track->name != NULL ? track->name : event->label->name);
	uint64_t parent_uuid = uuid_of(thread);

	layout->placement.track_depth = 1;
	if ((event->flags & TRACE_FLAG_LINKED) != 0 && above != NULL &&
	    above->track_depth < MAX_TRACK_DEPTH) {
		parent_uuid = above->uuid;
		layout->placement.track_depth += above->track_depth;
	} else if ((event->flags & TRACE_FLAG_ASYNC) != 0 || track->name != NULL) {
		parent_uuid = trace_perfetto_parent_of(writer, track);
	} else {
		name = (event->flags & TRACE_FLAG_SUMMARY) != 0 ? TRACE_STR("summary")
								: TRACE_STR("overlapping");
	}
	layout->pool_key = trace_hash_mix(parent_uuid, trace_hash(name)) | 1;
	layout->placement.uuid = borrow(writer, layout->pool_key, parent_uuid, name);
	layout->placement.depth = 1;
	layout->placement.is_endless = is_unfinished(event);
}

/*
 * A slice that gets no end event holds all that follows on its track. So an unfinished one can do
 * without only if nothing follows there: neither a later slice, nor the end of its parent.
 */
struct layout
trace_perfetto_place(struct writer *writer, struct task *thread, const struct trace_event *event)
{
	int64_t end = trace_event_end(event);
	struct layout layout = {
		.placement = { .end = end, .free_from = TRACE_NONE, .instant_ts = TRACE_NONE },
		.is_instant = event->type != TRACE_TYPE_SLICE,
		.is_stored =
		    writer->ends.count * OPEN_SLICE_BYTES > writer->max_bytes / MEMORY_SHARE
	};
	struct ancestor ancestor = { 0 };

	find_ancestor(writer, event, &ancestor);

	struct placement *above = ancestor.placement;

	/* A stored slice has its end event already, so nothing can start under it at that time. */
	if (above != NULL && has_room_for(above, event) &&
	    (ancestor.open != NULL || event->ts < above->end)) {
		layout.placement.is_endless =
		    is_unfinished(event) && above->is_endless && end == above->end;
		nest(writer, &layout, above, ancestor.open, event);
		if (ancestor.open == NULL)
			store(writer, ancestor.id, above);
	} else if ((event->flags & (TRACE_FLAG_ASYNC | TRACE_FLAG_SUMMARY)) == 0 &&
	    event->track->name == NULL && has_room_for(&thread->root.placement, event)) {
		layout.placement.is_endless = is_unfinished(event) &&
		    end >= trace_perfetto_facts_of(writer, event->track)->last_end;
		nest(writer, &layout, &thread->root.placement, &thread->root, event);
	} else {
		place_apart(writer, &layout, thread, above, event);
	}
	writer->displaced_count += layout.placement.depth == 1 && event->depth > 0 &&
	    (above != NULL || (event->flags & TRACE_FLAG_LINKED) != 0);
	writer->shortened_count += is_unfinished(event) && !layout.placement.is_endless;
	return layout;
}

/*
 * When too many slices are open, the end of each further one is written at once, which Perfetto's
 * sort puts right, and its placement is stored for its children.
 */
void
trace_perfetto_open_slice(
    struct writer *writer, const struct layout *layout, const struct trace_event *event)
{
	bool has_thread_time = event->tts != TRACE_NONE && event->tdur != TRACE_NONE;
	int64_t end_tts = has_thread_time ? trace_add_clamped(event->tts, event->tdur) : TRACE_NONE;

	if (event->type != TRACE_TYPE_SLICE) {
		if (!layout->is_instant)
			write_end(writer, &layout->placement, TRACE_NONE);
		if (layout->pool_key == 0)
			return;
	} else if (layout->is_stored) {
		write_end(writer, &layout->placement, end_tts);
		store(writer, event->ancestry->slice_id, &layout->placement);
	}
	if (layout->is_stored)
		return;

	struct open_slice *slice = writer->spare_slices;

	if (slice != NULL)
		writer->spare_slices = slice->child;
	else
		slice = trace_arena_alloc(writer->arena, sizeof(*slice));
	*slice = (struct open_slice){ .placement = layout->placement,
		.id = event->ancestry->slice_id,
		.end_tts = end_tts,
		.pool_key = layout->pool_key,
		.parent = layout->parent,
		.is_instant = layout->is_instant,
		.is_open = true };
	if (layout->parent != NULL)
		layout->parent->child = slice;
	if (!layout->is_instant)
		trace_map_put(&writer->open_slices, trace_key_of_slice(slice->id))->pointer = slice;
	trace_heap_push(&writer->ends,
	    (struct trace_heap_item){ layout->placement.end, (uint64_t)slice->id, slice });
}
