#include "model/member.h"

#include "base/number.h"
#include "model/value.h"

struct trace_event *
trace_member_add(struct trace_builder *builder, const char *name,
    const struct trace_member_number *numbers, size_t count)
{
	struct trace_event *member = trace_builder_event(builder, TRACE_TYPE_META, TRACE_NONE);
	struct trace_buf object = { 0 };

	trace_value_put_tag(&object, TRACE_VALUE_OBJECT);
	for (size_t i = 0; i < count; i++) {
		trace_value_put_string(&object, trace_str_of(numbers[i].key));
		trace_value_put_int(&object, numbers[i].value);
	}
	trace_value_put_tag(&object, TRACE_VALUE_CLOSE);
	member->phase = TRACE_META_MEMBER;
	member->label =
	    trace_builder_label(builder, &(struct trace_label_spec){ .name = trace_str_of(name) });
	member->args = trace_builder_value(builder, trace_buf_str(&object));
	trace_buf_free(&object);
	return member;
}

bool
trace_event_is_member(const struct trace_event *event, const char *name)
{
	return event->type == TRACE_TYPE_META && event->phase == TRACE_META_MEMBER &&
	    trace_str_is(trace_text_str(event->label->name), name);
}

bool
trace_member_read(const struct trace_event *member, const char *key, int64_t *number)
{
	struct trace_str value =
	    trace_value_member(trace_text_str(member->args), trace_str_of(key));

	return trace_parse_integer(trace_value_text(value), number);
}
