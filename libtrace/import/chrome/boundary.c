#include "import/chrome/boundary.h"

#include "import/chrome/members.h"
#include "import/common/json_value.h"

enum {
	CONTEXT_BYTES = 256,          /* enough on each side of a brace to judge it */
	CUT_SEARCH_BYTES = 128 << 10, /* an event longer than this may be cut in two */
	CUT_PROOF_BYTES = 16 << 10,
};

/* The last byte before at that is no white space, or NUL; *at moves onto it. */
static char
step_back(struct trace_str text, size_t *at)
{
	while (*at > 0) {
		if (!trace_is_space(text.bytes[--*at]))
			return text.bytes[*at];
	}
	return '\0';
}

static bool
follows_object(struct trace_str text, size_t at)
{
	char before = step_back(text, &at);

	return before == '}' || (before == ',' && step_back(text, &at) == '}');
}

/* The key after the brace or comma at the start of text, or an absent string. */
static struct trace_str
next_key(struct trace_str text)
{
	size_t quote = chrome_skip_space(text, 1);
	struct trace_str key = TRACE_NO_STR;

	if (quote < text.len && text.bytes[quote] == '"') {
		text = trace_str_after(text, quote + 1);
		text.len = TRACE_MIN(text.len, CONTEXT_BYTES);
		trace_str_split(&text, '"', &key);
	}
	return key;
}

bool
trace_chrome_looks_like_event(struct trace_str text)
{
	struct trace_str key = next_key(text);

	return key.len > 0 && trace_chrome_key(key) != CHROME_OTHER;
}

/* Any object that is no member's value will do: one without a phase is dropped as a fragment. */
static bool
may_start_event(struct trace_str text, size_t at)
{
	bool starts_line = at > 0 && text.bytes[at - 1] == '\n';

	return next_key(trace_str_after(text, at)).len > 0 &&
	    (starts_line || step_back(text, &at) != ':');
}

/* A bracket ends the list only if the input ends there, or a key of the top level follows. */
static bool
may_end_list(struct trace_str text, size_t at, bool is_last)
{
	static const char *const top_keys[] = { "metadata", "otherData", "displayTimeUnit",
		"beginningOfTime", "baseTimeNanoseconds", "traceName", "stackFrames", "samples",
		"systemTraceEvents", "viztracer_metadata", "distributedInfo" };
	size_t next = chrome_skip_space(text, at + 1);

	if (next < text.len && text.bytes[next] == ',') {
		for (size_t i = 0; i < TRACE_COUNT_OF(top_keys); i++) {
			if (trace_str_is(next_key(trace_str_after(text, next)), top_keys[i]))
				return follows_object(text, at);
		}
		return false;
	}
	if (next < text.len && text.bytes[next] == '}')
		next = chrome_skip_space(text, next + 1);
	return is_last && next == text.len && follows_object(text, at);
}

bool
trace_chrome_find_boundary(struct trace_str text, bool is_last, size_t *at)
{
	for (size_t next = *at; next < text.len; next++) {
		if ((text.bytes[next] == '{' && may_start_event(text, next)) ||
		    (text.bytes[next] == ']' && may_end_list(text, next, is_last))) {
			*at = next;
			return true;
		}
	}
	*at = is_last ? text.len : TRACE_MAX(*at, text.len - TRACE_MIN(text.len, CONTEXT_BYTES));
	return false;
}

size_t
trace_chrome_cut(void *context, struct trace_str text)
{
	static const char *const proofs[] = { "ph", "thd", NULL };

	(void)context;
	/* A live producer mostly pauses after a whole line. */
	if (text.bytes[text.len - 1] == '\n' && follows_object(text, text.len))
		return text.len;
	for (size_t at = text.len; at-- > text.len - TRACE_MIN(text.len, CUT_SEARCH_BYTES);) {
		struct trace_str event = { text.bytes + at,
			TRACE_MIN(text.len - at, CUT_PROOF_BYTES) };

		if (text.bytes[at] == '{' && follows_object(text, at) &&
		    trace_json_first_member(event, proofs) != NULL)
			return at;
	}
	return text.len;
}
