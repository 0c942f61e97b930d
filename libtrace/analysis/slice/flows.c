#include "analysis/slice/flows.h"

#include "model/value.h"

struct cause {
	int64_t slice_id, ts;
};

bool
trace_flow_awaits_slice(const struct trace_event *point)
{
	struct trace_str binding =
	    trace_value_member(trace_text_str(point->extra), TRACE_STR("bp"));

	return point->phase == 'f' && (point->flags & TRACE_FLAG_CARRIED) == 0 &&
	    !trace_str_is(trace_value_text(binding), "e");
}

/*
 * A slice of no length at this time counts as the innermost. A slice that has just ended is taken
 * only if there is no other.
 */
int64_t
trace_flow_slice_around(const struct lane *lane, int64_t ts)
{
	const struct open_slice *top = trace_lane_candidate(lane, NULL);

	if (lane->closed_ts == ts && (lane->closed_dur <= 0 || top == NULL))
		return lane->closed_id;
	return top != NULL ? top->event.ancestry->slice_id : 0;
}

struct trace_spill_map *
trace_flow_causes_new(size_t max_bytes, struct trace_diagnostics *diag)
{
	return trace_spill_map_new(sizeof(struct cause), max_bytes, diag);
}

/*
 * Most producers count their flows. If an id is such a number, it is added to the key as it is, so
 * that flows that follow each other lie side by side in the map.
 */
static uint64_t
key_of_id(uint64_t space, const struct trace_text *id)
{
	struct trace_str text = trace_text_str(id);
	int64_t number;

	if (text.len > 0 && text.bytes[0] > '0' && trace_parse_integer(text, &number))
		return space + (uint64_t)number;
	return trace_hash_mix(space, trace_text_hash(id));
}

static uint64_t
key_of_flow(const struct trace_event *point)
{
	uint64_t owner = point->track->input + 1ULL;

	if ((point->flags & TRACE_FLAG_ID_LOCAL) != 0)
		owner = point->track->process_key;
	else if ((point->flags & TRACE_FLAG_ID_GLOBAL) != 0 ||
	    (point->track->traits & TRACE_TRACK_SAME_HOST) != 0)
		owner = 0;
	return key_of_id(trace_hash_mix(owner, point->label->frame_hash), point->id);
}

/*
 * In JSON an end leaves the flow as it is, so one start can have many ends, and a new start
 * replaces it. Perfetto's protobuf has only steps and ends: the first step starts a flow, and an
 * end closes it.
 */
int
trace_flow_follow(
    struct trace_spill_map *causes, struct trace_event *point, struct trace_link *link)
{
	bool is_protobuf =
	    (point->flags & (TRACE_FLAG_CARRIED | TRACE_FLAG_IMPLIED)) == TRACE_FLAG_CARRIED;
	uint64_t key = key_of_flow(point);
	struct cause cause = { 0 };

	if (point->phase != 's' && link->slice_id != 0 &&
	    trace_spill_map_get(causes, key, &cause) < 0)
		return -1;
	link->cause_id = cause.slice_id;
	link->transit_ns = cause.slice_id != 0 ? trace_subtract_clamped(point->ts, cause.ts) : 0;
	if (is_protobuf && point->phase == 't' && cause.slice_id == 0)
		point->phase = 's';
	if (point->phase == 'f' ? !is_protobuf : point->phase != 's' && link->slice_id == 0)
		return 0;
	cause = (struct cause){ point->phase != 'f' ? link->slice_id : 0, point->ts };
	return trace_spill_map_put(causes, key, &cause);
}
