#include "sort/presort.h"

#include "model/ancestry.h"

/* Whether one lane writes children or parents first, as far as its complete events have shown. */
struct votes {
	int64_t last_ts, last_end;
	int64_t lead; /* of the votes for children first over those against */
};

struct presorter {
	struct trace_stage stage;
	struct trace_arena *votes_arena;
	struct trace_map votes_by_lane;
	uint64_t last_lane;
	struct votes *last_votes;
	struct trace_batch *held; /* a begin whose end may start the next batch */
	struct trace_buf scratch;
};

/* clang's pairs all have id 0, and those in our own JSON state their depth. */
static bool
starts_pair(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_BEGIN && (event->flags & TRACE_FLAG_ASYNC) != 0 &&
	    (event->depth >= 0 || trace_str_is(trace_text_str(event->id), "0"));
}

static bool
ends_pair(const struct trace_event *begin, const struct trace_event *end)
{
	return end->type == TRACE_TYPE_END && end->ts >= begin->ts &&
	    end->track->key == begin->track->key &&
	    end->label->frame_hash == begin->label->frame_hash &&
	    trace_event_lane(end) == trace_event_lane(begin);
}

static struct votes *
votes_of(struct presorter *presorter, uint64_t lane)
{
	if (presorter->last_votes == NULL || presorter->last_lane != lane) {
		struct trace_map_slot *slot = trace_map_put(&presorter->votes_by_lane, lane);

		if (slot->pointer == NULL) {
			slot->pointer =
			    trace_arena_alloc(presorter->votes_arena, sizeof(struct votes));
			*(struct votes *)slot->pointer = (struct votes){ INT64_MAX, TRACE_NONE, 0 };
		}
		presorter->last_lane = lane;
		presorter->last_votes = slot->pointer;
	}
	return presorter->last_votes;
}

/*
 * A slice that contains the one before it is a vote for children first, and one that lies inside it
 * is a vote against. True if this vote changes the majority.
 */
static bool
vote(struct presorter *presorter, const struct trace_event *slice)
{
	struct votes *votes = votes_of(presorter, trace_event_lane(slice));
	int64_t end = trace_event_end(slice);
	bool holds = slice->ts <= votes->last_ts && end >= votes->last_end;
	bool lies_in = slice->ts >= votes->last_ts && end <= votes->last_end;
	bool was_leading = votes->lead > 0;

	if (votes->last_end != TRACE_NONE)
		votes->lead += holds - lies_in;
	votes->last_ts = slice->ts;
	votes->last_end = end;
	return (votes->lead > 0) != was_leading;
}

static bool
may_vote(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE && event->dur > 0 && event->depth < 0 &&
	    (event->flags & TRACE_FLAG_SUMMARY) == 0;
}

static struct trace_event
order_event_for(const struct trace_event *slice, bool is_children_first)
{
	struct trace_event order_event = *trace_blank_event();

	order_event.type = TRACE_TYPE_CONTROL;
	order_event.phase = TRACE_CONTROL_CHILDREN_FIRST;
	order_event.track = slice->track;
	order_event.label = slice->label;
	order_event.id = slice->id;
	order_event.flags = slice->flags;
	order_event.self = is_children_first;
	return order_event;
}

static void
insert(struct trace_batch *batch, size_t index, struct trace_event event)
{
	trace_batch_add(batch, &event);
	memmove(&batch->events[index + 1], &batch->events[index],
	    (batch->count - 1 - index) * sizeof(event));
	batch->events[index] = event;
}

static void
scan(struct presorter *presorter, struct trace_batch *batch)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (TRACE_UNLIKELY(starts_pair(event))) {
			if (i + 1 == batch->count && !batch->ends_source) {
				presorter->held = trace_batch_copy(batch, i, 1);
				break;
			}
			if (i + 1 < batch->count && ends_pair(event, event + 1))
				trace_event_join(
				    batch->arena, &presorter->scratch, event, &batch->events[++i]);
		}
		if (event != &batch->events[kept])
			batch->events[kept] = *event;
		event = &batch->events[kept++];
		if (may_vote(event) && vote(presorter, event)) {
			insert(
			    batch, kept++, order_event_for(event, presorter->last_votes->lead > 0));
			i++;
		}
	}
	batch->count = kept;
}

static void
forget_votes(struct presorter *presorter)
{
	trace_arena_release(presorter->votes_arena);
	presorter->votes_arena = trace_arena_new(0);
	trace_map_clear(&presorter->votes_by_lane);
	presorter->last_votes = NULL;
}

static int
presorter_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct presorter *presorter = (struct presorter *)stage;
	struct trace_batch *held = presorter->held;

	if (held != NULL) {
		presorter->held = NULL;
		trace_event_move_whole(batch->arena, held->events);
		insert(batch, 0, held->events[0]);
		trace_batch_free(held);
	}
	if (batch->order == TRACE_UNORDERED)
		scan(presorter, batch);
	/* A watermark must not overtake the begin. */
	if (presorter->held != NULL && batch->watermark != TRACE_NONE)
		batch->watermark = TRACE_MIN(batch->watermark, presorter->held->events[0].ts);
	if (batch->ends_source)
		forget_votes(presorter);
	return trace_stage_pass(stage, batch);
}

static int
presorter_finish(struct trace_stage *stage)
{
	struct presorter *presorter = (struct presorter *)stage;
	struct trace_batch *held = presorter->held;

	presorter->held = NULL;
	return held != NULL ? trace_stage_pass(stage, held) : 0;
}

static void
presorter_free(struct trace_stage *stage)
{
	struct presorter *presorter = (struct presorter *)stage;

	trace_arena_release(presorter->votes_arena);
	trace_map_free(&presorter->votes_by_lane);
	trace_batch_free(presorter->held);
	trace_buf_free(&presorter->scratch);
	free(presorter);
}

struct trace_stage *
trace_presorter_new(void)
{
	struct presorter *presorter = TRACE_NEW(struct presorter);

	presorter->stage = (struct trace_stage){
		.push = presorter_push, .finish = presorter_finish, .free = presorter_free
	};
	presorter->votes_arena = trace_arena_new(0);
	return &presorter->stage;
}
