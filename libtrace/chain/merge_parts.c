#include "chain/merge_parts.h"

#include "base/number.h"
#include "model/value.h"
#include "stream/parts.h"

static bool
opens_part(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_META && event->phase == TRACE_META_MEMBER &&
	    trace_str_is(trace_text_str(event->label->name), TRACE_PART_KEY);
}

/* 0 if it is absent or out of range. */
static uint32_t
number_in(struct trace_str object, struct trace_str key)
{
	int64_t number;

	return trace_parse_integer(trace_value_text(trace_value_member(object, key)), &number) &&
		number > 0 && number <= UINT32_MAX
	    ? (uint32_t)number
	    : 0;
}

static struct trace_part
enter_part(struct trace_part_merger *merger, const struct trace_event *member)
{
	struct trace_str args = trace_text_str(member->args);
	uint64_t series = trace_hash(trace_value_member(args, TRACE_STR("trace")));
	uint64_t part = trace_text_hash(member->args);

	if (trace_map_find(&merger->seen_parts, part) != NULL) {
		trace_map_clear(&merger->seen_parts);
		trace_map_clear(&merger->seen_events);
		merger->round++;
	}
	trace_map_put(&merger->seen_parts, part);
	merger->trace_id = 1 | trace_hash_mix(merger->round, series);
	return (struct trace_part){ .series = series | 1,
		.number = number_in(args, TRACE_STR("part")),
		.first = 1,
		.last = number_in(args, TRACE_STR("of")) };
}

/* Removes the event's number among the shared ones, and gives it; absent if it has none. */
static struct trace_str
take_number(struct trace_buf *scratch, struct trace_arena *arena, struct trace_event *event)
{
	struct trace_cursor rest = trace_value_enter(trace_text_str(event->extra));
	struct trace_str key, number;

	if (!trace_value_next_member(&rest, &key, &number) || !trace_str_is(key, TRACE_SHARED_KEY))
		return TRACE_NO_STR;
	scratch->len = 0;
	trace_value_put_tag(scratch, TRACE_VALUE_OBJECT);
	trace_buf_put_str(scratch, trace_str_between(rest.at, rest.end));
	event->extra =
	    *rest.at != TRACE_VALUE_CLOSE ? trace_text_new(arena, trace_buf_str(scratch)) : NULL;
	return number;
}

static bool
is_repeat(struct trace_part_merger *merger, struct trace_arena *arena, struct trace_event *event)
{
	bool follows_dropped_begin = merger->drops_end;

	if ((event->flags & TRACE_FLAG_CARRIED) != 0)
		return merger->drops_carried;
	merger->drops_end = merger->drops_carried = false;
	if (event->type == TRACE_TYPE_END || event->extra == NULL)
		return follows_dropped_begin && event->type == TRACE_TYPE_END;

	struct trace_str number = take_number(&merger->scratch, arena, event);
	uint64_t key = trace_hash_mix(merger->trace_id, trace_hash(number));

	if (number.bytes == NULL || trace_map_put(&merger->seen_events, key)->number++ == 0)
		return false;
	merger->drops_end = event->type == TRACE_TYPE_BEGIN;
	merger->drops_carried = true;
	return true;
}

void
trace_merge_parts(struct trace_part_merger *merger, struct trace_batch *batch)
{
	size_t kept = 0, next = batch->count > 0 && opens_part(batch->events);

	if (next > 0)
		batch->part = enter_part(merger, batch->events);
	if (merger->trace_id == 0)
		return;
	for (; next < batch->count; next++) {
		if (!is_repeat(merger, batch->arena, &batch->events[next]))
			batch->events[kept++] = batch->events[next];
	}
	batch->count = kept;
	batch->recording_id = merger->trace_id;
	if (batch->ends_source)
		merger->trace_id = 0;
}

void
trace_part_merger_free(struct trace_part_merger *merger)
{
	trace_map_free(&merger->seen_parts);
	trace_map_free(&merger->seen_events);
	trace_buf_free(&merger->scratch);
}
