#include "model/overhead.h"

#include "base/number.h"
#include "model/value.h"

#define MEMBER_NAME "tracepipe_overhead"

static void
put_amount(struct trace_buf *object, const char *key, int64_t amount)
{
	trace_value_put_string(object, trace_str_of(key));
	trace_value_put_int(object, amount);
}

void
trace_overhead_add(struct trace_builder *builder, const struct trace_overhead *overhead)
{
	struct trace_event *member = trace_builder_event(builder, TRACE_TYPE_META, TRACE_NONE);
	struct trace_buf object = { 0 };

	trace_value_put_tag(&object, TRACE_VALUE_OBJECT);
	put_amount(&object, "events", overhead->events);
	put_amount(&object, "cost_ns", overhead->cost_ns);
	put_amount(&object, "total_ns", overhead->total_ns);
	trace_value_put_tag(&object, TRACE_VALUE_CLOSE);
	member->phase = TRACE_META_MEMBER;
	member->label = trace_builder_label(
	    builder, &(struct trace_label_spec){ .name = TRACE_STR(MEMBER_NAME) });
	member->args = trace_builder_value(builder, trace_buf_str(&object));
	trace_buf_free(&object);
}

static bool
read_amount(const struct trace_event *member, const char *key, int64_t *amount)
{
	struct trace_str value =
	    trace_value_member(trace_text_str(member->args), trace_str_of(key));

	return trace_parse_integer(trace_value_text(value), amount) && *amount >= 0;
}

bool
trace_overhead_read(const struct trace_event *event, struct trace_overhead *overhead)
{
	return event->type == TRACE_TYPE_META && event->phase == TRACE_META_MEMBER &&
	    trace_str_is(trace_text_str(event->label->name), MEMBER_NAME) &&
	    read_amount(event, "events", &overhead->events) &&
	    read_amount(event, "cost_ns", &overhead->cost_ns) &&
	    read_amount(event, "total_ns", &overhead->total_ns);
}
