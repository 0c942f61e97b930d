#include "sort/settle.h"

#include "model/ancestry.h"

/* How one lane orders its complete events. */
struct poll {
	int64_t last_ts, last_end;
	int64_t lead; /* of the votes for children first over those against */
};

struct settler {
	struct trace_stage stage;
	struct trace_arena *polls_arena;
	struct trace_map polls;
	uint64_t last_lane;
	struct poll *last_poll;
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

static struct poll *
poll_of(struct settler *settler, uint64_t lane)
{
	if (settler->last_poll == NULL || settler->last_lane != lane) {
		struct trace_map_slot *slot = trace_map_put(&settler->polls, lane);

		if (slot->pointer == NULL) {
			slot->pointer =
			    trace_arena_alloc(settler->polls_arena, sizeof(struct poll));
			*(struct poll *)slot->pointer = (struct poll){ INT64_MAX, TRACE_NONE, 0 };
		}
		settler->last_lane = lane;
		settler->last_poll = slot->pointer;
	}
	return settler->last_poll;
}

/* A slice votes if it holds the one before, or lies in it. True if that turns the majority. */
static bool
vote(struct settler *settler, const struct trace_event *slice)
{
	struct poll *poll = poll_of(settler, trace_event_lane(slice));
	int64_t end = trace_event_end(slice);
	bool holds = slice->ts <= poll->last_ts && end >= poll->last_end;
	bool lies_in = slice->ts >= poll->last_ts && end <= poll->last_end;
	bool was_leading = poll->lead > 0;

	if (poll->last_end != TRACE_NONE)
		poll->lead += holds - lies_in;
	poll->last_ts = slice->ts;
	poll->last_end = end;
	return (poll->lead > 0) != was_leading;
}

static bool
votes(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE && event->dur > 0 && event->depth < 0 &&
	    (event->flags & TRACE_FLAG_SUMMARY) == 0;
}

static struct trace_event
verdict_on(const struct trace_event *slice, bool is_children_first)
{
	struct trace_event verdict = *trace_blank_event();

	verdict.type = TRACE_TYPE_CONTROL;
	verdict.phase = TRACE_CONTROL_CHILDREN_FIRST;
	verdict.track = slice->track;
	verdict.label = slice->label;
	verdict.id = slice->id;
	verdict.flags = slice->flags;
	verdict.self = is_children_first;
	return verdict;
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
settle(struct settler *settler, struct trace_batch *batch)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (TRACE_UNLIKELY(starts_pair(event))) {
			if (i + 1 == batch->count && !batch->ends_source) {
				settler->held = trace_batch_copy(batch, i, 1);
				break;
			}
			if (i + 1 < batch->count && ends_pair(event, event + 1))
				trace_event_join(
				    batch->arena, &settler->scratch, event, &batch->events[++i]);
		}
		if (event != &batch->events[kept])
			batch->events[kept] = *event;
		event = &batch->events[kept++];
		if (votes(event) && vote(settler, event)) {
			insert(batch, kept++, verdict_on(event, settler->last_poll->lead > 0));
			i++;
		}
	}
	batch->count = kept;
}

static void
forget_polls(struct settler *settler)
{
	trace_arena_release(settler->polls_arena);
	settler->polls_arena = trace_arena_new(0);
	trace_map_clear(&settler->polls);
	settler->last_poll = NULL;
}

static int
settler_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct settler *settler = (struct settler *)stage;
	struct trace_batch *held = settler->held;

	if (held != NULL) {
		settler->held = NULL;
		trace_event_move(batch->arena, held->events);
		held->events->stack = trace_stack_copy(batch->arena, held->events->stack);
		held->events->ancestry =
		    trace_ancestry_copy(batch->arena, held->events->ancestry, 0, NULL);
		insert(batch, 0, held->events[0]);
		trace_batch_free(held);
	}
	if (batch->order == TRACE_UNORDERED)
		settle(settler, batch);
	/* A watermark must not overtake the begin. */
	if (settler->held != NULL && batch->watermark != TRACE_NONE)
		batch->watermark = TRACE_MIN(batch->watermark, settler->held->events[0].ts);
	if (batch->ends_source)
		forget_polls(settler);
	return trace_stage_pass(stage, batch);
}

static int
settler_finish(struct trace_stage *stage)
{
	struct settler *settler = (struct settler *)stage;
	struct trace_batch *held = settler->held;

	settler->held = NULL;
	return held != NULL ? trace_stage_pass(stage, held) : 0;
}

static void
settler_free(struct trace_stage *stage)
{
	struct settler *settler = (struct settler *)stage;

	trace_arena_release(settler->polls_arena);
	trace_map_free(&settler->polls);
	trace_batch_free(settler->held);
	trace_buf_free(&settler->scratch);
	free(settler);
}

struct trace_stage *
trace_settler_new(void)
{
	struct settler *settler = TRACE_NEW(struct settler);

	settler->stage = (struct trace_stage){
		.push = settler_push, .finish = settler_finish, .free = settler_free
	};
	settler->polls_arena = trace_arena_new(0);
	return &settler->stage;
}
