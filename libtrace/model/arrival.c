#include "model/arrival.h"

#include "model/value.h"

#define META_NAME "removed_flow"

/* 0 unless it is positive. */
static int64_t
number_in(const struct trace_event *control, const char *key)
{
	struct trace_str value =
	    trace_value_member(trace_text_str(control->args), trace_str_of(key));
	int64_t id;

	return trace_parse_integer(trace_value_text(value), &id) && id > 0 ? id : 0;
}

bool
trace_event_arrival(const struct trace_event *event, struct trace_arrival *arrival)
{
	const struct trace_link *link = trace_event_link(event);

	if (link != NULL)
		*arrival = (struct trace_arrival){ link->slice_id, link->cause_id,
			trace_subtract_clamped(event->ts, link->transit_ns), event->ts };
	else if (trace_event_is_control(event, TRACE_CONTROL_ARRIVAL) && event->ts != TRACE_NONE &&
	    event->self != TRACE_NONE)
		*arrival = (struct trace_arrival){ number_in(event, "effect"),
			number_in(event, "cause"), event->self, event->ts };
	else
		return false;
	return arrival->effect_id != 0 && arrival->cause_id != 0;
}

struct trace_event
trace_arrival_to_meta(const struct trace_event *control, struct trace_arena *arena)
{
	struct trace_event meta = *trace_blank_event();
	struct trace_buf transit = { 0 };

	meta.type = TRACE_TYPE_META;
	meta.phase = TRACE_META_CHROME;
	meta.ts = control->ts;
	meta.label = trace_label_new(arena,
	    &(struct trace_label){
		.name = trace_text_new(arena, TRACE_STR(META_NAME)), .cat = control->label->cat });
	trace_value_put_tag(&transit, TRACE_VALUE_OBJECT);
	trace_value_put_string(&transit, TRACE_STR("transit_ns"));
	trace_value_put_int(&transit, trace_subtract_clamped(control->ts, control->self));
	trace_value_put_tag(&transit, TRACE_VALUE_CLOSE);
	meta.args = trace_text_merge(
	    arena, &transit, control->args, trace_text_new(arena, trace_buf_str(&transit)));
	trace_buf_free(&transit);
	return meta;
}

bool
trace_arrival_of_meta(const struct trace_event *event, struct trace_arrival *arrival)
{
	if (event->type != TRACE_TYPE_META || event->ts == TRACE_NONE ||
	    !trace_str_is(trace_text_str(event->label->name), META_NAME))
		return false;
	*arrival = (struct trace_arrival){ number_in(event, "effect"), number_in(event, "cause"),
		trace_subtract_clamped(event->ts, number_in(event, "transit_ns")), event->ts };
	return arrival->effect_id != 0 && arrival->cause_id != 0;
}

struct trace_event
trace_arrival_event(
    const struct trace_arrival *arrival, const struct trace_label *flow, struct trace_arena *arena)
{
	struct trace_event event = *trace_blank_event();
	struct trace_buf args = { 0 };

	trace_value_put_tag(&args, TRACE_VALUE_OBJECT);
	trace_value_put_string(&args, TRACE_STR("effect"));
	trace_value_put_int(&args, arrival->effect_id);
	trace_value_put_string(&args, TRACE_STR("cause"));
	trace_value_put_int(&args, arrival->cause_id);
	trace_value_put_tag(&args, TRACE_VALUE_CLOSE);
	event.type = TRACE_TYPE_CONTROL;
	event.phase = TRACE_CONTROL_ARRIVAL;
	event.ts = arrival->arrived;
	event.self = arrival->left;
	event.label = flow;
	event.args = trace_text_new(arena, trace_buf_str(&args));
	trace_buf_free(&args);
	return event;
}
