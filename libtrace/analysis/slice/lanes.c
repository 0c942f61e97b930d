#include "analysis/slice/lanes.h"

/* The begin that an end names is nearly always near the top. Past this, the lane gets an index. */
enum { MAX_SEARCHED = 16 };

static struct trace_list *
lanes_of_input(struct lanes *lanes, const struct trace_track *track)
{
	/* A thread that all inputs share ends with none of them. */
	uint64_t input = (track->traits & TRACE_TRACK_SAME_HOST) != 0 ? UINT64_MAX : track->input;
	struct trace_map_slot *slot = trace_map_put(&lanes->inputs, trace_hash_mix(0, input));

	if (slot->pointer == NULL) {
		slot->pointer = trace_arena_alloc(lanes->arena, sizeof(struct trace_list));
		trace_list_init(slot->pointer);
	}
	return slot->pointer;
}

static struct lane *
new_lane(struct lanes *lanes, const struct trace_event *event, uint64_t key, uint64_t family_key)
{
	if (lanes->arena == NULL)
		lanes->arena = trace_arena_new(0);

	struct trace_map_slot *family = trace_map_put(&lanes->families, family_key);
	struct lane *lane = lanes->spare.count > 0 ? lanes->spare.items[--lanes->spare.count]
						   : trace_arena_alloc(lanes->arena, sizeof(*lane));

	*lane = (struct lane){ .key = key,
		.closed_ts = TRACE_NONE,
		.family_key = family_key,
		.next_kin = family->pointer };
	family->pointer = lane;
	trace_list_init(&lane->candidates);
	trace_list_init(&lane->uncrossed);
	trace_list_init(&lane->begins);
	trace_list_append(lanes_of_input(lanes, event->track), &lane->in_input);
	if ((event->flags & TRACE_FLAG_ASYNC) != 0)
		trace_lanes_note_idle(lanes, lane);
	return lane;
}

struct lane *
trace_lanes_find(struct lanes *lanes, const struct trace_event *event, bool allows_new_family)
{
	uint64_t family_key = trace_event_lane_family(event),
		 key = trace_lane_in_family(event, family_key);
	struct lane *lane = trace_map_get(&lanes->families, family_key);

	if (lane == NULL && !allows_new_family)
		return NULL;
	while (lane != NULL && lane->key != key)
		lane = lane->next_kin;
	if (lane == NULL)
		lane = new_lane(lanes, event, key, family_key);
	if ((event->flags & TRACE_FLAG_ASYNC) == 0)
		lanes->recent[key % TRACE_COUNT_OF(lanes->recent)] = lane;
	return lane;
}

void
trace_lanes_note_idle(struct lanes *lanes, struct lane *lane)
{
	if (!lane->is_listed_idle)
		*TRACE_PUSH(lanes->idle) = lane;
	lane->is_listed_idle = true;
}

void
trace_lanes_free_idle(struct lanes *lanes)
{
	while (lanes->idle.count > 0) {
		struct lane *lane = lanes->idle.items[--lanes->idle.count];

		lane->is_listed_idle = false;
		if (lane->open_count > 0)
			continue;

		struct trace_map_slot *family = trace_map_find(&lanes->families, lane->family_key);
		struct lane *first = family->pointer, **place = &first;

		while (*place != lane)
			place = &(*place)->next_kin;
		*place = lane->next_kin;
		if ((family->pointer = first) == NULL)
			trace_map_remove(&lanes->families, lane->family_key);
		trace_list_remove(&lane->in_input);
		lanes->recent[lane->key % TRACE_COUNT_OF(lanes->recent)] = NULL;
		*TRACE_PUSH(lanes->spare) = lane;
	}
}

void
trace_lanes_list_open(struct lanes *lanes, const struct trace_track *track, struct lane_list *list)
{
	struct trace_map_slot *input = track != NULL
	    ? trace_map_find(&lanes->inputs, trace_hash_mix(0, track->input))
	    : trace_map_next(&lanes->inputs, NULL);

	for (; input != NULL;
	     input = track != NULL ? NULL : trace_map_next(&lanes->inputs, input)) {
		struct trace_list *head = input->pointer;

		for (struct trace_list *node = head->after; node != head; node = node->after) {
			struct lane *lane = TRACE_LIST_ITEM(head, node, struct lane, in_input);

			trace_lanes_note_idle(lanes, lane);
			if (trace_lane_top_begin(lane) != NULL)
				*TRACE_PUSH(*list) = lane;
		}
	}
}

void
trace_lanes_free(struct lanes *lanes)
{
	trace_map_free(&lanes->families);
	trace_map_free(&lanes->inputs);
	trace_map_free(&lanes->named_begins);
	free(lanes->idle.items);
	free(lanes->spare.items);
	trace_arena_release(lanes->arena);
}

static struct open_slice *
begin_at(const struct lane *lane, const struct trace_list *node)
{
	return TRACE_LIST_ITEM(&lane->begins, node, struct open_slice, begun);
}

static uint64_t
name_key(const struct lane *lane, const struct trace_event *event)
{
	return trace_hash_mix(lane->key, trace_text_hash(event->label->name));
}

/* The indexed begins are always the outermost, so this adds those that follow the last of them. */
static void
index_begins(struct lanes *lanes, struct lane *lane)
{
	struct trace_list *last = lane->begins.before;

	while (last != &lane->begins && !begin_at(lane, last)->is_indexed)
		last = last->before;
	for (struct open_slice *begin; (begin = begin_at(lane, last = last->after)) != NULL;) {
		struct trace_map_slot *slot =
		    trace_map_put(&lanes->named_begins, name_key(lane, &begin->event));
		struct open_slice *namesake = slot->pointer;

		trace_list_init(&begin->namesakes);
		if (namesake != NULL)
			trace_list_append(namesake->namesakes.after, &begin->namesakes);
		slot->pointer = begin;
		begin->is_indexed = true;
	}
}

void
trace_lanes_unindex_begin(struct lanes *lanes, struct open_slice *begin)
{
	uint64_t key = name_key(begin->lane, &begin->event);
	struct trace_map_slot *slot = trace_map_find(&lanes->named_begins, key);

	if (begin->namesakes.before == &begin->namesakes)
		trace_map_remove(&lanes->named_begins, key);
	else if (slot->pointer == begin)
		slot->pointer = TRACE_LIST_ITEM(
		    &begin->namesakes, begin->namesakes.before, struct open_slice, namesakes);
	trace_list_remove(&begin->namesakes);
	begin->is_indexed = false;
}

static struct open_slice *
search_lane(struct lanes *lanes, struct lane *lane, const struct trace_event *end)
{
	struct open_slice *begin = trace_lane_top_begin(lane);
	const struct trace_text *name = end->label->name;

	for (int searched = 0; searched < MAX_SEARCHED; searched++) {
		if (begin == NULL || name == NULL || name->len == 0 ||
		    trace_text_hash(begin->event.label->name) == name->hash)
			return begin;
		begin = begin_at(lane, begin->begun.before);
	}
	index_begins(lanes, lane);
	return trace_map_get(&lanes->named_begins, name_key(lane, end));
}

/* An async end with no begin in its own process takes the earliest match in another. */
struct open_slice *
trace_lanes_search_begin(struct lanes *lanes, struct lane *lane, const struct trace_event *end)
{
	struct open_slice *found = search_lane(lanes, lane, end);

	if (found != NULL)
		return found;
	for (lane = trace_map_get(&lanes->families, lane->family_key); lane != NULL;
	     lane = lane->next_kin) {
		struct open_slice *begin = search_lane(lanes, lane, end);

		if (begin != NULL && (found == NULL || begin->serial < found->serial))
			found = begin;
	}
	return found;
}
