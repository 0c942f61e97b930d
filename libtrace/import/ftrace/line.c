#include "import/ftrace/line.h"

#include "base/number.h"
#include "import/common/scan.h"

/* The kernel pads a comm to this width. The name of an instance or a file may precede it. */
enum { COMM_COLUMN = 16, MAX_PREFIX_BYTES = 256 };

static bool
is_name_byte(char c)
{
	static const bool table[UINT8_MAX + 1] = { ['a' ... 'z'] = true,
		['A' ... 'Z'] = true,
		['0' ... '9'] = true,
		['_'] = true,
		['.'] = true };

	return table[(uint8_t)c];
}

struct trace_str
trace_ftrace_scan_name(struct trace_str *rest)
{
	struct trace_str name = { rest->bytes, 0 };

	while (name.len < rest->len && is_name_byte(rest->bytes[name.len]))
		name.len++;
	*rest = trace_str_after(*rest, name.len);
	return name;
}

/* For a gap that is as wide in every line: a predicted loop beats trace_scan_spaces(). */
static void
skip_gap(struct trace_str *rest)
{
	while (trace_scan_char(rest, ' '))
		continue;
}

static bool
scan_cpu(struct trace_str *rest, int32_t *cpu)
{
	return trace_scan_int(rest, cpu) && *cpu >= 0 && *cpu < TRACE_FTRACE_MAX_CPUS;
}

/* Seconds; or the bare count of a clock that has no unit; or the latency format's "123us+". */
static bool
scan_time(struct trace_str *rest, int64_t *ts)
{
	struct trace_str ahead = *rest;

	if (trace_scan_decimal(&ahead, 9, ts) &&
	    trace_find_near(*rest, '.') < rest->len - ahead.len) {
		*rest = ahead;
	} else if (!trace_scan_digits(rest, ts)) {
		return false;
	} else if (trace_scan_text(rest, TRACE_STR("us"))) {
		if (rest->len > 0 && rest->bytes[0] != ':')
			*rest = trace_str_after(*rest, 1);
		if (__builtin_mul_overflow(*ts, 1000, ts))
			return false;
	}
	return trace_scan_char(rest, ':');
}

/* "(  123)", or dashes where the kernel does not know. */
static bool
scan_pid(struct trace_str *rest, int32_t *pid)
{
	*pid = 0;
	if (!trace_scan_char(rest, '('))
		return true;
	trace_scan_spaces(rest);
	while (trace_scan_char(rest, '-'))
		continue;
	trace_scan_int(rest, pid);
	if (!trace_scan_char(rest, ')'))
		return false;
	skip_gap(rest);
	return true;
}

/* Reads from the tid to the colon after the time. */
static bool
scan_columns(struct trace_str *rest, struct trace_ftrace_line *line)
{
	if (!trace_scan_int(rest, &line->tid) || line->tid < 0 || !trace_scan_char(rest, ' '))
		return false;
	trace_scan_spaces(rest);
	if (!scan_pid(rest, &line->pid))
		return false;

	bool is_bracketed = trace_scan_char(rest, '[');

	if (!scan_cpu(rest, &line->cpu) || (is_bracketed && !trace_scan_char(rest, ']')))
		return false;
	skip_gap(rest);
	if (rest->len > 0 && !trace_is_digit(rest->bytes[0])) {
		while (rest->len > 0 && rest->bytes[0] != ' ') /* the flags */
			*rest = trace_str_after(*rest, 1);
		skip_gap(rest);
	} else if (!is_bracketed) {
		return false;
	}
	return scan_time(rest, &line->ts);
}

static struct trace_str
comm_in(struct trace_str prefix)
{
	if (prefix.len > COMM_COLUMN) {
		const char *colon = memmem(prefix.bytes, prefix.len, ": ", 2);

		if (colon != NULL)
			prefix = trace_str_between(colon + 2, prefix.bytes + prefix.len);
	}
	trace_scan_spaces(&prefix);
	return prefix;
}

/* Takes " [module]" or " <address>", if that is what follows. */
static void
skip_bracketed(struct trace_str *rest, struct trace_str opening, char closing)
{
	struct trace_str ahead = *rest;

	if (trace_scan_text(&ahead, opening) && trace_ftrace_scan_name(&ahead).len > 0 &&
	    trace_scan_char(&ahead, closing))
		*rest = ahead;
}

struct trace_str
trace_ftrace_scan_event_name(struct trace_str *rest)
{
	struct trace_str name = trace_ftrace_scan_name(rest);

	if (name.len > 0 && !trace_scan_char(rest, ':')) {
		/* "+0x8b/0x1a0" */
		if (trace_scan_text(rest, TRACE_STR("+0x"))) {
			trace_ftrace_scan_name(rest);
			trace_scan_char(rest, '/');
			trace_ftrace_scan_name(rest);
		}
		skip_bracketed(rest, TRACE_STR(" ["), ']');
		skip_bracketed(rest, TRACE_STR(" <"), '>');
		trace_scan_char(rest, ':');
	}
	skip_gap(rest);
	return name;
}

static void
split_event(struct trace_str rest, struct trace_ftrace_line *line)
{
	skip_gap(&rest);
	/* trace-cmd report --ts-diff */
	if (trace_str_starts_with(rest, TRACE_STR("(+"))) {
		trace_scan_word(&rest);
		trace_scan_spaces(&rest);
	}
	line->name = trace_ftrace_scan_event_name(&rest);
	if (line->name.len == 0) { /* such as "<stack trace>" */
		line->name = rest;
		rest = trace_str_after(rest, rest.len);
	}
	line->payload = rest;
}

static size_t
next_dash(struct trace_str text, size_t start)
{
	return start + trace_find_near(trace_str_after(text, start), '-');
}

bool
trace_ftrace_parse_line(struct trace_str text, struct trace_ftrace_line *line)
{
	struct trace_str head = { text.bytes, TRACE_MIN(text.len, MAX_PREFIX_BYTES) };
	bool is_padded = text.len > COMM_COLUMN + 1 && text.bytes[COMM_COLUMN] == '-' &&
	    trace_is_digit(text.bytes[COMM_COLUMN + 1]);

	/* A comm may hold anything, so each dash is tried as the one before the tid. */
	for (size_t dash = is_padded ? COMM_COLUMN : next_dash(head, 0); dash < head.len;
	     dash = next_dash(head, dash + 1)) {
		struct trace_str rest = trace_str_after(text, dash + 1);

		if (scan_columns(&rest, line)) {
			line->comm = comm_in((struct trace_str){ text.bytes, dash });
			split_event(rest, line);
			return line->name.len > 0;
		}
	}
	return false;
}

bool
trace_ftrace_parse_loss(struct trace_str text, int32_t *cpu, int64_t *count)
{
	text = comm_in(text);
	if (!trace_scan_text(&text, TRACE_STR("CPU:")) || !scan_cpu(&text, cpu) ||
	    !trace_scan_text(&text, TRACE_STR(" [")))
		return false;
	trace_scan_text(&text, TRACE_STR("LOST "));
	*count = 0;
	trace_scan_digits(&text, count);
	trace_scan_spaces(&text);
	return trace_scan_text(&text, TRACE_STR("EVENTS"));
}

bool
trace_ftrace_parse_late_start(struct trace_str text, int32_t *cpu)
{
	return trace_scan_text(&text, TRACE_STR("##### CPU ")) && scan_cpu(&text, cpu) &&
	    trace_scan_text(&text, TRACE_STR(" buffer started"));
}

bool
trace_ftrace_parse_overwritten(struct trace_str text, int64_t *count)
{
	int64_t kept, written;

	if (!trace_scan_text(&text, TRACE_STR("# entries-in-buffer/entries-written: ")) ||
	    !trace_scan_digits(&text, &kept) || !trace_scan_char(&text, '/') ||
	    !trace_scan_digits(&text, &written))
		return false;
	*count = TRACE_MAX(written - kept, 0);
	return true;
}
