#include "model/bounds.h"

#include "base/number.h"
#include "model/value.h"

#define BOUNDS_MEMBER "tracepipe_bounds"
#define WINDOW_MEMBER "tracepipe_window"

static void
put_time(struct trace_buf *object, const char *key, int64_t time)
{
	trace_value_put_string(object, trace_str_of(key));
	trace_value_put_int(object, time);
}

void
trace_bounds_add_member(
    struct trace_builder *builder, enum trace_control phase, int64_t first, int64_t last)
{
	struct trace_event *member = trace_builder_event(builder, TRACE_TYPE_META, TRACE_NONE);
	const char *name = phase == TRACE_CONTROL_START ? BOUNDS_MEMBER : WINDOW_MEMBER;
	struct trace_buf object = { 0 };

	trace_value_put_tag(&object, TRACE_VALUE_OBJECT);
	put_time(&object, "first_ns", first);
	put_time(&object, "last_ns", last);
	trace_value_put_tag(&object, TRACE_VALUE_CLOSE);
	member->phase = TRACE_META_MEMBER;
	member->label =
	    trace_builder_label(builder, &(struct trace_label_spec){ .name = trace_str_of(name) });
	member->args = trace_builder_value(builder, trace_buf_str(&object));
	trace_buf_free(&object);
}

static bool
read_time(const struct trace_event *member, const char *key, int64_t *time)
{
	struct trace_str value =
	    trace_value_member(trace_text_str(member->args), trace_str_of(key));

	return trace_parse_integer(trace_value_text(value), time) && *time != TRACE_NONE;
}

void
trace_bounds_restore(struct trace_event *event)
{
	if (event->type != TRACE_TYPE_META || event->phase != TRACE_META_MEMBER)
		return;

	struct trace_str name = trace_text_str(event->label->name);
	bool is_window = trace_str_is(name, WINDOW_MEMBER);
	int64_t first, last;

	if (!(is_window || trace_str_is(name, BOUNDS_MEMBER)) ||
	    !read_time(event, "first_ns", &first) || !read_time(event, "last_ns", &last) ||
	    first > last)
		return;
	*event = *trace_blank_event();
	event->type = TRACE_TYPE_CONTROL;
	event->phase = is_window ? TRACE_CONTROL_WINDOW : TRACE_CONTROL_START;
	event->ts = first;
	event->self = last;
}
