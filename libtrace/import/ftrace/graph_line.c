#include "import/ftrace/graph_line.h"

#include <tracepipe/event.h>

#include "base/memory.h"
#include "import/common/scan.h"

enum { MAX_COLUMN_BYTES = 48, MAX_FLAG_BYTES = 8 };

/* Shows the column before the next bar, trimmed, and what follows the bar. */
static bool
peek_column(struct trace_str text, struct trace_str *column, struct trace_str *after)
{
	struct trace_str head = { text.bytes, TRACE_MIN(text.len, MAX_COLUMN_BYTES) };
	size_t bar = trace_find_near(head, '|');

	if (bar == head.len)
		return false;
	*after = trace_str_after(text, bar + 1);
	trace_scan_spaces(&text);
	*column = trace_str_trim(trace_str_between(text.bytes, head.bytes + bar));
	return true;
}

/* "COMM-TID" */
static bool
parse_task(struct trace_str text, struct trace_str *comm, int32_t *tid)
{
	const char *dash = memrchr(text.bytes, '-', text.len);
	int32_t number;

	if (dash == NULL)
		return false;

	struct trace_str rest = trace_str_between(dash + 1, text.bytes + text.len);

	if (!trace_scan_int(&rest, &number) || rest.len > 0)
		return false;
	*comm = trace_str_between(text.bytes, dash);
	*tid = number;
	return true;
}

/* "[MARK] 1.234 us" */
static bool
parse_duration(struct trace_str text, int64_t *dur)
{
	int64_t ns;

	if (text.len > 0 && !trace_is_digit(text.bytes[0]) &&
	    strchr("+!#*@$", text.bytes[0]) != NULL)
		text = trace_str_trim(trace_str_after(text, 1));
	if (!trace_scan_decimal(&text, 3, &ns) || !trace_str_is(trace_str_trim(text), "us"))
		return false;
	*dur = ns;
	return true;
}

static bool
parse_comment(struct trace_str body, struct trace_graph_line *line)
{
	if (body.len >= 2 && memcmp(body.bytes + body.len - 2, "*/", 2) == 0)
		body.len -= 2;
	line->kind = TRACE_GRAPH_COMMENT;
	line->name = trace_str_trim(body);
	return true;
}

/* "name() {" or "name();". A module or arguments may follow the name, and a result the end. */
static bool
parse_call(struct trace_str body, struct trace_graph_line *line)
{
	size_t open = trace_find_near(body, '(');
	struct trace_str rest = trace_str_after(body, open);
	size_t brace = trace_find_near(rest, '{'), semicolon = trace_find_near(rest, ';');

	line->name = trace_str_trim((struct trace_str){ body.bytes, open });
	line->kind = brace < semicolon ? TRACE_GRAPH_ENTRY : TRACE_GRAPH_LEAF;
	return open > 0 && brace != semicolon;
}

/* After the brace may come a comment: the function, its result as "= 0" or "ret=0", or both. */
static void
parse_exit(struct trace_str rest, struct trace_graph_line *line)
{
	line->kind = TRACE_GRAPH_EXIT;
	if (!trace_scan_text(&rest, TRACE_STR(" /* ")))
		return;

	struct trace_str name = trace_ftrace_scan_name(&rest);

	if (name.len == 0 || !trace_scan_char(&rest, ' '))
		return;
	if (trace_str_starts_with(
		rest, TRACE_STR("["))) { /* its module, which an entry shows too */
		trace_scan_word(&rest);
		name = trace_str_between(name.bytes, rest.bytes);
	}
	line->name = name;
}

static bool
parse_body(struct trace_str body, struct trace_graph_line *line)
{
	size_t width = body.len;

	trace_scan_spaces(&body);
	line->indent = (uint32_t)(width - body.len);
	body = trace_str_trim(body);
	if (trace_scan_char(&body, '}')) {
		parse_exit(body, line);
		return true;
	}
	if (trace_scan_text(&body, TRACE_STR("/*")))
		return parse_comment(body, line);
	return parse_call(body, line);
}

/* Reads the columns after the CPU, of which the duration is the last, and the body. */
static bool
parse_columns(struct trace_str rest, struct trace_graph_line *line)
{
	struct trace_str column, after;

	for (; peek_column(rest, &column, &after); rest = after) {
		if (column.len == 0 || parse_duration(column, &line->dur))
			return parse_body(after, line);
		if (trace_str_is(column, "==========>") || trace_str_is(column, "<==========")) {
			line->kind = TRACE_GRAPH_DECORATION; /* around an interrupt */
			return true;
		}
		if (!parse_task(column, &line->comm, &line->tid) &&
		    (column.len > MAX_FLAG_BYTES || column.bytes[0] == '/'))
			break;
	}
	return parse_body(rest, line);
}

/* "COMM-TID => COMM-TID" */
static bool
parse_switch(struct trace_str text, struct trace_graph_line *line)
{
	const char *arrow = memmem(text.bytes, text.len, " => ", 4);

	line->kind = TRACE_GRAPH_SWITCH;
	return arrow != NULL &&
	    parse_task(trace_str_trim(trace_str_between(text.bytes, arrow)), &line->prev_comm,
		&line->prev_tid) &&
	    parse_task(trace_str_trim(trace_str_between(arrow + 4, text.bytes + text.len)),
		&line->comm, &line->tid);
}

/* Takes "CPU)". */
static bool
scan_cpu(struct trace_str *rest, int32_t *cpu)
{
	struct trace_str ahead = *rest;

	trace_scan_spaces(&ahead);
	if (!trace_scan_int(&ahead, cpu) || !trace_scan_char(&ahead, ')') || *cpu < 0 ||
	    *cpu >= TRACE_FTRACE_MAX_CPUS)
		return false;
	*rest = ahead;
	return true;
}

/* Whether text starts with the CPU or another column, and not with a line's body. */
static bool
precedes_columns(struct trace_str text)
{
	struct trace_str column, after;

	return peek_column(text, &column, &after) ? !trace_str_starts_with(column, TRACE_STR("/*"))
						  : scan_cpu(&text, &(int32_t){ 0 });
}

/* "SECONDS |" and "MICROSECONDS us |", which count from the start of the trace. */
static void
scan_times(struct trace_str *rest, int64_t *ts)
{
	struct trace_str column, after;
	int64_t time;

	while (peek_column(*rest, &column, &after)) {
		struct trace_str number = column;
		bool is_absolute = trace_scan_decimal(&number, 9, &time) && number.len == 0;

		if (!is_absolute && !(parse_duration(column, &time) && precedes_columns(after)))
			return;
		if (*ts == TRACE_NONE)
			*ts = time;
		*rest = after;
	}
}

/* With the option nofuncgraph-cpu less marks a line as the tracer's, so more of it must fit. */
static bool
parse_without_cpu(struct trace_str text, struct trace_graph_line *line)
{
	struct trace_str column, rest;

	line->cpu = -1;
	if (!peek_column(text, &column, &rest) || !parse_columns(text, line))
		return false;
	if (line->kind != TRACE_GRAPH_ENTRY && line->kind != TRACE_GRAPH_LEAF)
		return line->kind != TRACE_GRAPH_EXIT || line->dur != TRACE_NONE || line->tid >= 0;
	rest = line->name;
	return trace_ftrace_scan_name(&rest).len > 0 &&
	    (rest.len == 0 || trace_str_starts_with(rest, TRACE_STR(" [")));
}

bool
trace_graph_parse_line(struct trace_str text, struct trace_graph_line *line)
{
	*line = (struct trace_graph_line){ .tid = -1, .ts = TRACE_NONE, .dur = TRACE_NONE };
	if (!scan_cpu(&text, &line->cpu)) {
		scan_times(&text, &line->ts);
		if (!scan_cpu(&text, &line->cpu))
			return parse_without_cpu(text, line);
	}
	return parse_columns(text, line) || parse_switch(text, line);
}

bool
trace_graph_parse_event(const struct trace_ftrace_line *event, struct trace_graph_line *line)
{
	*line = (struct trace_graph_line){ .cpu = event->cpu,
		.tid = event->tid,
		.comm = event->comm,
		.ts = event->ts,
		.dur = TRACE_NONE };
	return parse_columns(event->payload, line);
}
