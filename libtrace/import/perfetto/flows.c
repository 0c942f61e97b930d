/* Perfetto lists flow ids on slices. The model has a start, steps and an end, as Chrome's JSON. */
#include "import/perfetto/reader.h"
#include "model/value.h"

static void
hold(struct reader *reader, const struct numbers *ids, struct flow_point point)
{
	for (size_t i = 0; i < ids->count; i++) {
		point.id = ids->items[i];
		*TRACE_PUSH(reader->flows) = point;
	}
}

void
trace_perfetto_hold_flows(struct reader *reader, struct track *track, int64_t ts)
{
	hold(reader, &reader->flow_ids, (struct flow_point){ .ts = ts, .track = track });
	hold(reader, &reader->ending_flow_ids,
	    (struct flow_point){ .ts = ts, .track = track, .phase = 'f' });
}

/* An id may serve again once its flow has ended. */
struct trace_ranked *
trace_perfetto_sort_flows(struct reader *reader)
{
	struct flow_point *points = reader->flows.items;
	struct trace_ranked *order = trace_realloc(NULL, reader->flows.count + 1, sizeof(*order));
	struct trace_map open = { 0 };

	for (size_t i = 0; i < reader->flows.count; i++)
		order[i] =
		    (struct trace_ranked){ trace_rank_rising(points[i].ts), .pointer = &points[i] };
	trace_radix_sort(order, reader->flows.count);
	for (size_t i = 0; i < reader->flows.count; i++) {
		struct flow_point *point = order[i].pointer;
		struct trace_map_slot *is_open = trace_map_put(&open, trace_hash_mix(0, point->id));

		if (point->phase != 'f')
			point->phase = is_open->number != 0 ? 't' : 's';
		is_open->number = point->phase != 'f';
	}
	trace_map_free(&open);
	return order;
}

void
trace_perfetto_add_flow(struct reader *reader, const struct flow_point *point)
{
	struct trace_builder *builder = &reader->builder;
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_FLOW, point->ts);
	struct trace_buf *extra = &reader->args;

	event->phase = point->phase;
	event->flags = TRACE_FLAG_ID_QUOTED;
	event->id = trace_text_new(builder->batch->arena, trace_perfetto_hex(reader, point->id));
	event->label = trace_builder_label(builder,
	    &(struct trace_label_spec){ .name = TRACE_STR("flow"), .cat = TRACE_STR("flow") });
	if (point->phase == 'f') {
		/* It ends at the slice around it, not at the next. */
		extra->len = 0;
		trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
		trace_value_put_string(extra, TRACE_STR("bp"));
		trace_value_put_string(extra, TRACE_STR("e"));
		event->extra = trace_perfetto_take_args(reader);
	}
	trace_perfetto_settle(reader, point->track);
}
