#include "import/common/bind_id.h"

#include "model/value.h"

static bool
is_set(struct trace_str extra, const char *key)
{
	struct trace_str value = trace_value_member(extra, trace_str_of(key));

	return trace_value_tag(value) == TRACE_VALUE_TRUE ||
	    trace_str_is(trace_value_text(value), "1");
}

void
trace_add_implied_flow_point(struct trace_builder *builder, const struct trace_event *carrier)
{
	struct trace_str extra = trace_text_str(carrier->extra);
	struct trace_str id = trace_value_member(extra, TRACE_STR("bind_id"));

	if (trace_value_text(id).bytes == NULL ||
	    !(is_set(extra, "flow_in") || is_set(extra, "flow_out")))
		return;

	struct trace_event *point = trace_builder_event(builder, TRACE_TYPE_FLOW, carrier->ts);

	point->phase = (char)(!is_set(extra, "flow_in") ? 's'
		: is_set(extra, "flow_out")             ? 't'
							: 'f');
	point->flags = TRACE_FLAG_CARRIED | TRACE_FLAG_IMPLIED |
	    (trace_value_tag(id) == TRACE_VALUE_STRING ? TRACE_FLAG_ID_QUOTED : 0);
	point->track = carrier->track;
	point->id = trace_builder_rare_text(builder, trace_value_text(id));
}
