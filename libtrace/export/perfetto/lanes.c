/*
 * Lays slices out on lanes, and writes their ends. An async slice, or one that cannot nest on its
 * thread, borrows a lane; so their number follows how many are open at once.
 */
#include "export/perfetto/writer.h"

enum {
	MAX_LANE_DEPTH = 250, /* some versions of Perfetto drop what is deeper than 255 */
	MAX_LANES_TRIED = 8,
};

static const struct open_slice *
top_of(const struct lane *lane)
{
	return lane->open.count > 0 ? &lane->open.items[lane->open.count - 1] : NULL;
}

static void
give_back(struct writer *writer, struct lane *lane)
{
	if (lane->older != NULL)
		lane->older->newer = lane->newer;
	if (lane->newer != NULL)
		lane->newer->older = lane->older;
	else if (lane->older != NULL)
		trace_map_put(&writer->borrowers, lane->borrower_key)->pointer = lane->older;
	else
		trace_map_remove(&writer->borrowers, lane->borrower_key);

	struct trace_map_slot *pool = trace_map_put(&writer->pools, lane->pool_key);

	lane->older = pool->pointer;
	pool->pointer = lane;
}

/* Ends the slices that are over by ts. One that ends just then stays if its stack is kept_hash. */
static void
end_slices(struct writer *writer, struct lane *lane, int64_t ts, uint64_t kept_hash)
{
	struct trace_buf *out = &writer->out;

	for (const struct open_slice *top; (top = top_of(lane)) != NULL && top->end <= ts;) {
		if (top->end == ts && kept_hash != 0 && top->stack_hash == kept_hash)
			return;
		trace_perfetto_open_packet(writer, top->end, false);

		size_t mark = trace_proto_open(out, PACKET_TRACK_EVENT);

		trace_proto_put_varint(out, EVENT_TYPE, EVENT_IS_END);
		trace_proto_put_varint(out, EVENT_TRACK_UUID, lane->uuid);
		if (top->end_tts != TRACE_NONE)
			trace_proto_put_varint(
			    out, EVENT_THREAD_TIME_US, (uint64_t)(top->end_tts / 1000));
		trace_proto_close(out, mark);
		trace_perfetto_close_packet(writer);
		lane->last_ts = top->end;
		if (--lane->open.count == 0 && lane->pool_key != 0)
			give_back(writer, lane);
	}
}

void
trace_perfetto_end_until(struct writer *writer, int64_t ts)
{
	while (writer->ends.count > 0 && writer->ends.items[0].time <= ts) {
		int64_t end = writer->ends.items[0].time;

		end_slices(writer, trace_heap_pop(&writer->ends), end, 0);
	}
}

/* Of two lanes that can take the event, prefers the one whose top slice started last. */
static struct lane *
better_lane(
    struct writer *writer, struct lane *best, struct lane *lane, const struct trace_event *event)
{
	end_slices(writer, lane, event->ts, event->dur > 0 ? 0 : parent_hash(event));

	const struct open_slice *top = top_of(lane);

	if (event->ts < lane->last_ts)
		return best;
	if (top == NULL)
		return best == NULL && lane->pool_key == 0 ? lane : best;
	if (trace_event_end(event) > top->end || lane->open.count >= MAX_LANE_DEPTH)
		return best;
	return best == NULL || top->start > top_of(best)->start ||
		(top->start == top_of(best)->start && top->stack_hash == parent_hash(event))
	    ? lane
	    : best;
}

/* An async lane is named for its first slice, or for the track that it was read from. */
static struct trace_str
lane_name(const struct trace_event *event)
{
	struct trace_str id = trace_text_str(event->id);
	const char *at = (event->flags & TRACE_FLAG_ID_TRACK) != 0 && id.len > 0
	    ? memrchr(id.bytes, '@', id.len)
	    : NULL;

	if ((event->flags & TRACE_FLAG_ASYNC) == 0)
		return TRACE_STR("overlapping");
	return at != NULL ? trace_str_between(id.bytes, at) : trace_text_str(event->label->name);
}

static struct lane *
borrow(struct writer *writer, const struct task *thread, const struct trace_event *event)
{
	const struct task *owner = (event->flags & TRACE_FLAG_ASYNC) == 0
	    ? thread
	    : trace_perfetto_process_of(writer, event->track, TRACE_NO_STR);
	struct trace_str name = lane_name(event);
	uint64_t pool_key = trace_hash_mix(owner->lane.uuid, trace_hash(name)) | 1;
	struct trace_map_slot *pool = trace_map_put(&writer->pools, pool_key);
	struct lane *lane = pool->pointer;

	if (lane != NULL && lane->last_ts <= event->ts) {
		pool->pointer = lane->older;
	} else {
		lane = trace_arena_alloc(writer->arena, sizeof(*lane));
		trace_perfetto_add_lane(
		    writer, lane, trace_perfetto_describe(writer, owner->lane.uuid, name, false));
		lane->pool_key = pool_key;
	}
	lane->borrower_key = trace_event_lane(event);

	struct trace_map_slot *newest = trace_map_put(&writer->borrowers, lane->borrower_key);

	lane->newer = NULL;
	lane->older = newest->pointer;
	if (lane->older != NULL)
		lane->older->newer = lane;
	return newest->pointer = lane;
}

struct lane *
trace_perfetto_enter(struct writer *writer, struct task *thread, const struct trace_event *event)
{
	struct lane *best = NULL,
		    *lane = trace_map_get(&writer->borrowers, trace_event_lane(event));

	for (int tried = 0; lane != NULL && tried < MAX_LANES_TRIED; tried++) {
		struct lane *older = lane->older; /* trying a lane may give it back */

		best = better_lane(writer, best, lane, event);
		lane = older;
	}
	if ((event->flags & TRACE_FLAG_ASYNC) == 0)
		best = better_lane(writer, best, &thread->lane, event);
	if (best == NULL)
		best = borrow(writer, thread, event);
	best->last_ts = event->ts;
	if (event->type != TRACE_TYPE_SLICE) {
		if (best->open.count == 0 && best->pool_key != 0)
			give_back(writer, best);
		return best;
	}

	bool has_thread_time = event->tts != TRACE_NONE && event->tdur != TRACE_NONE;

	*TRACE_PUSH(best->open) = (struct open_slice){ event->ts, trace_event_end(event),
		has_thread_time ? trace_add_clamped(event->tts, event->tdur) : TRACE_NONE,
		event->stack != NULL ? event->stack->hash : 0 };
	trace_heap_push(
	    &writer->ends, (struct trace_heap_item){ trace_event_end(event), best->uuid, best });
	return best;
}
