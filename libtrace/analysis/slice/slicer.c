/* Splits the input into tie groups, the events of one time, and numbers the slices. */
#include "analysis/slice/slicer.h"

#include "analysis/slice/flows.h"
#include "analysis/slice/numbering.h"
#include "analysis/slice/overflow.h"
#include "analysis/slice/tie_group.h"
#include "model/arrival.h"

/* Shares of the memory allowed. The sorter before the slicer has half. */
enum { ASYNC_SHARE = 5, FLOWS_SHARE = 8, OUTPUT_SHARE = 4 };

/*
 * A tie group must be held whole only so that a thread's complete events can be ordered. It is
 * ended after this many events in a row that need no such order, or it could grow without bound.
 */
enum { MAX_LOOSE_EVENTS = 2 * TRACE_BATCH_EVENTS + 4096 };

struct slicer {
	struct trace_stage stage;
	size_t max_bytes;
	struct nester nester;
	struct numbering numbering;
	struct tie_group group;
	struct trace_map children_first;
	struct trace_spill_map *flow_causes; /* NULL until it is needed, like the overflow */
	struct overflow *overflow;
	unsigned level;           /* above 0 for the slicer of an overflow's partition */
	struct trace_batch *held; /* a tie group that the next batch may add to */
	size_t loose_events;      /* at the end of that group */
	int64_t now, last_time;
};

/* Whether the slicer has yet to give it a place or a link. */
static inline bool
needs_slicing(const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_FLOW)
		return true;
	if (!trace_type_nests(event->type) || trace_event_is_nested(event) ||
	    (event->flags & TRACE_FLAG_SUMMARY) != 0)
		return false;
	/* strchr() also finds the phase 0, which formats without phases have. */
	return event->type != TRACE_TYPE_INSTANT || strchr("iIRnTp", event->phase) != NULL;
}

/* The time by which a timed event comes in the input. */
static inline int64_t
time_of(const struct trace_event *event)
{
	return trace_event_is_sliced(event) ? trace_event_end(event) : event->ts;
}

/* Whether the event ends all open begins of its input as unfinished. */
static bool
is_barrier(const struct trace_event *event)
{
	return trace_event_is_control(event, TRACE_CONTROL_INPUT_END) ||
	    trace_event_is_control(event, TRACE_CONTROL_GAP);
}

static void
note_status(struct slicer *slicer, int status)
{
	slicer->nester.output.has_failed |= status < 0;
}

/*
 * Gives the id of an event's slice. Ids that the input states, its own and its parent's, are
 * replaced by ones that are unique among the inputs.
 */
static inline int64_t
number(struct slicer *slicer, struct trace_event *event)
{
	const struct trace_ancestry *stated = event->ancestry;
	uint32_t input = event->track->input;

	if (stated == NULL)
		return trace_new_id(&slicer->numbering, input);
	if (slicer->level > 0)
		return stated->slice_id;

	struct trace_arena *arena = slicer->nester.output.batch->arena;
	int64_t parent_id = stated->parent != NULL ? stated->parent->slice_id : 0;

	parent_id = trace_stated_id(&slicer->numbering, input, parent_id);
	event->ancestry = trace_ancestry_new(arena,
	    parent_id != 0 ? trace_ancestry_new(arena, NULL, parent_id) : NULL,
	    trace_stated_id(&slicer->numbering, input, stated->slice_id));
	return event->ancestry->slice_id;
}

/*
 * From now on the output is sorted again, so that the slices that come last can take their places.
 */
static void
start_overflow(struct slicer *slicer)
{
	struct slicer_output *output = &slicer->nester.output;

	slicer->overflow = TRACE_NEW(struct overflow);
	slicer->overflow->level = slicer->level;
	if (slicer->level == 0) {
		output->sort = trace_external_sort_new(
		    trace_order_by_end, slicer->max_bytes / OUTPUT_SHARE, slicer->stage.diag);
	}
}

/*
 * Fills in the lane and the id. An event that goes to the overflow gets no lane, and keeps its id.
 */
static inline void
admit(struct slicer *slicer, struct trace_event *event, struct tie_entry *entry)
{
	struct nester *nester = &slicer->nester;
	bool has_room =
	    slicer->overflow == NULL && nester->async_bytes <= slicer->max_bytes / ASYNC_SHARE;

	entry->id = event->type != TRACE_TYPE_END ? number(slicer, event) : 0;
	entry->lane = trace_lane_of(&nester->lanes, event, has_room);
	if (TRACE_UNLIKELY(entry->lane == NULL)) {
		if (slicer->overflow == NULL)
			start_overflow(slicer);
		if (entry->id != 0 && event->ancestry == NULL)
			event->ancestry =
			    trace_ancestry_new(nester->output.batch->arena, NULL, entry->id);
		note_status(
		    slicer, trace_overflow_add(slicer->overflow, event, slicer->stage.diag));
		entry->is_done = true;
	}
}

/* A flow point gets a lane only if its slice is yet to be found by time. */
static void
admit_flow_point(struct slicer *slicer, const struct trace_event *point, struct tie_entry *entry)
{
	uint32_t input = point->track->input;

	if (point->link != NULL) {
		entry->id = point->link->slice_id;
		if ((point->flags & TRACE_FLAG_STATED) != 0)
			entry->id = trace_stated_id(&slicer->numbering, input, entry->id);
	} else if ((point->flags & (TRACE_FLAG_CARRIED | TRACE_FLAG_ASYNC)) == 0) {
		struct lane *lane = trace_lane_of(&slicer->nester.lanes, point, true);

		if (!trace_flow_awaits_slice(point))
			entry->lane = lane;
		else if ((entry->id = lane->reserved_id) == 0)
			entry->id = lane->reserved_id = trace_new_id(&slicer->numbering, input);
	}
}

/*
 * A flow point that has a cause keeps it, unless its id is global: then a later cause may lie in
 * another input.
 */
static void
write_flow_point(struct slicer *slicer, const struct trace_event *point, int64_t slice_id)
{
	struct slicer_output *output = &slicer->nester.output;
	struct trace_event *copy = trace_slicer_output_add(output, point);
	struct trace_link *link = trace_link_new(
	    output->batch->arena, point->link != NULL ? *point->link : (struct trace_link){ 0 });

	link->slice_id = slice_id;
	if ((point->flags & TRACE_FLAG_STATED) != 0)
		link->cause_id =
		    trace_stated_id(&slicer->numbering, point->track->input, link->cause_id);
	if (!output->has_failed &&
	    (point->link == NULL ||
		(point->flags & (TRACE_FLAG_ID_GLOBAL | TRACE_FLAG_FILTERED)) ==
		    TRACE_FLAG_ID_GLOBAL)) {
		if (slicer->flow_causes == NULL)
			slicer->flow_causes = trace_flow_causes_new(
			    slicer->max_bytes / FLOWS_SHARE, slicer->stage.diag);
		note_status(slicer, trace_flow_follow(slicer->flow_causes, copy, link));
	}
	copy->link = link;
	copy->flags &= (uint16_t) ~(TRACE_FLAG_STATED | TRACE_FLAG_CARRIED);
}

static void
restore_arrival(struct slicer *slicer, struct trace_event *meta)
{
	uint32_t input = meta->track->input;
	struct trace_arrival arrival;

	if (!trace_arrival_of_meta(meta, &arrival))
		return;
	arrival.effect_id = trace_stated_id(&slicer->numbering, input, arrival.effect_id);
	arrival.cause_id = trace_stated_id(&slicer->numbering, input, arrival.cause_id);
	*meta = trace_arrival_event(&arrival, meta->label, slicer->nester.output.batch->arena);
}

/* Writes an event that takes no part in nesting. A summary becomes a root. */
static void
pass_event(struct slicer *slicer, struct trace_event *event)
{
	struct slicer_output *output = &slicer->nester.output;

	if (trace_event_is_control(event, TRACE_CONTROL_CHILDREN_FIRST)) {
		trace_map_put(&slicer->children_first, trace_event_lane(event))->number =
		    event->self != 0;
		return;
	}
	if (event->type == TRACE_TYPE_META)
		restore_arrival(slicer, event);
	if (event->type == TRACE_TYPE_SLICE && !trace_event_is_nested(event)) {
		int64_t id = number(slicer, event);

		event->stack = trace_stack_new(output->batch->arena, NULL, event->label);
		event->ancestry = trace_ancestry_new(output->batch->arena, NULL, id);
		event->depth = 0;
		event->self = event->dur;
		event->flags &= (uint16_t)~TRACE_FLAG_STATED;
	}
	trace_slicer_output_add(output, event);
}

static void
mark_point_at_begin(struct trace_event *point, const struct tie_entry *entry)
{
	const struct open_slice *begin =
	    entry->lane != NULL ? trace_lane_top_begin(entry->lane) : NULL;

	if (begin != NULL && begin->event.ts == point->ts &&
	    begin->event.ancestry->slice_id == entry->id)
		point->flags |= TRACE_FLAG_SHARES_START;
}

static void
nest_group(struct slicer *slicer, struct trace_event *events, size_t count)
{
	struct tie_group *group = &slicer->group;

	group->entries.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct tie_entry *entry = TRACE_PUSH(group->entries);

		*entry = (struct tie_entry){ .event = &events[i] };
		if (events[i].type == TRACE_TYPE_FLOW)
			admit_flow_point(slicer, &events[i], entry);
		else if (needs_slicing(&events[i]))
			admit(slicer, &events[i], entry);
	}
	trace_tie_group_nest(group, &slicer->nester);
	for (size_t i = 0; i < count; i++) {
		struct tie_entry *entry = &group->entries.items[i];

		if (i > 0 && events[i].type == TRACE_TYPE_FLOW &&
		    (events[i].flags & TRACE_FLAG_CARRIED) != 0)
			*entry = entry[-1];
		if (events[i].type == TRACE_TYPE_FLOW) {
			mark_point_at_begin(&events[i], entry);
			write_flow_point(slicer, &events[i], entry->id);
		} else if (!entry->is_done) {
			pass_event(slicer, &events[i]);
		}
	}
}

/* For an event that has its time to itself, as most do, or that came too late for its group. */
static inline void
nest_alone(struct slicer *slicer, struct trace_event *event)
{
	struct nester *nester = &slicer->nester;
	struct tie_entry entry = { 0 };

	admit(slicer, event, &entry);
	if (TRACE_UNLIKELY(entry.lane == NULL))
		return;
	if (event->type == TRACE_TYPE_END) {
		trace_nest_end(nester, entry.lane, event);
		trace_nest_close_early_ends(nester);
	}
	trace_nest_close_until(nester, event->ts);
	if (event->type == TRACE_TYPE_BEGIN)
		trace_nest_begin(nester, entry.lane, event, entry.id);
	else if (event->type == TRACE_TYPE_INSTANT)
		trace_nest_instant(nester, entry.lane, event, entry.id);
	else if (event->type == TRACE_TYPE_SLICE && event->dur > 0 && event->ts >= slicer->now)
		trace_nest_complete(nester, entry.lane, event, entry.id);
	else if (event->type == TRACE_TYPE_SLICE && event->dur > 0)
		trace_nest_late(nester, entry.lane, event, entry.id);
	else if (event->type == TRACE_TYPE_SLICE)
		trace_nest_leaf(
		    nester, entry.lane, event, entry.id, trace_nest_around(entry.lane, event));
}

static inline void
advance(struct slicer *slicer, int64_t time)
{
	if (time > slicer->now) {
		trace_nest_close_until(&slicer->nester, time - 1);
		slicer->now = time;
		slicer->last_time = TRACE_MAX(slicer->last_time, time);
	}
}

static void
take_barrier(struct slicer *slicer, const struct trace_event *barrier)
{
	advance(slicer, barrier->ts);
	if (slicer->now != TRACE_NONE && (barrier->track->traits & TRACE_TRACK_CPU) == 0) {
		struct trace_event copy = *barrier;

		trace_nest_cut(&slicer->nester, barrier->track, slicer->now);
		trace_nest_close_until(&slicer->nester, slicer->now);
		copy.ts = slicer->now;
		if (slicer->overflow != NULL)
			note_status(slicer,
			    trace_overflow_add(slicer->overflow, &copy, slicer->stage.diag));
	}
	if (barrier->phase == TRACE_CONTROL_INPUT_END)
		slicer->now = TRACE_NONE;
}

/* How many of the events go on with the tie group at this time. */
static inline size_t
count_ties(struct slicer *slicer, const struct trace_event *events, size_t count, int64_t time)
{
	size_t size = 0;

	for (; size < count; size++) {
		const struct trace_event *event = &events[size];

		if (trace_event_is_timed(event) ? time_of(event) != time : is_barrier(event))
			break;
		if (event->depth >= 0 ||
		    (event->type == TRACE_TYPE_SLICE && (event->flags & TRACE_FLAG_ASYNC) == 0))
			slicer->loose_events = 0;
		else if (++slicer->loose_events > MAX_LOOSE_EVENTS &&
		    (event->flags & TRACE_FLAG_CARRIED) == 0)
			break;
	}
	return size;
}

/*
 * Gives how many events it took. It leaves a tie group at the end, since the next batch may add to
 * that.
 */
static size_t
take_events(struct slicer *slicer, struct trace_event *events, size_t count)
{
	size_t at = 0;

	while (at < count && !slicer->nester.output.has_failed) {
		if (trace_type_is_half(events[at].type) && slicer->nester.ends.count == 0) {
			at += trace_nest_lone_pairs(&slicer->nester, &slicer->numbering,
			    events + at, count - at, &slicer->now);
			slicer->last_time = TRACE_MAX(slicer->last_time, slicer->now);
		}

		struct trace_event *event = &events[at];
		size_t size = 1;

		trace_event_prefetch(events, at, count);
		if (!needs_slicing(event)) {
			if (is_barrier(event))
				take_barrier(slicer, event);
			else if (trace_event_is_timed(event))
				advance(slicer, time_of(event));
			pass_event(slicer, event);
			at++;
			continue;
		}
		if (TRACE_UNLIKELY(event->ts < slicer->now)) {
			event->flags |= TRACE_FLAG_LATE;
		} else {
			advance(slicer, event->ts);
			slicer->loose_events = 0;
			size += count_ties(slicer, event + 1, count - at - 1, event->ts);
			if (at + size == count)
				break;
		}
		if (size == 1 && event->type != TRACE_TYPE_FLOW &&
		    (event->depth < 0 || event->ts < slicer->now))
			nest_alone(slicer, event);
		else
			nest_group(slicer, event, size);
		at += size;
	}
	return at;
}

static void
nest_held(struct slicer *slicer)
{
	struct trace_batch *held = slicer->held;

	if (held == NULL)
		return;
	trace_arena_keep(slicer->nester.output.batch->arena, held->arena);
	nest_group(slicer, held->events, held->count);
	trace_batch_free(held);
	slicer->held = NULL;
}

static int
slicer_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct slicer *slicer = (struct slicer *)stage;
	struct slicer_output *output = &slicer->nester.output;

	if (batch->order == TRACE_SLICED)
		return trace_slicer_output_send(output, batch, 0);
	if (slicer->held != NULL) {
		trace_batch_move_front(slicer->held, batch,
		    count_ties(slicer, batch->events, batch->count, slicer->held->events->ts));
	}

	size_t count = batch->count;

	trace_slicer_output_start(output, batch->arena, count + 16);
	if (count > 0)
		nest_held(slicer);

	size_t taken = take_events(slicer, batch->events, count);

	if (taken < count && !output->has_failed)
		slicer->held = trace_batch_copy(batch, taken, count - taken);
	if (batch->watermark > slicer->now) {
		nest_held(slicer);
		advance(slicer, batch->watermark);
	}
	trace_batch_copy_marks(output->batch, batch);
	output->batch->order = TRACE_SLICED;
	trace_batch_free(batch);
	return trace_nester_pass(&slicer->nester, count);
}

/* Takes the slices of a partition into the sort of the slicer that overflowed. */
struct partition_sink {
	struct trace_stage stage;
	struct slicer_output *output;
};

static int
take_partition_slices(struct trace_stage *stage, struct trace_batch *batch)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		if (batch->events[i].type != TRACE_TYPE_CONTROL)
			batch->events[kept++] = batch->events[i];
	}
	batch->count = kept;
	return trace_slicer_output_send(((struct partition_sink *)stage)->output, batch, 0);
}

static int
nest_partition(struct slicer *slicer, size_t partition)
{
	struct partition_sink sink = { { .push = take_partition_slices }, &slicer->nester.output };
	struct slicer *inner = (struct slicer *)trace_slicer_new(slicer->max_bytes);

	inner->stage.next = &sink.stage;
	inner->stage.diag = slicer->stage.diag;
	inner->level = slicer->level + 1;
	inner->group.children_first = slicer->group.children_first;
	inner->last_time = slicer->last_time;

	int status = trace_overflow_replay(slicer->overflow, partition, &inner->stage);

	if (status == 0)
		status = inner->stage.finish(&inner->stage);
	inner->stage.free(&inner->stage);
	return status;
}

static int
slicer_finish(struct trace_stage *stage)
{
	struct slicer *slicer = (struct slicer *)stage;
	struct nester *nester = &slicer->nester;

	trace_slicer_output_start(&nester->output, NULL, 0);
	nest_held(slicer);
	for (size_t i = 0; i < nester->ends.count; i++)
		slicer->last_time = TRACE_MAX(slicer->last_time, nester->ends.items[i].time);
	advance(slicer, slicer->last_time);
	trace_nest_cut(nester, NULL, slicer->last_time);
	trace_nest_close_until(nester, INT64_MAX);
	if (trace_nester_pass(nester, 0) < 0)
		return -1;
	trace_nester_free(nester);
	for (size_t i = 0; slicer->overflow != NULL && i < OVERFLOW_PARTITIONS; i++) {
		if (nest_partition(slicer, i) < 0)
			return -1;
	}
	return trace_slicer_output_finish(&nester->output);
}

static void
slicer_free(struct trace_stage *stage)
{
	struct slicer *slicer = (struct slicer *)stage;

	slicer->nester.output.has_failed = true;
	trace_nester_free(&slicer->nester);
	trace_slicer_output_free(&slicer->nester.output);
	trace_tie_group_free(&slicer->group);
	trace_map_free(&slicer->children_first);
	trace_spill_map_free(slicer->flow_causes);
	trace_overflow_free(slicer->overflow);
	trace_batch_free(slicer->held);
	free(slicer->numbering.items);
	free(slicer);
}

struct trace_stage *
trace_slicer_new(size_t max_bytes)
{
	struct slicer *slicer = TRACE_NEW(struct slicer);

	slicer->stage = (struct trace_stage){ .push = slicer_push,
		.finish = slicer_finish,
		.free = slicer_free,
		.gives = TRACE_NEED_SLICED | TRACE_NEED_NESTED };
	slicer->max_bytes = max_bytes;
	slicer->now = slicer->last_time = TRACE_NONE;
	slicer->nester.output.stage = &slicer->stage;
	slicer->group.children_first = &slicer->children_first;
	return &slicer->stage;
}
