#include "import/perf/script_line.h"

#include "import/perf/script_frame.h"
#include "import/perf/script_words.h"

enum {
	MAX_PREFIX_BYTES = 160, /* of all the fields before the event */
	PERIOD_COLUMNS = 10,    /* perf pads a period to this, and a tid to fewer */
	MICROSECOND_DIGITS = 6,
	NANOSECOND_DIGITS = 9,
};

static const struct trace_perf_header blank_header = { .rest = { "", 0 },
	.pid = TRACE_NO_TASK,
	.tid = TRACE_NO_TASK,
	.cpu = -1,
	.ts = TRACE_NONE,
	.period = TRACE_NONE };

static bool
parse_time(struct trace_str word, int64_t *ts)
{
	if (word.len <= 3 || word.bytes[word.len - 1] != ':' || !trace_is_digit(word.bytes[0]) ||
	    memchr(word.bytes, '.', word.len) == NULL)
		return false;
	if (trace_str_starts_with(word, TRACE_STR("18446744069."))) {
		*ts = TRACE_PERF_AT_THE_END;
		return true;
	}
	return trace_parse_decimal((struct trace_str){ word.bytes, word.len - 1 }, 9, ts);
}

static bool
parse_cpu(struct trace_str word, int32_t *cpu)
{
	int32_t number;

	if (!trace_scan_char(&word, '[') || !trace_scan_int(&word, &number) ||
	    !trace_str_is(word, "]"))
		return false;
	*cpu = TRACE_MAX(number, -1);
	return true;
}

static bool
parse_ids(struct trace_str word, struct trace_perf_header *header)
{
	int32_t pid = TRACE_NO_TASK, tid;

	if (!trace_scan_int(&word, &tid))
		return false;
	if (trace_scan_char(&word, '/')) {
		pid = tid;
		if (!trace_scan_int(&word, &tid))
			return false;
	}
	if (word.len > 0 || tid < TRACE_NO_TASK)
		return false;
	header->pid = pid;
	header->tid = tid;
	return true;
}

/* The letters of -F +misc, such as "U" or "Sp". */
static bool
is_misc(struct trace_str word)
{
	if (word.len == 0 || word.len > 3)
		return false;
	for (size_t i = 0; i < word.len; i++) {
		if (strchr("KUHGgMESp", word.bytes[i]) == NULL)
			return false;
	}
	return true;
}

/* Whether the word has the form of a pattern, in which 0 stands for any digit. */
static bool
starts_like(struct trace_str word, const char *pattern)
{
	for (size_t i = 0; pattern[i] != '\0'; i++) {
		if (i == word.len ||
		    (pattern[i] == '0' ? !trace_is_digit(word.bytes[i])
				       : word.bytes[i] != pattern[i]))
			return false;
	}
	return true;
}

/* Drops "2024-05-01 12:00:00.000001" from the end, which -F +tod adds. */
static struct trace_str
without_time_of_day(struct trace_str text)
{
	struct trace_str before = text;

	if (starts_like(trace_perf_take_last_word(&before), "00:00:00.") &&
	    starts_like(trace_perf_take_last_word(&before), "0000-00-00"))
		return before;
	return text;
}

/* Drops "VM: 1234 VCPU:001" from the start, which -F +machine_pid,+vcpu adds for a guest. */
static struct trace_str
without_guest(struct trace_str text)
{
	struct trace_str rest = text;
	int32_t number;

	if (trace_scan_text(&rest, TRACE_STR("VM:")) &&
	    (trace_scan_spaces(&rest), trace_scan_int(&rest, &number)) &&
	    trace_scan_char(&rest, ' '))
		text = rest;
	rest = text;
	if (trace_scan_text(&rest, TRACE_STR("VCPU:")) && trace_scan_int(&rest, &number))
		text = rest;
	return text;
}

/* Reads "COMM [PID/]TID [CPU] MISC" from the right, so that the comm is whatever remains. */
static void
parse_task(struct trace_str text, struct trace_perf_header *header)
{
	text = without_guest(without_time_of_day(text));

	struct trace_str ahead = text, word = trace_perf_take_last_word(&ahead);

	if (is_misc(word))
		word = trace_perf_take_last_word(&ahead);
	if (parse_cpu(word, &header->cpu)) {
		text = ahead;
		word = trace_perf_take_last_word(&ahead);
	}
	if (parse_ids(word, header))
		text = ahead;
	text = trace_str_trim(text);
	header->comm = text.len > 0 ? text : TRACE_NO_STR;
}

/* With no time between them, only its width tells a period from a tid. */
static void
parse_task_and_period(struct trace_str text, struct trace_perf_header *header)
{
	struct trace_str before = text, word = trace_perf_take_last_word(&before);
	size_t columns = word.len;
	int64_t period;

	for (size_t at = before.len; at > 0 && before.bytes[at - 1] == ' '; at--)
		columns++;
	if (columns >= PERIOD_COLUMNS && trace_parse_integer(word, &period) && period >= 0) {
		header->period = period;
		text = before;
	}
	parse_task(text, header);
}

bool
trace_perf_is_record(struct trace_str text)
{
	trace_scan_spaces(&text);
	return trace_str_starts_with(text, TRACE_STR("PERF_RECORD_"));
}

static bool
parse_event(struct trace_str word, struct trace_str *event)
{
	if (word.len < 2 || word.bytes[word.len - 1] != ':' || trace_perf_is_record(word))
		return false;
	*event = (struct trace_str){ word.bytes, word.len - 1 };
	return true;
}

/* Reads "PERIOD EVENT: REST". Without an event, a number may be the address of a frame. */
static void
parse_after_time(struct trace_str text, struct trace_perf_header *header)
{
	struct trace_str ahead = text, word = trace_perf_take_word(&ahead);
	int64_t period;

	header->period = TRACE_NONE;
	header->event = TRACE_NO_STR;
	if (trace_parse_integer(word, &period) && period >= 0) {
		bool is_narrow = (size_t)(ahead.bytes - text.bytes) < TRACE_PERF_ADDRESS_COLUMNS;
		struct trace_str after_period = ahead;

		word = trace_perf_take_word(&ahead);
		if (is_narrow || parse_event(word, &header->event)) {
			header->period = period;
			text = after_period;
		}
	}
	header->rest = parse_event(word, &header->event) ? ahead : text;
}

/* A comm may hold what looks like a time, so prefer the first that follows a tid. */
static bool
parse_by_time(struct trace_str line, struct trace_perf_header *header)
{
	const char *limit = line.bytes + TRACE_MIN(line.len, MAX_PREFIX_BYTES), *at = line.bytes;

	while (
	    header->tid == TRACE_NO_TASK && (at = memchr(at, ':', (size_t)(limit - at))) != NULL) {
		struct trace_str before = trace_str_between(line.bytes, ++at);
		struct trace_perf_header found = blank_header;

		if (!parse_time(trace_perf_take_last_word(&before), &found.ts))
			continue;
		parse_task(before, &found);
		parse_after_time(trace_str_between(at, line.bytes + line.len), &found);
		if (header->ts == TRACE_NONE || found.tid != TRACE_NO_TASK)
			*header = found;
	}
	return header->ts != TRACE_NONE;
}

/* A comm may hold a word with a colon too, so prefer the first that follows a number. */
static bool
parse_by_event(struct trace_str line, struct trace_perf_header *header)
{
	for (struct trace_str rest = line;
	     rest.len > 0 && rest.bytes - line.bytes < MAX_PREFIX_BYTES;) {
		struct trace_str before = trace_str_between(line.bytes, rest.bytes);
		struct trace_perf_header found = *header;

		if (trace_perf_is_record(rest)) {
			parse_task(before, header);
			header->rest = rest;
			return true;
		}
		if (!parse_event(trace_perf_take_word(&rest), &found.event))
			continue;
		parse_task_and_period(before, &found);
		if (found.tid != TRACE_NO_TASK || found.cpu >= 0 || found.period != TRACE_NONE ||
		    trace_str_trim(rest).len == 0) {
			*header = found;
			header->rest = rest;
			return true;
		}
	}
	return false;
}

enum trace_perf_anchor
trace_perf_parse_header(struct trace_str line, struct trace_perf_header *header)
{
	*header = blank_header;
	if (parse_by_time(line, header))
		return TRACE_PERF_BY_TIME;
	if (parse_by_event(line, header))
		return TRACE_PERF_BY_EVENT;
	parse_task_and_period(line, header);
	return TRACE_PERF_NO_ANCHOR;
}

/* Where the point is, if the first colon ends a time in microseconds or nanoseconds; else 0. */
static size_t
point_before(struct trace_str line, size_t colon)
{
	if (colon >= TRACE_MIN(line.len, MAX_PREFIX_BYTES) || colon <= NANOSECOND_DIGITS + 1)
		return 0;

	size_t point = colon - 1 - MICROSECOND_DIGITS;

	if (line.bytes[point] != '.')
		point = colon - 1 - NANOSECOND_DIGITS;
	return line.bytes[point] == '.' && trace_is_digit(line.bytes[point - 1]) ? point : 0;
}

/* Reads "TASK SECONDS". The header has no tid unless both are there. */
static void
learn_start(struct trace_perf_recent *recent, struct trace_str start, uint64_t hash)
{
	struct trace_str word = trace_perf_take_last_word(&start);
	int32_t seconds;

	*recent = (struct trace_perf_recent){ .hash = hash, .header = blank_header };
	if (!trace_is_digit(word.bytes[0]) || !trace_scan_int(&word, &seconds) || word.len > 0)
		return;
	recent->second_ts = seconds * 1000000000LL;
	parse_task(start, &recent->header);
}

struct trace_perf_recent *
trace_perf_recall_header(struct trace_perf_recents *recents, struct trace_str line)
{
	size_t colon = trace_find_near(line, ':'), point = point_before(line, colon);

	if (point == 0)
		return NULL;

	struct trace_str start = { line.bytes, point }, rest = trace_str_after(line, point + 1);
	uint64_t hash = trace_hash(start);
	struct trace_perf_recent *recent = &recents->items[hash % TRACE_COUNT_OF(recents->items)];
	int64_t fraction;

	if (recent->hash != hash)
		learn_start(recent, start, hash);
	if (recent->header.tid == TRACE_NO_TASK || !trace_scan_digits(&rest, &fraction) ||
	    !trace_scan_char(&rest, ':'))
		return NULL;
	recent->header.ts =
	    recent->second_ts + fraction * (colon - point - 1 == MICROSECOND_DIGITS ? 1000 : 1);
	if (recent->after_time.bytes == NULL || !trace_str_equal(rest, recent->after_time)) {
		recent->after_time = rest;
		parse_after_time(rest, &recent->header);
	}
	return recent;
}
