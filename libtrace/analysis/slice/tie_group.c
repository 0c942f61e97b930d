/*
 * At one time, on one lane, what ends comes before what starts:
 *  1. Events that state their depth open, the shallowest first. Their parent may be ending now.
 *  2. Begins, ends and instants are taken as they were written, up to the last end.
 *  3. The complete events that end now are closed.
 *  4. Complete events of no length go under the slice that lies strictly around them.
 *  5. The rest are taken as they were written, except that complete events change places with each
 *     other so that the longest comes first.
 * A flow point is bound where it was written, or last of all if complete events start on its lane.
 */
#include "analysis/slice/tie_group.h"

#include "analysis/slice/flows.h"

static bool
is_stated(const struct trace_event *event)
{
	return event->depth >= 0 &&
	    (event->type == TRACE_TYPE_SLICE || event->type == TRACE_TYPE_INSTANT);
}

static bool
is_long_complete(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE && event->dur > 0;
}

/* Stated events go by depth, and the others lane by lane, the longest first. */
static int
compare_starts(const void *left, const void *right)
{
	const struct tie_start *a = left, *b = right;
	const struct trace_event *first = a->entry->event, *second = b->entry->event;

	if (first->depth != second->depth)
		return (uint32_t)first->depth < (uint32_t)second->depth ? -1 : 1;
	if (a->entry->lane != b->entry->lane)
		return a->entry->lane->key < b->entry->lane->key ? -1 : 1;
	if (first->dur != second->dur)
		return first->dur > second->dur ? -1 : 1;
	return a->rank < b->rank ? -1 : 1;
}

/* Most groups have a handful, for which qsort() costs more than it saves. */
static void
sort_starts(struct tie_start *starts, size_t count)
{
	if (count > 12) {
		qsort(starts, count, sizeof(*starts), compare_starts);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct tie_start start = starts[i];
		size_t at = i;

		for (; at > 0 && compare_starts(&start, &starts[at - 1]) < 0; at--)
			starts[at] = starts[at - 1];
		starts[at] = start;
	}
}

static void
survey(struct tie_group *group)
{
	group->serial++;
	group->starts.count = 0;
	for (size_t i = 0; i < group->entries.count; i++) {
		struct tie_entry *entry = &group->entries.items[i];
		struct lane *lane = entry->lane;

		if (lane == NULL)
			continue;
		if (lane->group != group->serial) {
			lane->group = group->serial;
			lane->last_end = 0;
			lane->has_completes = lane->knows_around = false;
		}
		lane->has_completes |= entry->event->type == TRACE_TYPE_SLICE;
		if (entry->event->type == TRACE_TYPE_END) {
			lane->last_end = i + 1;
		} else if (is_stated(entry->event) || is_long_complete(entry->event)) {
			const struct trace_map_slot *habit =
			    trace_map_find(group->children_first, lane->key);

			*TRACE_PUSH(group->starts) = (struct tie_start){ entry,
				habit != NULL && habit->number != 0 ? ~i : i };
		}
	}
	sort_starts(group->starts.items, group->starts.count);
}

static void
nest_entry(struct nester *nester, struct tie_entry *entry)
{
	const struct trace_event *event = entry->event;

	entry->is_done = true;
	if (event->type == TRACE_TYPE_END) {
		entry->id = trace_nest_end(nester, entry->lane, event);
		return;
	}
	if (event->type == TRACE_TYPE_FLOW) {
		entry->id = trace_flow_slice_around(entry->lane, event->ts);
		return;
	}
	/*
	 * This cuts the begins inside an early end, though their own ends may still come. So only a
	 * lane that has had its ends of this time does it.
	 */
	if (entry->lane->last_end > 0)
		trace_nest_close_early_ends(nester);
	if (event->type == TRACE_TYPE_BEGIN)
		entry->id = trace_nest_begin(nester, entry->lane, event, entry->id);
	else if (event->type == TRACE_TYPE_SLICE)
		entry->id = trace_nest_complete(nester, entry->lane, event, entry->id);
	else
		entry->id = trace_nest_instant(nester, entry->lane, event, entry->id);
}

/* Any number of begins of this time may lie above the parent, so it is looked for only once. */
static void
nest_empty(struct nester *nester, struct tie_entry *entry)
{
	struct lane *lane = entry->lane;

	if (!lane->knows_around)
		lane->around = trace_nest_around(lane, entry->event);
	lane->knows_around = entry->is_done = true;
	entry->id = trace_nest_leaf(nester, lane, entry->event, entry->id, lane->around);
}

static bool
is_waiting(const struct tie_entry *entry)
{
	return entry->lane != NULL && !entry->is_done;
}

void
trace_tie_group_nest(struct tie_group *group, struct nester *nester)
{
	survey(group);

	struct tie_entry *entries = group->entries.items, *end = entries + group->entries.count;
	const struct tie_start *starts = group->starts.items;
	int64_t now = entries->event->ts;
	size_t stated = 0;

	for (; stated < group->starts.count && is_stated(starts[stated].entry->event); stated++)
		nest_entry(nester, starts[stated].entry);
	for (size_t i = group->starts.count; i-- > stated;)
		starts[i].entry->lane->next_complete = i;
	for (struct tie_entry *entry = entries; entry < end; entry++) {
		if (is_waiting(entry) && (size_t)(entry - entries) < entry->lane->last_end &&
		    entry->event->type != TRACE_TYPE_SLICE)
			nest_entry(nester, entry);
	}
	trace_nest_close_early_ends(nester);
	trace_nest_close_until(nester, now);
	for (struct tie_entry *entry = entries; entry < end; entry++) {
		if (is_waiting(entry) && entry->event->type == TRACE_TYPE_SLICE &&
		    entry->event->dur == 0)
			nest_empty(nester, entry);
	}
	for (struct tie_entry *entry = entries; entry < end; entry++) {
		if (entry->lane != NULL && is_long_complete(entry->event) &&
		    !is_stated(entry->event))
			nest_entry(nester, starts[entry->lane->next_complete++].entry);
		else if (is_waiting(entry) &&
		    (entry->event->type != TRACE_TYPE_FLOW || !entry->lane->has_completes))
			nest_entry(nester, entry);
	}
	for (struct tie_entry *entry = entries; entry < end; entry++) {
		if (is_waiting(entry))
			nest_entry(nester, entry);
	}
}

void
trace_tie_group_free(struct tie_group *group)
{
	free(group->entries.items);
	free(group->starts.items);
}
