#include "import/perf/tracepoints.h"

#include <stdio.h>

#include "import/common/scan.h"

/* Moves *text past the first mark. */
static bool
skip_past(struct trace_str *text, const char *mark)
{
	const char *at = memmem(text->bytes, text->len, mark, strlen(mark));

	if (at != NULL)
		*text = trace_str_between(at + strlen(mark), text->bytes + text->len);
	return at != NULL;
}

/* Reads a line such as "\tfield:char next_comm[16];\toffset:40;\tsize:16;\tsigned:0;". */
static bool
parse_field(struct trace_str line, struct trace_str *name, struct trace_perf_field *field)
{
	struct trace_str declaration;
	int32_t offset, size;

	if (!skip_past(&line, "field:") || !trace_str_split(&line, ';', &declaration) ||
	    !skip_past(&line, "offset:") || !trace_scan_int(&line, &offset) ||
	    !skip_past(&line, "size:") || !trace_scan_int(&line, &size))
		return false;
	*field = (struct trace_perf_field){ (uint32_t)offset, (uint32_t)size,
		trace_str_starts_with(declaration, TRACE_STR("__data_loc")) };
	while (skip_past(&declaration, " "))
		continue;
	return trace_str_split(&declaration, '[', name);
}

static void
describe(struct trace_perf_event *event, struct trace_str format)
{
	struct trace_str line, name;
	struct trace_perf_field field;

	while (trace_str_line(&format, &line) && !trace_scan_text(&line, TRACE_STR("print fmt"))) {
		if (!parse_field(line, &name, &field))
			continue;
		trace_scan_text(&name, TRACE_STR("next_"));
		if (trace_str_is(name, "pid"))
			event->tid = field;
		else if (trace_str_is(name, "comm"))
			event->comm = field;
		else if (trace_str_is(name, "prio"))
			event->priority = field;
		else if (trace_str_is(name, "prev_pid"))
			event->prev_tid = field;
		else if (trace_str_is(name, "prev_state"))
			event->prev_state = field;
	}
}

/* The data holds the kernel's format files as they are, so each is found by its first lines. */
void
trace_perf_describe_tracepoints(struct trace_perf_layout *layout, struct trace_str data)
{
	static const struct {
		const char *name;
		enum trace_perf_tracepoint kind;
	} known[] = { { "switch", TRACE_PERF_SWITCH }, { "waking", TRACE_PERF_WAKING },
		{ "wakeup", TRACE_PERF_WAKING }, { "wakeup_new", TRACE_PERF_WAKING } };
	char mark[32];

	for (size_t i = 0; i < TRACE_COUNT_OF(known); i++) {
		struct trace_str format = data;
		int64_t id;

		(void)snprintf(mark, sizeof(mark), "name: sched_%s\nID: ", known[i].name);
		if (!skip_past(&format, mark) || !trace_scan_digits(&format, &id))
			continue;
		for (size_t j = 0; j < layout->events.count; j++) {
			struct trace_perf_event *event = layout->events.items[j];

			if (event->attr.type != PERF_TYPE_TRACEPOINT ||
			    event->attr.config != (uint64_t)id)
				continue;
			event->tracepoint = known[i].kind;
			layout->has_switch_stacks |= trace_perf_has_switch_stacks(event);
			describe(event, format);
		}
	}
}

static struct trace_str
bytes_at(struct trace_str payload, uint64_t offset, uint64_t size)
{
	struct trace_cursor cursor = trace_cursor_of(payload.len > 0 ? payload : TRACE_STR(""));

	trace_cursor_bytes(&cursor, offset);
	return trace_cursor_bytes(&cursor, size);
}

uint64_t
trace_perf_field_number(struct trace_perf_field field, struct trace_str payload)
{
	struct trace_cursor bytes = trace_cursor_of(bytes_at(payload, field.offset, field.size));

	return trace_perf_take(&bytes, TRACE_MIN(field.size, sizeof(uint64_t)));
}

struct trace_str
trace_perf_field_text(struct trace_perf_field field, struct trace_str payload)
{
	if (!field.is_indirect)
		return trace_perf_name(bytes_at(payload, field.offset, field.size));

	uint64_t place = trace_perf_field_number(field, payload);

	return trace_perf_name(bytes_at(payload, place & UINT16_MAX, place >> 16));
}
