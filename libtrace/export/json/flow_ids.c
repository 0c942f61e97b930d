#include "export/json/flow_ids.h"

#include <inttypes.h>
#include <stdio.h>

#include "export/json/event.h"

/* The new ids count up from here. The two below stand for a flow's own id, and for none. */
#define FIRST_NEW_ID UINT64_C(0x7ace000000000000)
enum { OWN_ID, HIDDEN };

/* The numbers between those stand for flows that their slices carry. */
static bool
is_carried(uint64_t choice)
{
	return choice > HIDDEN && choice < FIRST_NEW_ID;
}

/* False if Perfetto cannot read it. */
static bool
parse_id(const struct trace_event *point, uint64_t *id)
{
	return point->id != NULL &&
	    trace_parse_unsigned(trace_text_str(point->id),
		(point->flags & TRACE_FLAG_ID_QUOTED) != 0 ? 16 : 10, id);
}

/* A point is known to its effects by its flow, its slice and its time. */
static uint64_t
key_of_point(const struct trace_event *point, int64_t slice_id, int64_t ts)
{
	uint64_t flow = trace_hash_mix(point->label->frame_hash, trace_text_hash(point->id));

	return trace_hash_mix(trace_hash_mix(flow, (uint64_t)slice_id), (uint64_t)ts);
}

/* For a point that has no cause. Only a start takes the id, but an end must not find it taken. */
static int
choose_id(struct trace_flow_ids *ids, const struct trace_event *point, uint64_t *choice)
{
	uint64_t id = 0;
	char is_used = 1;
	int status = 1;

	if (ids->used == NULL)
		ids->used = trace_spill_map_new(sizeof(is_used), ids->max_bytes / 2, ids->diag);
	if (parse_id(point, &id))
		status = trace_spill_map_get(
		    ids->used, trace_hash_mix(point->label->frame_hash, id), &is_used);
	if (status > 0)
		*choice = FIRST_NEW_ID + ids->new_count++;
	else if (status == 0 && point->phase == 's')
		status = trace_spill_map_put(
		    ids->used, trace_hash_mix(point->label->frame_hash, id), &is_used);
	return status;
}

/* Perfetto would bind a point that lies in no slice to the one that ended last. */
static int
hide_if_started(struct trace_flow_ids *ids, struct trace_event *point)
{
	uint64_t id;
	char is_used;

	if (ids->used == NULL || !parse_id(point, &id))
		return 0;

	int status =
	    trace_spill_map_get(ids->used, trace_hash_mix(point->label->frame_hash, id), &is_used);

	point->flags |= status > 0 ? TRACE_JSON_HIDDEN : 0;
	return TRACE_MIN(status, 0);
}

static void
set_id(struct trace_event *point, uint64_t id, struct trace_arena *arena)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	(void)snprintf(text, sizeof(text), "0x%" PRIx64, id);
	point->id = trace_text_new(arena, trace_str_of(text));
	point->flags |= TRACE_FLAG_ID_QUOTED;
}

/*
 * Perfetto follows a bind_id at the start of each slice, so the points must lie there. An effect
 * needs a later time than its cause too, unless both are written in their turn, as those of no
 * length are.
 */
static bool
can_carry(const struct trace_flow_ids *ids, const struct trace_event *point,
    const struct trace_event *slice)
{
	const struct trace_link *link = point->link;

	if (link->cause_id != 0 && link->transit_ns == 0 &&
	    link->cause_id != ids->last_empty_carrier)
		return false;
	/* It does not read that member on the instant of a thread. */
	return slice != NULL
	    ? slice->type == TRACE_TYPE_SLICE || (slice->flags & TRACE_FLAG_ASYNC) != 0
	    : (point->flags & TRACE_FLAG_SHARES_START) != 0;
}

int
trace_flow_ids_assign(struct trace_flow_ids *ids, struct trace_event *point,
    struct trace_event *slice, struct trace_arena *arena)
{
	const struct trace_link *link = point->link;
	bool is_async = (point->flags & TRACE_FLAG_ASYNC) != 0;
	uint64_t choice = OWN_ID;
	int status = 0;

	if (link->slice_id == 0)
		return hide_if_started(ids, point);
	/* Chrome ends many flows in protobuf that it never started, which in JSON is an error. */
	if (link->cause_id == 0 && point->phase == 'f' &&
	    (is_async || (point->track->traits & TRACE_TRACK_PERFETTO) != 0))
		choice = HIDDEN;
	else if (link->cause_id == 0 && is_async)
		choice = HIDDEN + ++ids->new_count;
	else if (link->cause_id == 0)
		status = choose_id(ids, point, &choice);
	else if (ids->renamed != NULL)
		status = trace_spill_map_get(ids->renamed,
		    key_of_point(
			point, link->cause_id, trace_subtract_clamped(point->ts, link->transit_ns)),
		    &choice);
	if (is_carried(choice) && can_carry(ids, point, slice) &&
	    trace_json_binder_carry(ids->binder, point, choice, slice, arena))
		ids->last_empty_carrier = slice != NULL ? link->slice_id : 0;
	else if (is_carried(choice) || is_async)
		choice = HIDDEN;
	if (status < 0 || choice == OWN_ID)
		return TRACE_MIN(status, 0);
	if (ids->renamed == NULL)
		ids->renamed = trace_spill_map_new(sizeof(choice), ids->max_bytes / 2, ids->diag);
	if (point->phase != 'f' &&
	    trace_spill_map_put(
		ids->renamed, key_of_point(point, link->slice_id, point->ts), &choice) < 0)
		return -1;
	if (choice < FIRST_NEW_ID) {
		point->flags |= TRACE_JSON_HIDDEN;
		ids->hidden_links += choice == HIDDEN && link->cause_id != 0;
	} else {
		set_id(point, choice, arena);
	}
	return 0;
}

void
trace_flow_ids_free(struct trace_flow_ids *ids)
{
	trace_spill_map_free(ids->used);
	trace_spill_map_free(ids->renamed);
}
