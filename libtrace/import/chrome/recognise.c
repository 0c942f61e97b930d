#include "import/chrome/boundary.h"
#include "import/chrome/chrome.h"
#include "import/chrome/document.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"
#include "import/formats.h"

enum { MAX_LINES_ABOVE = 20 };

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

/* By text alone, so that a damaged first event hides nothing. */
static bool
has_key(struct trace_str text, struct trace_str quoted_key)
{
	for (const char *found;
	     (found = memmem(text.bytes, text.len, quoted_key.bytes, quoted_key.len)) != NULL;) {
		text = trace_str_after(text, (size_t)(found - text.bytes) + quoted_key.len);
		if (trace_str_starts_with(
			trace_str_after(text, chrome_skip_space(text, 0)), TRACE_STR(":")))
			return true;
	}
	return false;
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
	if (has_key(text, TRACE_STR("\"ph\"")) ||
	    (text.bytes[0] == '{' && has_key(text, TRACE_STR("\"callFrame\""))))
		return true;
	if (text.bytes[0] == '{')
		return trace_json_first_member(text, trace_chrome_document_keys) != NULL;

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
	struct trace_str text = trace_str_trim(head);

	return head.len >= TRACE_HEAD_BYTES && trace_chrome_starts_json(text) &&
	    text.bytes[0] == '{';
}
