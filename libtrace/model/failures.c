#include "model/failures.h"

#include "model/value.h"

#define MEMBER_NAME "tracepipe_failures"
#define NEVER_ENDED_KEY "unfinished"

void
trace_failures_count(struct trace_failures *failures, const struct trace_event *command)
{
	struct trace_str value =
	    trace_value_member(trace_text_str(command->args), TRACE_STR("exit"));
	int64_t status;

	if ((command->flags & TRACE_FLAG_UNFINISHED) != 0)
		failures->counts[TRACE_NEVER_ENDED]++;
	else if (trace_parse_integer(trace_value_text(value), &status) && status > 0)
		failures->counts[TRACE_MIN(status, TRACE_EXIT_STATUSES - 1)]++;
}

bool
trace_failures_are_none(const struct trace_failures *failures)
{
	static const struct trace_failures none;

	return memcmp(failures, &none, sizeof(none)) == 0;
}

void
trace_failures_put_value(struct trace_buf *buf, const struct trace_failures *failures)
{
	char digits[TRACE_NUMBER_MAX_BYTES];

	trace_value_put_tag(buf, TRACE_VALUE_OBJECT);
	for (int status = 0; status < TRACE_EXIT_STATUSES; status++) {
		if (failures->counts[status] == 0)
			continue;
		trace_value_put_string(buf,
		    status == TRACE_NEVER_ENDED
			? TRACE_STR(NEVER_ENDED_KEY)
			: trace_str_between(digits, trace_write_int(digits, status)));
		trace_value_put_int(buf, failures->counts[status]);
	}
	trace_value_put_tag(buf, TRACE_VALUE_CLOSE);
}

bool
trace_failures_merge(struct trace_failures *failures, struct trace_str object)
{
	struct trace_cursor members = trace_value_enter(object);

	if (trace_value_tag(object) != TRACE_VALUE_OBJECT)
		return false;
	for (struct trace_str key, value; trace_value_next_member(&members, &key, &value);) {
		int64_t status = TRACE_NEVER_ENDED, count;

		if (!trace_str_is(key, NEVER_ENDED_KEY) &&
		    (!trace_parse_integer(key, &status) || status < 1 ||
			status >= TRACE_EXIT_STATUSES))
			return false;
		if (!trace_parse_integer(trace_value_text(value), &count) || count < 0)
			return false;
		failures->counts[status] = trace_add_clamped(failures->counts[status], count);
	}
	return true;
}

void
trace_failures_state(struct trace_builder *builder, const struct trace_failures *failures)
{
	if (trace_failures_are_none(failures))
		return;

	struct trace_event *member = trace_builder_event(builder, TRACE_TYPE_META, TRACE_NONE);
	struct trace_buf object = { 0 };

	trace_failures_put_value(&object, failures);
	member->phase = TRACE_META_MEMBER;
	member->label = trace_builder_label(
	    builder, &(struct trace_label_spec){ .name = TRACE_STR(MEMBER_NAME) });
	member->args = trace_builder_value(builder, trace_buf_str(&object));
	trace_buf_free(&object);
}

bool
trace_event_states_failures(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_META && event->phase == TRACE_META_MEMBER &&
	    trace_str_is(trace_text_str(event->label->name), MEMBER_NAME);
}
