#include "model/arg_keys.h"

#include "model/value.h"

static bool
is_track_event(const struct trace_event *event)
{
	return (event->track->traits & TRACE_TRACK_PERFETTO) != 0;
}

static struct trace_str
typed_args_of(const struct trace_event *event)
{
	return trace_value_member(trace_text_str(event->extra), TRACE_STR(TRACE_TYPED_ARGS));
}

void
trace_put_arg_key(struct trace_buf *key, const struct trace_event *event, struct trace_str member)
{
	if (!is_track_event(event)) {
		trace_buf_puts(key, "args.");
		trace_buf_put_str(key, member);
	} else if (trace_value_member(typed_args_of(event), member).bytes != NULL) {
		if (trace_str_is(member, "log_message"))
			trace_buf_puts(key, "track_event.");
		trace_buf_put_str(key, member);
	} else {
		/* Perfetto keeps an annotation's name from looking like a path. */
		trace_buf_puts(key, "debug.");
		for (size_t i = 0; i < member.len; i++) {
			char c = member.bytes[i];

			trace_buf_putc(key, (char)(c == '.' || c == '[' || c == ']' ? '_' : c));
		}
	}
}

uint64_t
trace_arg_keys_hash(const struct trace_event *event)
{
	return is_track_event(event) ? trace_hash(typed_args_of(event)) | 1 : 0;
}
