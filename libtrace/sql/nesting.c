#include "sql/nesting.h"

const struct trace_sql_slice *
trace_sql_nesting_parent(
    const struct trace_sql_nesting *nesting, const struct trace_sql_slice *slice)
{
	return slice->parent_id != 0 ? trace_map_get(&nesting->by_key, slice->parent_key) : NULL;
}

static void
close_slice(struct trace_sql_nesting *nesting, struct trace_sql_slice *slice)
{
	struct trace_map_slot *innermost = trace_map_find(&nesting->innermost, slice->lane);

	if (trace_map_get(&nesting->by_key, slice->key) == slice)
		trace_map_remove(&nesting->by_key, slice->key);
	if (innermost != NULL && innermost->object == slice) {
		innermost->object = trace_sql_nesting_parent(nesting, slice);
		if (innermost->object == NULL) {
			trace_map_remove(&nesting->innermost, slice->lane);
			if (slice->pool != NULL)
				trace_sql_return_track(slice->pool, slice->track_id);
		}
	}
	*TRACE_PUSH(nesting->spare) = slice;
}

/* One that ends at ts stays open, since children of no length may still follow. */
static void
advance(struct trace_sql_nesting *nesting, int64_t ts)
{
	while (nesting->by_end.count > 0 && nesting->by_end.items[0].time < ts)
		close_slice(nesting, trace_heap_pop(&nesting->by_end));
}

static void
place_on_track(struct trace_sql_nesting *nesting, struct trace_sql_slice *slice,
    const struct trace_event *event)
{
	struct trace_map_slot *innermost = trace_map_put(&nesting->innermost, slice->lane);
	const struct trace_sql_slice *neighbour = innermost->object;

	if (neighbour != NULL) {
		slice->track_id = neighbour->track_id;
		slice->pool = neighbour->pool;
		/* One of no length may belong to a slice that ends where the neighbour starts. */
		if (slice->end == slice->start && neighbour->end > slice->end &&
		    neighbour->id != slice->parent_id)
			return;
	} else if ((event->flags & TRACE_FLAG_ASYNC) != 0) {
		slice->track_id = trace_sql_borrow_track(nesting->tracks, event, &slice->pool);
	} else {
		slice->track_id = trace_sql_thread_track(nesting->tracks, event->track);
	}
	innermost->object = slice;
}

const struct trace_sql_slice *
trace_sql_nesting_open(struct trace_sql_nesting *nesting, const struct trace_event *event)
{
	const struct trace_stack *stack = event->stack;

	advance(nesting, event->ts);

	struct trace_sql_slice *slice = nesting->spare.count > 0
	    ? nesting->spare.items[--nesting->spare.count]
	    : trace_alloc(sizeof(*slice));

	*slice = (struct trace_sql_slice){ .id = ++nesting->slice_count,
		.start = event->ts,
		.end = trace_event_end(event),
		.lane = trace_event_lane(event) };
	/* A producer's total is nobody's parent, and no flow binds to it. */
	if ((event->flags & TRACE_FLAG_SUMMARY) != 0)
		slice->lane = trace_hash_mix(slice->lane, (uint64_t)slice->id);
	if (stack != NULL && stack->parent != NULL) {
		slice->parent_key = trace_hash_mix(slice->lane, stack->parent->hash);

		const struct trace_sql_slice *parent =
		    trace_map_get(&nesting->by_key, slice->parent_key);

		slice->parent_id = parent != NULL ? parent->id : 0;
	}
	if (stack != NULL && event->type == TRACE_TYPE_SLICE) {
		slice->key = trace_hash_mix(slice->lane, stack->hash);
		trace_map_put(&nesting->by_key, slice->key)->object = slice;
	}
	place_on_track(nesting, slice, event);
	/* Of those that end together, the later started closes first. */
	trace_heap_push(
	    &nesting->by_end, (struct trace_heap_item){ slice->end, ~(uint64_t)slice->id, slice });
	return slice;
}

const struct trace_sql_slice *
trace_sql_nesting_around(struct trace_sql_nesting *nesting, uint64_t lane, int64_t ts)
{
	advance(nesting, ts);

	const struct trace_sql_slice *slice = trace_map_get(&nesting->innermost, lane), *parent;

	/* One that has just ended serves only if no other goes on. */
	while (slice != NULL && slice->end == ts && slice->start < ts &&
	    (parent = trace_sql_nesting_parent(nesting, slice)) != NULL)
		slice = parent;
	return slice;
}

void
trace_sql_nesting_free(struct trace_sql_nesting *nesting)
{
	for (size_t i = 0; i < nesting->by_end.count; i++)
		free(nesting->by_end.items[i].pointer);
	for (size_t i = 0; i < nesting->spare.count; i++)
		free(nesting->spare.items[i]);
	free(nesting->by_end.items);
	free((void *)nesting->spare.items);
	trace_map_free(&nesting->by_key);
	trace_map_free(&nesting->innermost);
}
