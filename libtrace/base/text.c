#include "base/text.h"

#include <stdint.h>

#include "base/number.h"
#include "base/vector.h"

/* The length of the UTF-8 character at the start of text, or 0 if there is none. */
static size_t
character_length(const uint8_t *text, size_t len)
{
	uint8_t lead = text[0];

	if (lead < 0x80)
		return 1;

	size_t needed = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

	if (lead < 0xc2 || lead > 0xf4 || len < needed || text[1] < low || text[1] > high)
		return 0;
	for (size_t i = 2; i < needed; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	}
	return needed;
}

static inline trace_bytes16
last_block(struct trace_str text)
{
	struct trace_words words = trace_last_words(text);

	return (trace_bytes16)(trace_words2){ words.first, words.last };
}

bool
trace_is_ascii(struct trace_str text)
{
	if (text.len == 0)
		return true;

	trace_bytes16 seen = last_block(text);
	const char *at = text.bytes, *end = text.bytes + text.len;

	for (; end - at > 32; at += 32)
		seen |= trace_bytes16_at(at) | trace_bytes16_at(at + 16);
	if (end - at > 16)
		seen |= trace_bytes16_at(at);
	return trace_bits_of(seen) == 0;
}

static size_t
valid_prefix(struct trace_str text)
{
	const uint8_t *bytes = (const uint8_t *)text.bytes;
	size_t at = 0;

	for (size_t step;
	     at < text.len && (step = character_length(bytes + at, text.len - at)) > 0;)
		at += step;
	return at;
}

bool
trace_is_utf8(struct trace_str text)
{
	return trace_is_ascii(text) || valid_prefix(text) == text.len;
}

void
trace_buf_put_utf8(struct trace_buf *buf, struct trace_str text)
{
	bool is_ascii = trace_is_ascii(text);

	for (size_t valid; !is_ascii && (valid = valid_prefix(text)) < text.len;) {
		const uint8_t *stray = (const uint8_t *)text.bytes + valid;
		/* yajl writes a lone \udc00 as the three bytes of a surrogate. */
		bool surrogate = text.len - valid >= 3 && stray[0] == 0xed &&
		    (stray[1] & 0xe0) == 0xa0 && (stray[2] & 0xc0) == 0x80;
		char latin1[] = { (char)(0xc0 | *stray >> 6), (char)(0x80 | (*stray & 0x3f)), 0 };

		trace_buf_put(buf, text.bytes, valid);
		trace_buf_puts(buf, surrogate ? "\xef\xbf\xbd" : latin1);
		text = trace_str_after(text, valid + (surrogate ? 3 : 1));
	}
	trace_buf_put_str(buf, text);
}

/* Plain bytes are printable ASCII other than a quote or a backslash. */
static inline bool
is_plain_block(trace_bytes16 block)
{
	return trace_bits_of((block < ' ') | (block == 0x7f) | (block == '"') | (block == '\\')) ==
	    0;
}

static inline size_t
plain_prefix(struct trace_str text)
{
	size_t at = 0;

	while (at + sizeof(trace_bytes16) < text.len &&
	    is_plain_block(trace_bytes16_at(text.bytes + at)))
		at += sizeof(trace_bytes16);
	if (text.len == 0 ||
	    (at + sizeof(trace_bytes16) >= text.len && is_plain_block(last_block(text))))
		return text.len;
	while (at < text.len && is_plain_block((trace_bytes16){ 0 } + (int8_t)text.bytes[at]))
		at++;
	return at;
}

/* The length of the C0, DEL or C1 control character at the start of text, or 0. */
static size_t
control_length(struct trace_str text)
{
	const uint8_t *bytes = (const uint8_t *)text.bytes;

	if (bytes[0] < ' ' || bytes[0] == 0x7f)
		return 1;
	return bytes[0] == 0xc2 && text.len > 1 && (bytes[1] & 0xe0) == 0x80 ? 2 : 0;
}

static void
put_hex(struct trace_buf *buf, const char *prefix, char byte)
{
	trace_buf_puts(buf, prefix);
	trace_buf_putc(buf, "0123456789abcdef"[(uint8_t)byte >> 4]);
	trace_buf_putc(buf, "0123456789abcdef"[byte & 15]);
}

/* Writes the character at the start of text, which is not plain, and gives its length. */
static size_t
put_special(struct trace_buf *buf, struct trace_str text, bool json)
{
	char byte = text.bytes[0];
	size_t control = control_length(text);

	if (byte == '\\' || (byte == '"' && json)) {
		trace_buf_putc(buf, '\\');
		trace_buf_putc(buf, byte);
	} else if (byte == '\t' || byte == '\n' || byte == '\r') {
		trace_buf_puts(buf, byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : "\\r");
	} else if (control == 0) {
		trace_buf_putc(buf, byte);
	} else if (json) {
		put_hex(buf, "\\u00", text.bytes[control - 1]);
	} else {
		for (size_t i = 0; i < control; i++)
			put_hex(buf, "\\x", text.bytes[i]);
	}
	return TRACE_MAX(control, 1);
}

static void
put_escaped(struct trace_buf *buf, struct trace_str text, bool json)
{
	for (size_t plain; (plain = plain_prefix(text)) < text.len;) {
		trace_buf_put(buf, text.bytes, plain);
		text = trace_str_after(text, plain);
		text = trace_str_after(text, put_special(buf, text, json));
	}
	trace_buf_put_str(buf, text);
}

void
trace_buf_put_escaped(struct trace_buf *buf, struct trace_str text)
{
	put_escaped(buf, text, false);
}

void
trace_buf_put_message(struct trace_buf *buf, const char *message)
{
	struct trace_buf valid = { 0 };
	struct trace_str rest = trace_str_of(message);

	if (!trace_is_utf8(rest)) {
		trace_buf_put_utf8(&valid, rest);
		rest = trace_buf_str(&valid);
	}
	for (struct trace_str piece; trace_str_split(&rest, '\\', &piece);) {
		trace_buf_put_escaped(buf, piece);
		if (rest.bytes != piece.bytes + piece.len)
			trace_buf_putc(buf, '\\');
	}
	trace_buf_free(&valid);
}

void
trace_buf_put_json_string(struct trace_buf *buf, struct trace_str text)
{
	size_t plain = plain_prefix(text);
	char *out = trace_buf_room(buf, plain + 1);

	*out = '"';
	trace_buf_commit(buf, trace_copy(out + 1, (struct trace_str){ text.bytes, plain }));
	if (TRACE_UNLIKELY(plain < text.len))
		put_escaped(buf, trace_str_after(text, plain), true);
	trace_buf_putc(buf, '"');
}

static bool
is_formula(struct trace_str text)
{
	struct trace_str visible = trace_str_trim(text);

	if (text.len > 0 && (text.bytes[0] == '\t' || text.bytes[0] == '\r'))
		return true;

	int first = visible.len > 0 ? (uint8_t)visible.bytes[0] : ' ';

	return (first == '=' || first == '+' || first == '-' || first == '@') &&
	    !trace_is_json_number(text);
}

void
trace_buf_put_csv_text(struct trace_buf *buf, struct trace_str text)
{
	size_t plain = plain_prefix(text);
	/* Some spreadsheets split at semicolons and tabs too, which would start a new cell. */
	bool quoted = plain < text.len ||
	    (text.len > 0 &&
		(memchr(text.bytes, ',', text.len) != NULL ||
		    memchr(text.bytes, ';', text.len) != NULL));

	if (quoted)
		trace_buf_putc(buf, '"');
	if (is_formula(text))
		trace_buf_putc(buf, '\'');
	for (; plain < text.len; plain = plain_prefix(text)) {
		trace_buf_put(buf, text.bytes, plain);
		text = trace_str_after(text, plain);

		char byte = text.bytes[0];

		if (control_length(text) > 0 && !trace_is_space(byte)) {
			text = trace_str_after(text, put_special(buf, text, false));
		} else {
			trace_buf_putc(buf, byte);
			if (byte == '"')
				trace_buf_putc(buf, byte);
			text = trace_str_after(text, 1);
		}
	}
	trace_buf_put_str(buf, text);
	if (quoted)
		trace_buf_putc(buf, '"');
}

/* The first place, from at on, where text could match a pattern that follows a star. */
static size_t
find_start(const char *pattern, struct trace_str text, size_t at)
{
	if (*pattern == '?' || *pattern == '\\')
		return at;

	const char *found =
	    *pattern != '\0' ? memchr(text.bytes + at, *pattern, text.len - at) : NULL;

	return found != NULL ? (size_t)(found - text.bytes) : text.len;
}

bool
trace_glob_match(const char *pattern, struct trace_str text)
{
	const char *after_star = NULL;
	size_t at = 0, star_end = 0;

	/* Only the latest star needs to take more text when a match fails. */
	while (at < text.len) {
		const char *literal = pattern + (pattern[0] == '\\' && pattern[1] != '\0');

		if (*pattern == '*') {
			after_star = ++pattern;
			star_end = at;
		} else if (*pattern == '?') {
			for (at++; at < text.len && (text.bytes[at] & 0xc0) == 0x80;)
				at++;
			pattern++;
		} else if (*literal != '\0' && *literal == text.bytes[at]) {
			pattern = literal + 1;
			at++;
		} else if (after_star != NULL) {
			pattern = after_star;
			at = star_end = find_start(pattern, text, star_end + 1);
		} else {
			return false;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

size_t
trace_edit_distance(struct trace_str a, struct trace_str b)
{
	size_t row[64];

	if (b.len >= TRACE_COUNT_OF(row))
		return a.len + b.len;
	for (size_t j = 0; j <= b.len; j++)
		row[j] = j;
	for (size_t i = 0; i < a.len; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b.len; j++) {
			size_t replaced = diagonal + (a.bytes[i] != b.bytes[j]);

			diagonal = row[j + 1];
			row[j + 1] = TRACE_MIN(replaced, TRACE_MIN(row[j], diagonal) + 1);
		}
	}
	return row[b.len];
}
