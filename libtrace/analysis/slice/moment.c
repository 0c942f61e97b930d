/*
 * At one time on one lane, what ends comes before what starts:
 *  1. begins, ends and instants, as written, up to the last end;
 *  2. complete events that end now are closed;
 *  3. complete events of length zero, which lie only in what is strictly around them;
 *  4. the rest as written, but with all complete events in the place of the first, longest first.
 * Events of no length that state their parent go before these steps if it ends now, else after.
 */
#include "analysis/slice/moment.h"

static bool
is_stated_point(const struct trace_event *event)
{
	return event->depth >= 0 && event->type >= TRACE_TYPE_SLICE && event->dur <= 0;
}

static bool
is_long_complete(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE && event->dur > 0;
}

static void
nest_as_written(struct nest *nest, struct lane *lane, const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_BEGIN)
		trace_nest_begin(nest, lane, event);
	else if (event->type == TRACE_TYPE_END)
		trace_nest_end(nest, lane, event);
	else if (is_long_complete(event))
		trace_nest_complete(nest, lane, event);
	else
		trace_nest_leaf(nest, lane, event);
}

void
trace_moment_pass(struct moment *moment, struct nest *nest, const struct trace_event *event)
{
	if (trace_event_is_control(event, TRACE_CONTROL_CHILDREN_FIRST)) {
		trace_map_put(&moment->children_first, trace_event_lane(event))->number =
		    event->self != 0;
		return;
	}

	struct trace_event *copy = trace_nest_emit(nest, event);

	if (copy->type == TRACE_TYPE_SLICE && copy->stack == NULL) {
		copy->stack = trace_stack_new(nest->out->arena, NULL, copy->label);
		copy->depth = 0;
		copy->self = copy->dur;
		copy->flags &= (uint16_t)~TRACE_FLAG_STATED;
	}
}

static void
add_start(struct moment *moment, struct moment_entry *entry, size_t index)
{
	struct lane *lane = entry->lane;
	const struct trace_map_slot *verdict = trace_map_find(&moment->children_first, lane->key);

	lane->first_complete = TRACE_MIN(lane->first_complete, index);
	*TRACE_PUSH(moment->starts) = (struct moment_start){ lane->first_complete,
		verdict != NULL && verdict->number != 0 ? ~index : index, entry };
}

static void
gather(struct moment *moment, struct nest *nest, const struct trace_event *events, size_t count)
{
	moment->serial++;
	moment->entries.count = moment->starts.count = 0;
	for (size_t i = 0; i < count; i++) {
		*TRACE_PUSH(moment->entries) = (struct moment_entry){ &events[i],
			trace_event_nests(&events[i]) ? trace_nest_lane(nest, &events[i]) : NULL,
			false };
	}
	for (size_t i = 0; i < count; i++) {
		struct lane *lane = moment->entries.items[i].lane;

		if (lane == NULL)
			continue;
		if (lane->moment != moment->serial) {
			lane->moment = moment->serial;
			lane->ends_until = 0;
			lane->knows_around = false;
			lane->first_complete = SIZE_MAX;
		}
		if (events[i].type == TRACE_TYPE_END)
			lane->ends_until = i + 1;
		else if (is_long_complete(&events[i]))
			add_start(moment, &moment->entries.items[i], i);
	}
}

static int
compare_starts(const void *left, const void *right)
{
	const struct moment_start *a = left, *b = right;
	const struct trace_event *first = a->entry->event, *second = b->entry->event;

	if (a->lane_rank != b->lane_rank)
		return a->lane_rank < b->lane_rank ? -1 : 1;
	if (first->depth != second->depth)
		return first->depth < second->depth ? -1 : 1;
	if (first->dur != second->dur)
		return first->dur > second->dur ? -1 : 1;
	return a->tie_rank < b->tie_rank ? -1 : 1;
}

/* Most moments have a handful, for which qsort() costs more than it saves. */
static void
sort_starts(struct moment_start *starts, size_t count)
{
	if (count > 12) {
		qsort(starts, count, sizeof(*starts), compare_starts);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct moment_start start = starts[i];
		size_t at = i;

		for (; at > 0 && compare_starts(&start, &starts[at - 1]) < 0; at--)
			starts[at] = starts[at - 1];
		starts[at] = start;
	}
}

/* Any number of begins of this moment may lie above the parent, so it is looked for once. */
static void
nest_empty(struct nest *nest, struct lane *lane, const struct trace_event *event)
{
	if (!lane->knows_around)
		lane->around = trace_nest_around(lane, event);
	lane->knows_around = true;
	trace_nest_leaf_in(nest, lane->around, event);
}

static void
nest_what_ends(struct moment *moment, struct nest *nest)
{
	struct moment_entry *entries = moment->entries.items;
	size_t count = moment->entries.count;

	for (size_t i = 0; i < count; i++) {
		const struct trace_event *event = entries[i].event;

		if (entries[i].lane == NULL)
			continue;
		if (is_stated_point(event)) {
			entries[i].is_done =
			    trace_nest_stated_point(nest, entries[i].lane, event, false);
		} else if (i < entries[i].lane->ends_until && event->type != TRACE_TYPE_SLICE) {
			nest_as_written(nest, entries[i].lane, event);
			entries[i].is_done = true;
		}
	}
	trace_nest_close_until(nest, entries[0].event->ts);
	for (size_t i = 0; i < count; i++) {
		const struct trace_event *event = entries[i].event;

		if (entries[i].lane != NULL && event->type == TRACE_TYPE_SLICE && event->dur == 0 &&
		    event->depth < 0)
			nest_empty(nest, entries[i].lane, event);
	}
}

static void
nest_what_starts(struct moment *moment, struct nest *nest)
{
	const struct moment_entry *entries = moment->entries.items;
	const struct moment_start *starts = moment->starts.items;
	size_t count = moment->entries.count, started = 0;

	sort_starts(moment->starts.items, moment->starts.count);
	for (size_t i = 0; i < count; i++) {
		const struct trace_event *event = entries[i].event;

		for (; started < moment->starts.count && starts[started].lane_rank == i; started++)
			trace_nest_complete(nest, entries[i].lane, starts[started].entry->event);
		if (entries[i].lane == NULL)
			trace_moment_pass(moment, nest, event);
		else if (!entries[i].is_done && event->type != TRACE_TYPE_SLICE &&
		    !is_stated_point(event))
			nest_as_written(nest, entries[i].lane, event);
	}
	for (size_t i = 0; i < count; i++) {
		if (entries[i].lane != NULL && !entries[i].is_done &&
		    is_stated_point(entries[i].event))
			trace_nest_stated_point(nest, entries[i].lane, entries[i].event, true);
	}
}

void
trace_moment_nest(
    struct moment *moment, struct nest *nest, const struct trace_event *events, size_t count)
{
	if (count == 1 && !is_stated_point(events)) {
		if (events->type != TRACE_TYPE_END)
			trace_nest_close_until(nest, events->ts);
		nest_as_written(nest, trace_nest_lane(nest, events), events);
		return;
	}
	gather(moment, nest, events, count);
	nest_what_ends(moment, nest);
	nest_what_starts(moment, nest);
}

void
trace_moment_free(struct moment *moment)
{
	trace_map_free(&moment->children_first);
	free(moment->entries.items);
	free(moment->starts.items);
}
