#include "import/common/marker.h"

#include "import/common/scan.h"
#include "model/value.h"

/* Names may hold bars, so a last field is taken from the right. */
static bool
take_last_field(struct trace_str *text, struct trace_str *field)
{
	const char *bar = memrchr(text->bytes, '|', text->len);

	if (bar == NULL)
		return false;
	*field = trace_str_between(bar + 1, text->bytes + text->len);
	*text = trace_str_between(text->bytes, bar);
	return true;
}

/* Chrome on Android adds its category after the number. */
static bool
take_count(struct trace_str *text, struct trace_str *value)
{
	return take_last_field(text, value) &&
	    (trace_is_json_number(*value) ||
		(take_last_field(text, value) && trace_is_json_number(*value)));
}

/* Reads what follows the pid and its bar. */
static bool
parse_fields(struct trace_marker *marker, struct trace_str rest)
{
	bool has_track = marker->kind == 'N' || marker->kind == 'G' || marker->kind == 'H';

	if (has_track && !trace_str_split(&rest, '|', &marker->track))
		return false;
	marker->name = rest;
	switch (marker->kind) {
	case 'B':
	case 'I':
	case 'N':
		return true;
	case 'C':
		return take_count(&marker->name, &marker->value);
	case 'S':
	case 'F':
	case 'G':
		return take_last_field(&marker->name, &marker->value);
	case 'H':
		if (!take_last_field(&marker->name, &marker->value))
			marker->value = rest;
		marker->name = TRACE_NO_STR;
		return true;
	default:
		return false;
	}
}

struct trace_marker
trace_marker_parse(struct trace_str text)
{
	while (text.len > 0 &&
	    (trace_is_space(text.bytes[text.len - 1]) || text.bytes[text.len - 1] == 0))
		text.len--;
	if (text.len == 1 && text.bytes[0] == 'E')
		return (struct trace_marker){ .kind = 'E', .pid = -1 };
	if (text.len >= 2 && text.bytes[1] == '|') {
		struct trace_marker marker = { .kind = text.bytes[0], .pid = -1 };
		struct trace_str rest = trace_str_after(text, 2);
		bool has_pid = trace_scan_int(&rest, &marker.pid);

		/* An end closes the top slice, whatever else it says. */
		if (marker.kind == 'E' && (has_pid || rest.len == 0))
			return marker;
		if (has_pid && trace_scan_char(&rest, '|') && parse_fields(&marker, rest))
			return marker;
	}
	return (struct trace_marker){ .pid = -1, .name = text };
}

static enum trace_type
type_of(char kind)
{
	switch (kind) {
	case 'B':
	case 'S':
	case 'G':
		return TRACE_TYPE_BEGIN;
	case 'E':
	case 'F':
	case 'H':
		return TRACE_TYPE_END;
	case 'C':
		return TRACE_TYPE_COUNTER;
	default:
		return TRACE_TYPE_INSTANT;
	}
}

bool
trace_marker_is_paired(const struct trace_marker *marker)
{
	return type_of(marker->kind) == TRACE_TYPE_BEGIN || type_of(marker->kind) == TRACE_TYPE_END;
}

static const struct trace_text *
args_of(struct trace_builder *builder, const struct trace_marker *marker)
{
	struct trace_buf *args = &builder->scratch;

	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	if (marker->kind == 'C') {
		trace_value_put_string(args, TRACE_STR("value"));
		trace_value_put_number(args, marker->value);
	} else {
		trace_value_put_string(args, TRACE_STR("track"));
		trace_value_put_string(args, marker->track);
	}
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(args));
}

void
trace_marker_add(struct trace_builder *builder, const struct trace_marker *marker, int64_t ts,
    const struct trace_track *track)
{
	struct trace_event *event = trace_builder_event(builder, type_of(marker->kind), ts);
	struct trace_label_spec label = { .name = marker->name };

	event->track = track;
	if (marker->kind == 'E')
		return;
	if (marker->kind == 'C' || marker->kind == 'N' || marker->kind == 'G')
		event->args = args_of(builder, marker);

	/* Counters and async events lie on a track of their process, which is named for them. */
	struct trace_str track_name = marker->track.bytes != NULL ? marker->track : marker->name;
	struct trace_str id = marker->kind == 'N' ? marker->track : marker->value;
	/* Android's wake locks repeat their begin, and mean only the first. */
	uint8_t traits = marker->kind == 'S' || marker->kind == 'F' ? TRACE_TRACK_UNNESTABLE : 0;

	if (id.bytes != NULL && marker->pid > 0)
		event->track = trace_builder_named_track(
		    builder, track, track_name, TRACE_OWNER_PROCESS, traits);
	if (id.bytes != NULL && marker->kind != 'C') {
		label.scope = track_name; /* a cookie holds only within its track */
		event->id = trace_builder_text(builder, id);
		event->flags = TRACE_FLAG_ASYNC;
		if (!trace_is_json_number(id))
			event->flags |= TRACE_FLAG_ID_QUOTED;
	}
	event->label = trace_builder_label(builder, &label);
}
