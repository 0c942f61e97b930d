#include "sql/flows.h"

#include "model/value.h"

struct arrow {
	int64_t slice_out, trace_id, arg_set_id;
};

struct arrows {
	struct arrow *items;
	size_t count, capacity;
};

/* Perfetto reads an id in quotes as hexadecimal. */
static int64_t
trace_id_of(struct trace_str id, bool is_quoted)
{
	uint64_t number;

	return trace_parse_unsigned(id, is_quoted ? 16 : 10, &number) ? (int64_t)number
								      : TRACE_NONE;
}

static void
add_row(struct trace_sql_flows *flows, struct arrow arrow, int64_t slice_in)
{
	TRACE_SQL_ADD(flows->args->rows, TRACE_SQL_FLOW, trace_sql_id(arrow.slice_out),
	    trace_sql_id(slice_in), trace_sql_int(arrow.trace_id), trace_sql_id(arrow.arg_set_id));
}

static struct trace_str
extra_member(const struct trace_event *event, const char *key)
{
	return trace_value_member(trace_text_str(event->extra), trace_str_of(key));
}

static int64_t
source_of(const struct trace_sql_flows *flows, uint64_t key)
{
	const struct trace_map_slot *slot = trace_map_find(&flows->sources, key);

	return slot != NULL ? (int64_t)slot->number : 0;
}

/* Those that start at the flow's own time have come already, and the outermost is the next. */
static void
end_at_next_slice(struct trace_sql_flows *flows, const struct trace_event *flow, struct arrow arrow,
    const struct trace_sql_slice *slice)
{
	int64_t slice_in = 0;

	for (; slice != NULL && slice->start == flow->ts;
	     slice = trace_sql_nesting_parent(flows->nesting, slice))
		slice_in = slice->id;
	if (slice_in != 0) {
		add_row(flows, arrow, slice_in);
		return;
	}

	struct trace_map_slot *slot = trace_map_put(&flows->waiting, flow->track->key);

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct arrows);

	struct arrows *waiting = slot->pointer;

	*TRACE_PUSH(*waiting) = arrow;
}

void
trace_sql_flows_add(struct trace_sql_flows *flows, const struct trace_event *flow)
{
	const struct trace_track *track = flow->track;
	uint64_t owner =
	    (flow->flags & TRACE_FLAG_ID_LOCAL) != 0 ? track->process_key : track->input;
	uint64_t key = trace_hash_mix(
	    trace_hash_mix(owner, flow->label->frame_hash), trace_text_hash(flow->id));
	const struct trace_sql_slice *slice =
	    trace_sql_nesting_around(flows->nesting, track->key, flow->ts);
	struct arrow arrow = { .slice_out = flow->phase != 's' ? source_of(flows, key) : 0 };

	if (arrow.slice_out != 0) {
		arrow.trace_id = trace_id_of(
		    trace_text_str(flow->id), (flow->flags & TRACE_FLAG_ID_QUOTED) != 0);
		arrow.arg_set_id = trace_sql_args_add_label(flows->args, flow->label);
		if (flow->phase == 'f' &&
		    !trace_str_is(trace_value_text(extra_member(flow, "bp")), "e"))
			end_at_next_slice(flows, flow, arrow, slice);
		else if (slice != NULL)
			add_row(flows, arrow, slice->id);
	}
	if (flow->phase == 'f')
		trace_map_remove(&flows->sources, key);
	else if (slice != NULL)
		trace_map_put(&flows->sources, key)->number = (uint64_t)slice->id;
}

static bool
is_set(const struct trace_event *event, const char *key)
{
	struct trace_str value = extra_member(event, key);

	return trace_value_tag(value) == TRACE_VALUE_TRUE ||
	    trace_str_is(trace_value_text(value), "1");
}

/* A slice may name a flow itself. Several can take from one, so it is never retired. */
static void
follow_bind_id(struct trace_sql_flows *flows, const struct trace_event *event, int64_t slice_id)
{
	struct trace_str id = extra_member(event, "bind_id"), text = trace_value_text(id);

	if (text.bytes == NULL)
		return;

	uint64_t key = trace_hash_mix(event->track->input, trace_hash(text));
	struct arrow arrow = { .slice_out = source_of(flows, key),
		.trace_id = trace_id_of(text, trace_value_tag(id) == TRACE_VALUE_STRING) };

	if (arrow.slice_out != 0 && is_set(event, "flow_in"))
		add_row(flows, arrow, slice_id);
	if (is_set(event, "flow_out"))
		trace_map_put(&flows->sources, key)->number = (uint64_t)slice_id;
}

static void
free_arrows(struct arrows *arrows)
{
	free(arrows->items);
	free(arrows);
}

void
trace_sql_flows_visit(struct trace_sql_flows *flows, const struct trace_event *event,
    const struct trace_sql_slice *slice)
{
	struct arrows *waiting = trace_map_get(&flows->waiting, slice->lane);

	if (waiting != NULL) {
		for (size_t i = 0; i < waiting->count; i++)
			add_row(flows, waiting->items[i], slice->id);
		trace_map_remove(&flows->waiting, slice->lane);
		free_arrows(waiting);
	}
	if (event->extra != NULL)
		follow_bind_id(flows, event, slice->id);
}

void
trace_sql_flows_free(struct trace_sql_flows *flows)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&flows->waiting, slot)) != NULL;)
		free_arrows(slot->pointer);
	trace_map_free(&flows->waiting);
	trace_map_free(&flows->sources);
}
