#include "model/notes.h"

#include "model/value.h"

static const char *const keys[TRACE_NOTES] = { "profiler_step", "delay_ns", "detached",
	"detached_above", "end_tid", "unlinked", "sparse" };

int64_t
trace_event_note(const struct trace_event *event, enum trace_note note)
{
	int64_t value;

	if (event->extra == NULL)
		return TRACE_NONE;

	struct trace_str member =
	    trace_value_member(trace_text_str(event->extra), trace_str_of(keys[note]));

	return trace_parse_integer(trace_value_text(member), &value) ? value : TRACE_NONE;
}

int64_t
trace_former_parent_id(const struct trace_event *slice)
{
	int64_t distance = trace_event_note(slice, TRACE_NOTE_DETACHED);

	return distance != TRACE_NONE && distance != 0
	    ? (int64_t)((uint64_t)slice->ancestry->slice_id - (uint64_t)distance)
	    : 0;
}

void
trace_event_add_notes(struct trace_event *event, const struct trace_notes *notes,
    struct trace_arena *arena, struct trace_buf *scratch)
{
	scratch->len = 0;
	trace_value_put_tag(scratch, TRACE_VALUE_OBJECT);
	for (enum trace_note note = 0; note < TRACE_NOTES; note++) {
		if (notes->values[note] == TRACE_NONE)
			continue;
		trace_value_put_valid(scratch, TRACE_VALUE_STRING, trace_str_of(keys[note]));
		trace_value_put_int(scratch, notes->values[note]);
	}
	if (scratch->len == 1)
		return;
	trace_value_put_tag(scratch, TRACE_VALUE_CLOSE);
	event->extra = trace_text_merge(
	    arena, scratch, event->extra, trace_text_new(arena, trace_buf_str(scratch)));
}

void
trace_event_add_note(struct trace_event *event, enum trace_note note, int64_t value,
    struct trace_arena *arena, struct trace_buf *scratch)
{
	struct trace_notes notes = trace_no_notes();

	notes.values[note] = value;
	trace_event_add_notes(event, &notes, arena, scratch);
}
