#include "import/strace/line.h"

#include "import/common/scan.h"
#include "model/value.h"

/* No pid is this large, and no time since 1973 is smaller. */
enum { LEAST_EPOCH_SECONDS = 100000000, MAX_COLUMN_BYTES = 64 };

#define NS_PER_SECOND INT64_C(1000000000)

/* "123 ", or "[pid   123] " on standard error. -Y adds "<comm>" to the number. */
static void
scan_tid(struct trace_str *rest, struct strace_line *line)
{
	struct trace_str ahead = *rest, comm = TRACE_NO_STR;
	bool is_bracketed = trace_scan_text(&ahead, TRACE_STR("[pid "));
	int64_t tid;

	if (is_bracketed)
		trace_scan_spaces(&ahead);
	if (!trace_scan_digits(&ahead, &tid) || tid >= LEAST_EPOCH_SECONDS)
		return;
	if (trace_scan_char(&ahead, '<'))
		trace_str_split(&ahead, '>', &comm);
	if ((is_bracketed && !trace_scan_char(&ahead, ']')) || !trace_scan_char(&ahead, ' '))
		return;
	line->tid = (int32_t)tid;
	line->comm = comm;
	*rest = ahead;
}

/* "13:29:11.5" for -t and -tt, "1700000000.5" for -ttt, or "0.000125" for -r. */
static void
scan_time(struct trace_str *rest, struct strace_line *line)
{
	struct trace_str ahead = *rest;
	int64_t time, minutes, seconds;

	trace_scan_spaces(&ahead);
	if (!trace_scan_decimal(&ahead, 9, &time))
		return;

	enum strace_clock clock =
	    time >= LEAST_EPOCH_SECONDS * NS_PER_SECOND ? STRACE_EPOCH : STRACE_SINCE_LAST;

	if (trace_scan_char(&ahead, ':')) {
		if (time >= 24 * NS_PER_SECOND || !trace_scan_digits(&ahead, &minutes) ||
		    minutes >= 60 || !trace_scan_char(&ahead, ':') ||
		    !trace_scan_decimal(&ahead, 9, &seconds) || seconds >= 61 * NS_PER_SECOND)
			return;
		time = time * 3600 + minutes * 60 * NS_PER_SECOND + seconds;
		clock = STRACE_TIME_OF_DAY;
	}
	if (!trace_scan_char(&ahead, ' '))
		return;
	line->time = time;
	line->clock = clock;
	*rest = ahead;
}

/*
 * Skips "(+ 0.000125) " of -r beside -t, "[ 12] " of -n, "[00007f12] " of -i, and SELinux contexts.
 */
static void
skip_columns(struct trace_str *rest)
{
	while (rest->len > 0 && (rest->bytes[0] == '[' || rest->bytes[0] == '(')) {
		size_t end = trace_find_near(*rest, rest->bytes[0] == '[' ? ']' : ')');

		if (end > MAX_COLUMN_BYTES || end + 1 >= rest->len || rest->bytes[end + 1] != ' ')
			return;
		*rest = trace_str_after(*rest, end + 2);
	}
}

/* A call of which strace missed the number is "???". */
static struct trace_str
scan_name(struct trace_str *rest)
{
	static const bool is_name_byte[UINT8_MAX + 1] = {
		['a' ... 'z'] = true, ['0' ... '9'] = true, ['_'] = true, ['?'] = true
	};
	struct trace_str name = { rest->bytes, 0 };

	while (name.len < rest->len && is_name_byte[(uint8_t)rest->bytes[name.len]])
		name.len++;
	*rest = trace_str_after(*rest, name.len);
	return name;
}

static enum strace_start
scan_start(struct trace_str *rest, struct strace_line *line)
{
	if (trace_scan_text(rest, TRACE_STR("<... "))) {
		line->name = scan_name(rest);
		return line->name.len > 0 && trace_scan_text(rest, TRACE_STR(" resumed>"))
		    ? STRACE_RESUMED
		    : STRACE_NO_START;
	}
	if (trace_scan_text(rest, TRACE_STR("--- ")) &&
	    trace_scan_suffix(rest, TRACE_STR(" ---"))) {
		bool is_stop = trace_str_starts_with(*rest, TRACE_STR("stopped by SIG"));

		line->name = is_stop ? *rest : trace_scan_word(rest);
		line->arguments = is_stop ? TRACE_NO_STR : trace_str_trim(*rest);
		return is_stop || trace_str_starts_with(line->name, TRACE_STR("SIG"))
		    ? STRACE_SIGNAL
		    : STRACE_NO_START;
	}
	if (trace_scan_text(rest, TRACE_STR("+++ ")) &&
	    trace_scan_suffix(rest, TRACE_STR(" +++"))) {
		line->name = *rest;
		return STRACE_EXIT;
	}
	line->name = scan_name(rest);
	if (line->name.len > 0 && trace_scan_char(rest, '('))
		return STRACE_CALL;
	return (trace_str_is(line->name, "strace") && trace_scan_char(rest, ':')) ? STRACE_REMARK
										  : STRACE_NO_START;
}

/* Takes " <0.000125>" from the end. */
static void
take_duration(struct trace_str *text, int64_t *dur)
{
	const char *open = memrchr(text->bytes, '<', text->len);

	if (open == NULL || open == text->bytes || open[-1] != ' ')
		return;

	struct trace_str number = trace_str_between(open + 1, text->bytes + text->len);
	int64_t ns;

	if (trace_scan_decimal(&number, 9, &ns) && number.len == 1) {
		*dur = ns;
		*text = trace_str_between(text->bytes, open - 1);
	}
}

/*
 * Takes ") = RESULT" from the end. A string among the arguments may look the same, so the last
 * counts.
 */
static bool
take_result(struct trace_str *text, struct trace_str *result)
{
	const char *start = text->bytes, *end = start + text->len, *sign = end;

	while ((sign = memrchr(start, '=', (size_t)(sign - start))) != NULL) {
		const char *close = sign;

		while (close > start && close[-1] == ' ')
			close--;
		if (close == sign || close == start || close[-1] != ')' || end - sign < 3 ||
		    sign[1] != ' ')
			continue;
		*result = trace_str_between(sign + 2, end);
		if (!trace_is_digit(sign[2]) && sign[2] != '-' && sign[2] != '?')
			return false;
		/* What follows holds a quote only if this is in a string, or in a socket's path. */
		if (end[-1] != '>' && trace_find_near(*result, '"') < result->len)
			return false;
		*text = trace_str_between(start, close - 1);
		return true;
	}
	return false;
}

/* On standard error, "strace: Process 7 attached" and its newline may land within a line. */
static void
take_remark(struct trace_str *text)
{
	const struct trace_str remark = TRACE_STR("strace: Process ");
	size_t tail = text->len - TRACE_MIN(text->len, MAX_COLUMN_BYTES);
	const char *found = memmem(text->bytes + tail, text->len - tail, remark.bytes, remark.len);

	if (found != NULL)
		*text = trace_str_between(text->bytes, found);
}

static enum strace_end
take_end(struct trace_str *text, struct strace_line *line)
{
	struct trace_str rest = *text;

	if (trace_scan_suffix(&rest, TRACE_STR(" ...>"))) {
		const char *open = memrchr(rest.bytes, '<', rest.len);
		/*
		 * Besides "<unfinished ...>", an execve in a thread shows "<pid changed to 7 ...>".
		 */
		bool is_detached = trace_scan_suffix(&rest, TRACE_STR("<detached"));

		if (open == NULL)
			return STRACE_NO_END;
		*text =
		    trace_str_between(text->bytes, open - (open > text->bytes && open[-1] == ' '));
		return is_detached ? STRACE_DETACHED : STRACE_UNFINISHED;
	}
	if (rest.len > 0 && rest.bytes[rest.len - 1] == '>')
		take_duration(&rest, &line->dur);
	if (!take_result(&rest, &line->result)) {
		take_remark(text);
		return STRACE_NO_END;
	}
	/* A call that was killed says "<unfinished ...>) = ?". */
	trace_scan_suffix(&rest, TRACE_STR(" <unfinished ...>"));
	*text = rest;
	return STRACE_RESULT;
}

void
trace_strace_parse_line(struct trace_str text, struct strace_line *line)
{
	struct trace_str rest = text;

	line->arguments = line->result = line->comm = TRACE_NO_STR;
	line->dur = TRACE_NONE;
	line->tid = 0;
	line->clock = STRACE_NO_CLOCK;
	line->end = STRACE_NO_END;
	scan_tid(&rest, line);
	scan_time(&rest, line);
	if (line->tid != 0)
		trace_scan_spaces(&rest);
	skip_columns(&rest);
	line->start = scan_start(&rest, line);
	if (line->start == STRACE_NO_START)
		rest = text;
	if (line->start <= STRACE_RESUMED) {
		line->end = take_end(&rest, line);
		line->arguments = rest;
	}
}

/* The string that text starts with, without its quotes. */
static struct trace_str
leading_string(struct trace_str text)
{
	if (!trace_scan_char(&text, '"'))
		return TRACE_NO_STR;
	for (size_t len = 0; len < text.len; len += text.bytes[len] == '\\' ? 2 : 1) {
		if (text.bytes[len] == '"')
			return (struct trace_str){ text.bytes, len };
	}
	return TRACE_NO_STR;
}

static bool
takes_directory_and_path(struct trace_str name)
{
	return trace_scan_suffix(&name, TRACE_STR("at")) ||
	    trace_scan_suffix(&name, TRACE_STR("at2")) ||
	    trace_scan_suffix(&name, TRACE_STR("at64")) || trace_str_is(name, "statx");
}

/*
 * The first argument if that is a string; the second of openat() and its kin; or what -y adds to a
 * descriptor.
 */
struct trace_str
trace_strace_path(const struct strace_line *call)
{
	struct trace_str rest = call->arguments, described = TRACE_NO_STR;
	int32_t fd;

	if (!trace_scan_text(&rest, TRACE_STR("AT_FDCWD")) && !trace_scan_int(&rest, &fd))
		return leading_string(rest);
	/* A description ends where the argument does; with -yy it holds ">" itself. */
	if (trace_scan_char(&rest, '<')) {
		const char *end = memmem(rest.bytes, rest.len, ">, ", 3);

		described = end != NULL ? trace_str_between(rest.bytes, end) : rest;
		rest = trace_str_after(rest, described.len + (end != NULL));
		if (end == NULL)
			trace_scan_suffix(&described, TRACE_STR(">"));
	}
	if (takes_directory_and_path(call->name) && trace_scan_text(&rest, TRACE_STR(", ")) &&
	    leading_string(rest).len > 0)
		return leading_string(rest);
	return described;
}

static inline void
put_member(struct trace_buf *args, struct trace_str key, struct trace_str text)
{
	if (text.len == 0)
		return;
	trace_value_put_valid(args, TRACE_VALUE_STRING, key);
	trace_value_put_string(args, text);
}

/*
 * "3", "0x7f12", "3</etc/hosts>", "1 (in [3])", "-1 ENOENT (No such file)" or "? ERESTARTSYS
 * (...)".
 */
static void
put_result(struct trace_buf *args, struct trace_str result)
{
	struct trace_str rest = result, value = trace_scan_word(&rest);

	value.len = trace_find_near(value, '<');
	if (trace_is_json_number(value)) {
		trace_value_put_valid(args, TRACE_VALUE_STRING, TRACE_STR("result"));
		trace_value_put_number(args, value);
	} else if (!trace_str_is(value, "?")) {
		put_member(args, TRACE_STR("result"), value);
	}
	if (trace_str_starts_with(rest, TRACE_STR(" E"))) {
		trace_scan_spaces(&rest);
		put_member(args, TRACE_STR("error"), trace_scan_word(&rest));
	} else {
		put_member(
		    args, TRACE_STR("detail"), trace_str_trim(trace_str_after(result, value.len)));
	}
}

const struct trace_text *
trace_strace_args(struct trace_builder *builder, const struct strace_line *line)
{
	struct trace_buf *args = &builder->scratch;

	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	if (line->start == STRACE_SIGNAL) {
		put_member(args, TRACE_STR("info"), line->arguments);
	} else if (line->start == STRACE_CALL) {
		put_member(args, TRACE_STR("arguments"), line->arguments);
		put_member(args, TRACE_STR("path"), trace_strace_path(line));
		if (line->end == STRACE_RESULT)
			put_result(args, line->result);
	}
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	return args->len > 2 ? trace_builder_value(builder, trace_buf_str(args)) : NULL;
}
