#include "import/chrome/boundary.h"
#include "import/chrome/chrome.h"
#include "import/chrome/document.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"
#include "import/formats.h"

enum { MAX_LINES_ABOVE = 20 };

bool
trace_chrome_starts_json(struct trace_span text)
{
	size_t next = chrome_skip_space(text, 1);

	if (text.len == 0 || (text.bytes[0] != '[' && text.bytes[0] != '{'))
		return false;
	return next == text.len ||
	    trace_is_one_of(text.bytes[next], text.bytes[0] == '[' ? "{]" : "\"}");
}

/* What follows any log lines above the JSON; empty if there is no JSON. */
static struct trace_span
skip_lines_above(struct trace_span head)
{
	struct trace_span line;

	for (int lines = 0; lines <= MAX_LINES_ABOVE; lines++) {
		head = trace_span_after(head, chrome_skip_space(head, 0));
		if (trace_chrome_starts_json(head))
			return head;
		trace_span_line(&head, &line);
	}
	return TRACE_SPAN("");
}

/* By text alone, so that a damaged first event hides nothing. */
static bool
has_key(struct trace_span text, struct trace_span quoted_key)
{
	for (const char *found;
	     (found = memmem(text.bytes, text.len, quoted_key.bytes, quoted_key.len)) != NULL;) {
		text = trace_span_after(text, (size_t)(found - text.bytes) + quoted_key.len);
		if (trace_span_starts_with(
			trace_span_after(text, chrome_skip_space(text, 0)), TRACE_SPAN(":")))
			return true;
	}
	return false;
}

bool
trace_grpc_recognise(struct trace_span head)
{
	struct trace_span text = skip_lines_above(head);

	text.len = TRACE_MIN(text.len, 4096);
	return has_key(text, TRACE_SPAN("\"thd\"")) && has_key(text, TRACE_SPAN("\"t\""));
}

bool
trace_chrome_recognise(struct trace_span head)
{
	struct trace_span text = skip_lines_above(head);

	if (text.len == 0)
		return false;
	if (has_key(text, TRACE_SPAN("\"ph\"")) ||
	    (text.bytes[0] == '{' && has_key(text, TRACE_SPAN("\"callFrame\""))))
		return true;
	if (text.bytes[0] == '{')
		return trace_json_first_member(text, trace_chrome_document_keys) != NULL;

	/* A list without a phase is empty, or was cut inside its first event. */
	struct trace_span first = trace_span_after(text, chrome_skip_space(text, 1));

	if (first.len > 0 && trace_chrome_looks_like_event(first))
		return memchr(first.bytes, '}', first.len) == NULL;
	for (size_t i = 0; i < first.len; i++) {
		if (!trace_is_space(first.bytes[i]) && !trace_is_one_of(first.bytes[i], "{},]"))
			return false;
	}
	return text.bytes == trace_span_trim(head).bytes;
}

bool
trace_chrome_might_be(struct trace_span head)
{
	struct trace_span text = trace_span_trim(head);

	return head.len >= TRACE_HEAD_BYTES && trace_chrome_starts_json(text) &&
	    text.bytes[0] == '{';
}
