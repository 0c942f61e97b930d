/* The columns have the order and the widths that perf's builtin-script.c gives them. */
#include "import/perf/script_frame.h"

#include "base/hash.h"
#include "base/vector.h"
#include "import/perf/script_words.h"
#include "symbols/lists.h"

/* Takes " (LIBRARY)" from the end. Both a symbol and a path may hold parentheses. */
static struct trace_str
take_library(struct trace_str *text)
{
	size_t depth = 0;

	if (text->len == 0 || text->bytes[text->len - 1] != ')')
		return TRACE_NO_STR;
	for (size_t at = text->len; at-- > 0;) {
		depth += text->bytes[at] == ')';
		if (text->bytes[at] != '(' || --depth > 0)
			continue;
		if (at > 0 && text->bytes[at - 1] != ' ')
			break;

		struct trace_str library = { text->bytes + at + 1, text->len - at - 2 };

		*text = trace_str_trim((struct trace_str){ text->bytes, at });
		return library;
	}
	return TRACE_NO_STR;
}

static struct trace_str
without_offset(struct trace_str text)
{
	const char *plus = memrchr(text.bytes, '+', text.len);
	uint64_t offset;

	if (plus == NULL)
		return text;

	struct trace_str tail = trace_str_between(plus + 1, text.bytes + text.len);

	if (trace_str_starts_with(tail, TRACE_STR("0x")) && trace_take_address(&tail, &offset) &&
	    tail.len == 0)
		return trace_str_between(text.bytes, plus);
	return text;
}

bool
trace_perf_parse_frame(struct trace_str line, struct trace_perf_frame *frame)
{
	uint64_t address;

	line = trace_str_trim(line);
	if (!trace_take_address(&line, &address) ||
	    (line.len > 0 && !trace_is_space(line.bytes[0])))
		return false;
	line = trace_str_trim(line);
	frame->library = take_library(&line);
	if (frame->library.bytes != NULL)
		frame->library = without_offset(frame->library);
	frame->symbol = without_offset(line);
	if (trace_str_is(frame->symbol, "[unknown]"))
		frame->symbol.len = 0;
	return true;
}

/* Whether the columns hold an address as perf pads it, and a space follows them. */
static bool
is_address(const char *columns)
{
	trace_bytes16 bytes = trace_bytes16_at(columns);
	trace_bytes16 digits =
	    ((bytes >= '0') & (bytes <= '9')) | ((bytes >= 'a') & (bytes <= 'f'));
	unsigned padding = trace_bits_of(bytes == ' ');

	return trace_bits_of(digits) + padding == 0xffff && (padding & (padding + 1)) == 0 &&
	    padding != 0xffff && columns[TRACE_PERF_ADDRESS_COLUMNS] == ' ';
}

uint64_t
trace_perf_hash_frame_line(struct trace_str line)
{
	enum { ADDRESS_END = 1 + TRACE_PERF_ADDRESS_COLUMNS };

	if (line.len > ADDRESS_END && line.bytes[0] == '\t' && is_address(line.bytes + 1))
		return ~trace_hash(trace_str_after(line, ADDRESS_END));
	return trace_hash(line);
}

bool
trace_perf_is_padded(struct trace_str text)
{
	const char *start = text.bytes;

	trace_perf_take_word(&text);
	return text.bytes - start >= TRACE_PERF_ADDRESS_COLUMNS;
}

static bool
is_hexadecimal(struct trace_str word)
{
	uint64_t number;

	return trace_take_address(&word, &number) && word.len == 0;
}

static const char *
find_text(struct trace_str text, const char *wanted)
{
	return memmem(text.bytes, text.len, wanted, strlen(wanted));
}

/* Such as "4K" or "2M". */
static bool
is_page_size(struct trace_str word)
{
	int64_t size;

	return trace_str_is(word, "N/A") ||
	    (trace_scan_digits(&word, &size) && word.len == 1 &&
		trace_is_one_of(word.bytes[0], "BKMGT"));
}

/* "FROM/TO/P/-/-/CYCLES", where the letter says whether the branch was predicted. */
static bool
is_branch(struct trace_str word)
{
	return find_text(word, "/P/") != NULL || find_text(word, "/M/") != NULL ||
	    find_text(word, "/-/") != NULL;
}

/* Drops the columns that follow the last frame. Most have a heading; the rest have a shape. */
static struct trace_str
without_trailer(struct trace_str text)
{
	static const char *const headings[] = { " ABI:", " ilen: ", " insn: ", " \t IPC: " };

	for (size_t i = 0; i < TRACE_COUNT_OF(headings); i++) {
		const char *heading = find_text(text, headings[i]);

		if (heading != NULL)
			text = trace_str_between(text.bytes, heading);
	}
	for (;;) {
		struct trace_str before = text, word = trace_perf_take_last_word(&before);
		const char *end = word.bytes + word.len;

		while (before.len > 0 && before.bytes[before.len - 1] == ' ')
			before.len--;

		/* A frame's own address has a space more before it. */
		bool is_physical_address = is_hexadecimal(word) &&
		    end - (before.bytes + before.len) == TRACE_PERF_ADDRESS_COLUMNS;

		if (!is_physical_address && !is_page_size(word) &&
		    (!is_branch(word) || end[-1] == ')'))
			return text;
		text = before;
	}
}

bool
trace_perf_is_trailer(struct trace_str line)
{
	/* -F +srccode prints "|12 text", and +brstackinsn a line for each instruction and label. */
	if (line.len > 1 && line.bytes[0] == '|' && trace_is_digit(line.bytes[1]))
		return true;
	if (trace_scan_char(&line, '\t'))
		return (line.len > TRACE_PERF_ADDRESS_COLUMNS &&
			   line.bytes[TRACE_PERF_ADDRESS_COLUMNS] == '\t' &&
			   is_hexadecimal(
			       (struct trace_str){ line.bytes, TRACE_PERF_ADDRESS_COLUMNS })) ||
		    (line.len > 0 && line.bytes[0] != ' ' && line.bytes[line.len - 1] == ':') ||
		    trace_str_starts_with(line, TRACE_STR("mismatch of LBR data")) ||
		    trace_str_starts_with(line, TRACE_STR("... not reaching sample"));
	return line.len > 0 && line.bytes[0] == ' ' &&
	    trace_str_trim(without_trailer(line)).len == 0;
}

/* Cuts the text after its last " (LIBRARY)", if it names one by a path or in brackets. */
static bool
end_at_library(struct trace_str *text)
{
	for (size_t at = text->len; at-- > 2;) {
		if (!trace_is_one_of(text->bytes[at], "/[") || text->bytes[at - 1] != '(' ||
		    text->bytes[at - 2] != ' ')
			continue;
		for (size_t depth = 1; at < text->len; at++) {
			depth += text->bytes[at] == '(';
			if (text->bytes[at] == ')' && --depth == 0) {
				text->len = at + 1;
				return true;
			}
		}
		break;
	}
	return false;
}

/*
 * The columns for data (its address, source, weight and latency) come first, and look like the
 * frame's address. So that is the last number which fills its columns and has a space before them.
 */
static const char *
find_frame_address(struct trace_str columns)
{
	const char *found = NULL;

	while (columns.len > 0) {
		const char *start = columns.bytes;

		if (is_hexadecimal(trace_perf_take_word(&columns)) &&
		    columns.bytes - start > TRACE_PERF_ADDRESS_COLUMNS)
			found = start;
	}
	return found;
}

/* "sched:sched_switch" is one. In "cycles:ppp" the letters are modifiers. */
static bool
is_tracepoint(struct trace_str event)
{
	struct trace_str group;

	trace_str_split(&event, ':', &group);
	while (event.len > 0 && trace_is_one_of(event.bytes[0], "ukhIGHpPSDWebR"))
		event = trace_str_after(event, 1);
	return event.len > 0;
}

bool
trace_perf_take_lone_frame(
    struct trace_str event, struct trace_str *columns, struct trace_perf_frame *frame)
{
	struct trace_str text = *columns;

	if (text.len == 0)
		return false;

	bool has_library = end_at_library(&text);

	if (!has_library)
		text = without_trailer(text);

	/* A tracepoint's own text may hold addresses too. */
	const char *start = has_library || !is_tracepoint(event) ? find_frame_address(text) : NULL;

	if (start != NULL)
		text = trace_str_between(start, text.bytes + text.len);
	if (!trace_perf_parse_frame(text, frame) ||
	    (frame->library.bytes == NULL && !trace_perf_is_padded(text)))
		return false;
	*columns = trace_str_between(columns->bytes, text.bytes);
	return true;
}

bool
trace_perf_parse_source_line(struct trace_str line, struct trace_str *file, uint32_t *number)
{
	if (!trace_scan_text(&line, TRACE_STR("  ")))
		return false;
	line = without_trailer(line);

	const char *colon = memrchr(line.bytes, ':', line.len);
	int32_t value;

	if (colon == NULL)
		return false;

	struct trace_str rest = trace_str_between(colon + 1, line.bytes + line.len);

	if (!trace_scan_int(&rest, &value) || value <= 0 || (rest.len > 0 && rest.bytes[0] != ' '))
		return false;
	*file = trace_str_between(line.bytes, colon);
	*number = (uint32_t)value;
	return true;
}
