#include "import/chrome/boundary.h"
#include "import/chrome/chrome.h"
#include "import/chrome/document.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"
#include "import/formats.h"

enum { MAX_LINES_ABOVE = 20, MAX_KEY_BYTES = 256, MIN_STRAY_EVENTS = 8, USUAL_EVENT_BYTES = 400 };

bool
trace_chrome_starts_json(struct trace_str text)
{
	size_t next = chrome_skip_space(text, 1);

	if (text.len == 0 || (text.bytes[0] != '[' && text.bytes[0] != '{'))
		return false;
	return next == text.len ||
	    trace_is_one_of(text.bytes[next], text.bytes[0] == '[' ? "{]" : "\"}");
}

/* What follows any log lines above the JSON; empty if there is no JSON. */
static struct trace_str
skip_lines_above(struct trace_str head)
{
	struct trace_str line;

	for (int lines = 0; lines <= MAX_LINES_ABOVE; lines++) {
		head = trace_str_after(head, chrome_skip_space(head, 0));
		if (trace_chrome_starts_json(head))
			return head;
		trace_str_line(&head, &line);
	}
	return TRACE_STR("");
}

/* By text alone, so that a damaged first event hides nothing. Moves *text past the key. */
static bool
find_key(struct trace_str *text, struct trace_str quoted_key)
{
	for (const char *found;
	     (found = memmem(text->bytes, text->len, quoted_key.bytes, quoted_key.len)) != NULL;) {
		*text = trace_str_after(*text, (size_t)(found - text->bytes) + quoted_key.len);
		if (trace_str_starts_with(
			trace_str_after(*text, chrome_skip_space(*text, 0)), TRACE_STR(":")))
			return true;
	}
	return false;
}

static bool
has_key(struct trace_str text, struct trace_str quoted_key)
{
	return find_key(&text, quoted_key);
}

/* Whether text is one sound object, or fills the head with the start of one. */
static bool
is_lone_object(struct trace_str text, bool fills_head)
{
	struct trace_buf value = { 0 };
	struct trace_json_result result = trace_json_parse_mended(text, &value);

	trace_buf_free(&value);
	return result.status == TRACE_JSON_CUT
	    ? fills_head
	    : result.status == TRACE_JSON_WHOLE && chrome_skip_space(text, result.len) == text.len;
}

static bool
is_trace_object(struct trace_str text, bool fills_head)
{
	static const char *const keys[] = { "traceEvents", "systemTraceEvents", "stackFrames", "ph",
		NULL };

	if (trace_json_first_member(text, keys) != NULL)
		return true;
	/* V8's heap profiles have a "head" too, whose nodes have a size. */
	if (has_key(text, TRACE_STR("\"functionName\"")) &&
	    (trace_json_has_member(text, "nodes") ||
		(trace_json_has_member(text, "head") && !has_key(text, TRACE_STR("\"selfSize\"")))))
		return true;
	/* The events may follow damage or a line of another kind, but "ph" is a common key too. */
	return (has_key(text, TRACE_STR("\"ph\"")) || has_key(text, TRACE_STR("\"callFrame\""))) &&
	    !is_lone_object(text, fills_head);
}

bool
trace_grpc_recognise(struct trace_str head)
{
	struct trace_str text = skip_lines_above(head);

	text.len = TRACE_MIN(text.len, 4096);
	return has_key(text, TRACE_STR("\"thd\"")) && has_key(text, TRACE_STR("\"t\""));
}

bool
trace_chrome_recognise(struct trace_str head)
{
	struct trace_str text = skip_lines_above(head);

	if (text.len == 0)
		return false;
	if (text.bytes[0] == '{')
		return is_trace_object(text, head.len >= TRACE_HEAD_BYTES);
	if (has_key(text, TRACE_STR("\"ph\"")))
		return true;

	/* A list without a phase is empty, or was cut inside its first event. */
	struct trace_str first = trace_str_after(text, chrome_skip_space(text, 1));

	if (first.len > 0 && trace_chrome_looks_like_event(first))
		return memchr(first.bytes, '}', first.len) == NULL;
	for (size_t i = 0; i < first.len; i++) {
		if (!trace_is_space(first.bytes[i]) && !trace_is_one_of(first.bytes[i], "{},]"))
			return false;
	}
	return text.bytes == trace_str_trim(head).bytes;
}

bool
trace_chrome_might_be(struct trace_str head)
{
	struct trace_str text = skip_lines_above(head);

	return head.len >= TRACE_HEAD_BYTES && text.len > TRACE_HEAD_BYTES / 2 &&
	    text.bytes[0] == '{';
}

bool
trace_chrome_has_late_events(struct trace_source *source)
{
	struct trace_str text;

	while (trace_source_peek(source, TRACE_HEAD_BYTES, &text) == 0) {
		if (has_key(text, TRACE_STR("\"traceEvents\"")) ||
		    has_key(text, TRACE_STR("\"systemTraceEvents\"")) ||
		    has_key(text, TRACE_STR("\"timeDeltas\"")))
			return true;
		if (text.len < TRACE_HEAD_BYTES)
			break;
		trace_source_skip(source, text.len - MAX_KEY_BYTES);
	}
	return false;
}

/* A script or a page that shows a few events has far more text than this between them. */
bool
trace_chrome_has_stray_events(struct trace_str head)
{
	size_t events = 0, len = 0;

	for (struct trace_str rest = head; find_key(&rest, TRACE_STR("\"ph\""));)
		events++;
	for (size_t i = 0; i < head.len; i++)
		len += head.bytes[i] != '\0';
	return events >= MIN_STRAY_EVENTS && len / events <= USUAL_EVENT_BYTES &&
	    has_key(head, TRACE_STR("\"ts\""));
}
