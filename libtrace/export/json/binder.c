#include "export/json/binder.h"

#include <inttypes.h>
#include <stdio.h>

#include "export/json/event.h"
#include "model/ancestry.h"
#include "model/value.h"
#include "stream/parts.h"

/* A carried flow is its id above these bits. */
enum { FLOW_IN = 1, FLOW_OUT = 2, DIRECTION_BITS = 2 };

void
trace_json_binder_add_point(
    struct trace_json_binder *binder, const struct trace_event *point, bool is_crowded)
{
	uint64_t key = trace_key_of_slice(point->link->slice_id);

	if (trace_map_find(&binder->first_points, key) != NULL)
		return;
	trace_map_put(&binder->first_points, key)->number = (uint64_t)point->ts;
	if (is_crowded)
		trace_map_put(&binder->crowded, key);
}

static void
put_flag(struct trace_buf *members, const char *key, bool is_set)
{
	if (!is_set)
		return;
	trace_value_put_string(members, trace_str_of(key));
	trace_value_put_tag(members, TRACE_VALUE_TRUE);
}

/* False if the slice came with a bind_id, or has been given one. */
static bool
add_members(struct trace_json_binder *binder, struct trace_event *slice, uint64_t flow,
    struct trace_arena *arena)
{
	struct trace_buf *members = &binder->members;
	char id[TRACE_NUMBER_MAX_BYTES];

	if (trace_value_member(trace_text_str(slice->extra), TRACE_STR("bind_id")).bytes != NULL)
		return false;
	(void)snprintf(id, sizeof(id), TRACE_OWN_BIND_ID "%012" PRIx64, flow >> DIRECTION_BITS);
	members->len = 0;
	trace_value_put_tag(members, TRACE_VALUE_OBJECT);
	trace_value_put_string(members, TRACE_STR("bind_id"));
	trace_value_put_string(members, trace_str_of(id));
	put_flag(members, "flow_in", (flow & FLOW_IN) != 0);
	put_flag(members, "flow_out", (flow & FLOW_OUT) != 0);
	trace_value_put_tag(members, TRACE_VALUE_CLOSE);
	slice->extra = trace_text_merge(
	    arena, &binder->merged, slice->extra, trace_text_new(arena, trace_buf_str(members)));
	return true;
}

bool
trace_json_binder_carry(struct trace_json_binder *binder, const struct trace_event *point,
    uint64_t id, struct trace_event *slice, struct trace_arena *arena)
{
	uint64_t flow = id << DIRECTION_BITS | (point->link->cause_id != 0 ? FLOW_IN : 0) |
	    (point->phase != 'f' ? FLOW_OUT : 0);

	if (slice != NULL)
		return add_members(binder, slice, flow, arena);

	struct trace_map_slot *slot =
	    trace_map_put(&binder->carried, trace_key_of_slice(point->link->slice_id));

	if (slot->number != 0)
		return false;
	slot->number = flow;
	return true;
}

/* Whether the first point of a slice, which may be NULL, is at that time. */
static bool
has_point_at(const struct trace_json_binder *binder, const struct trace_ancestry *slice, int64_t ts)
{
	const struct trace_map_slot *slot = slice != NULL
	    ? trace_map_find(&binder->first_points, trace_key_of_slice(slice->slice_id))
	    : NULL;

	return slot != NULL && (int64_t)slot->number == ts;
}

/*
 * Writing the child as a begin works only if nothing else at that time must follow that begin:
 * neither a grandchild nor a point of the child itself.
 *
 *     point
 *     [------ parent ------]
 *     [-- child --]
 */
static void
keep_behind_point(struct trace_json_binder *binder, struct trace_event *child)
{
	const struct trace_ancestry *parent = child->ancestry->parent;

	if (parent == NULL ||
	    (child->flags & (TRACE_FLAG_ASYNC | TRACE_FLAG_LINKED | TRACE_FLAG_IMPLIED)) != 0)
		return;
	if (has_point_at(binder, parent->parent, child->ts))
		trace_map_put(&binder->crowded, trace_key_of_slice(parent->parent->slice_id));
	if (child->dur <= 0 || !has_point_at(binder, parent, child->ts))
		return;
	if (has_point_at(binder, child->ancestry, child->ts) ||
	    has_point_at(binder, parent->parent, child->ts) ||
	    trace_map_find(&binder->crowded, trace_key_of_slice(parent->slice_id)) != NULL)
		binder->misbound++;
	else if ((child->flags & (TRACE_FLAG_UNFINISHED | TRACE_FLAG_OVERLAP)) == 0)
		child->flags |= TRACE_JSON_PAIRED;
}

void
trace_json_binder_add_slice(
    struct trace_json_binder *binder, struct trace_event *slice, struct trace_arena *arena)
{
	uint64_t key = trace_key_of_slice(trace_slice_id(slice));

	if (binder->first_points.count > 0) {
		keep_behind_point(binder, slice);
		trace_map_remove(&binder->first_points, key);
		trace_map_remove(&binder->crowded, key);
	}

	const struct trace_map_slot *flow =
	    binder->carried.count > 0 ? trace_map_find(&binder->carried, key) : NULL;

	if (flow != NULL) {
		add_members(binder, slice, flow->number, arena);
		trace_map_remove(&binder->carried, key);
	}
}

void
trace_json_binder_free(struct trace_json_binder *binder)
{
	trace_map_free(&binder->first_points);
	trace_map_free(&binder->crowded);
	trace_map_free(&binder->carried);
	trace_buf_free(&binder->members);
	trace_buf_free(&binder->merged);
}
