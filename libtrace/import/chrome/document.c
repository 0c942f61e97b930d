/*
 * Reads a JSON trace front to back. Workers parse each chunk on the guess that it starts between
 * two events. When its turn comes the guess is known to be right or wrong, and a wrong one, like
 * all that surrounds the events, is parsed here.
 */
#include "import/chrome/document.h"

#include <inttypes.h>

#include "base/limits.h"
#include "import/chrome/boundary.h"
#include "import/chrome/chrome.h"
#include "import/chrome/torch_memory.h"
#include "import/common/json_value.h"
#include "import/common/stack_faults.h"

enum { MAX_LOG_LINE_BYTES = 4096 };

/* Each step takes from the front of the text. */
struct reading {
	struct chrome_document *document;
	struct trace_chunk *chunk;
	struct trace_str text;
	uint64_t offset;
	bool is_mended; /* the member being read */
};

enum step { STEP_FAILED = -1, STEP_NEEDS_MORE, STEP_GOES_ON };

static enum step
advance(struct reading *reading, size_t count, enum chrome_place place)
{
	reading->text = trace_str_after(reading->text, count);
	reading->offset += count;
	reading->document->place = place;
	return STEP_GOES_ON;
}

static enum step
refuse_nesting(const struct reading *reading)
{
	struct trace_import *import = reading->document->import;

	return trace_fail(import->diag, "%s:%" PRIu64 ": values nest deeper than the limit of %d",
	    import->name, reading->offset, TRACE_MAX_ARG_NESTING);
}

/* Whatever was damaged, the best way on is to look for the next event. */
static enum step
lose_track(struct reading *reading, const char *why)
{
	trace_chunk_damage(reading->chunk, TRACE_COUNT_DAMAGED_BLOCKS, reading->offset,
	    "skipped text that is not valid JSON: %s", why);
	reading->document->is_lost = reading->document->has_trace = true;
	return advance(reading, 1, CHROME_IN_EVENTS);
}

static enum step
after_events(struct reading *reading)
{
	struct chrome_document *document = reading->document;
	struct chrome_list *list = reading->chunk->state;

	if (list->members.has_profile_events &&
	    !trace_chrome_gather_events(&document->profiles, &reading->chunk->builder))
		return trace_fail_too_deep(document->import, reading->offset);
	if (list->members.has_meta_events)
		trace_chrome_note_names(document, trace_builder_batch(&reading->chunk->builder));
	if (list->members.has_instants)
		trace_chrome_add_memory_counters(&reading->chunk->builder);
	list->members.has_instants = false;
	list->members.has_profile_events = list->members.has_meta_events = false;
	document->is_lost = list->is_lost;
	advance(reading, list->used, CHROME_IN_EVENTS);
	if (list->stop == CHROME_TOO_DEEP)
		return refuse_nesting(reading);
	if (list->stop == CHROME_NEEDS_MORE)
		return STEP_NEEDS_MORE;
	document->has_ended_one = !document->is_object;
	return advance(reading, 0, document->is_object ? CHROME_IN_MEMBERS : CHROME_OUTSIDE);
}

static enum step
read_events(struct reading *reading)
{
	struct chrome_list *list = reading->chunk->state;

	list->is_lost = reading->document->is_lost;
	trace_chrome_list_parse(
	    reading->chunk, reading->text, reading->offset, reading->chunk->is_last);
	return after_events(reading);
}

static int
expand_samples(const struct reading *reading)
{
	struct chrome_document *document = reading->document;

	return trace_chrome_expand(&document->profiles, document->import, reading->offset);
}

/* Documents that were joined with cat are inputs of their own. */
static int
start_document(struct reading *reading)
{
	if (!reading->document->has_ended_one)
		return 0;
	if (expand_samples(reading) < 0)
		return -1;

	struct trace_batch *batch = trace_builder_take(&reading->chunk->builder);

	reading->document->has_ended_one = false;
	batch->ends_source = true;
	return trace_import_push(reading->document->import, batch);
}

static enum step
skip_log_line(struct reading *reading)
{
	struct trace_str rest = reading->text, line;

	trace_str_split(&rest, '\n', &line);
	if (memchr(line.bytes, '\0', line.len) != NULL)
		return lose_track(reading, "it is binary; cat joins only inputs of one format");
	if (line.len > MAX_LOG_LINE_BYTES || memmem(line.bytes, line.len, "\"ph\"", 4) != NULL)
		return lose_track(reading, "it lies outside the trace's brackets");
	if (line.len == reading->text.len && !reading->chunk->is_last)
		return STEP_NEEDS_MORE;
	reading->chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
	return advance(reading, line.len, CHROME_OUTSIDE);
}

static enum step
read_outside(struct reading *reading)
{
	static const char *const telling_keys[] = { "traceEvents", "ph", "thd", NULL };
	struct chrome_document *document = reading->document;
	struct trace_str text = reading->text;

	if (trace_str_starts_with(text, TRACE_STR("\xef\xbb\xbf")))
		return advance(reading, 3, CHROME_OUTSIDE);
	if (!trace_chrome_starts_json(text))
		return skip_log_line(reading);

	const char *key = trace_json_first_member(text, telling_keys);

	if (text.bytes[0] == '{' && key == NULL && text.len < MAX_LOG_LINE_BYTES &&
	    !reading->chunk->is_last)
		return STEP_NEEDS_MORE;
	if (start_document(reading) < 0)
		return STEP_FAILED;
	document->is_object = text.bytes[0] == '{' &&
	    (key != NULL ? key == telling_keys[0]
			 : !trace_chrome_looks_like_event(text) ||
			memmem(text.bytes, text.len, "\"traceEvents\"", 13) != NULL);
	document->has_trace |= !document->is_object;
	if (document->is_object)
		return advance(reading, 1, CHROME_IN_MEMBERS);
	return advance(reading, text.bytes[0] == '[', CHROME_IN_EVENTS);
}

/* Parses the value at *at into out, and moves *at past it. False if the step is to end in *step. */
static bool
parse_value(struct reading *reading, size_t *at, struct trace_buf *out, enum step *step)
{
	out->len = 0;

	struct trace_json_result result =
	    trace_json_parse_mended(trace_str_after(reading->text, *at), out);

	reading->is_mended |= result.is_mended;
	*at = chrome_skip_space(reading->text, *at + result.len);
	if (result.status == TRACE_JSON_INVALID)
		*step = lose_track(reading, result.fault);
	else if (result.status == TRACE_JSON_TOO_DEEP)
		*step = refuse_nesting(reading);
	else
		*step = STEP_NEEDS_MORE;
	return result.status == TRACE_JSON_WHOLE;
}

static enum step
read_member(struct reading *reading)
{
	struct chrome_document *document = reading->document;
	struct trace_str text = reading->text;
	size_t at = 0;
	enum step step;

	if (text.bytes[0] == '}') {
		document->has_ended_one = true;
		return advance(reading, 1, CHROME_OUTSIDE);
	}
	if (text.bytes[0] != '"')
		return lose_track(reading, "a key should come here");
	reading->is_mended = false;
	if (!parse_value(reading, &at, &document->key, &step) || at == text.len)
		return step;
	if (text.bytes[at] != ':')
		return lose_track(reading, "a colon should follow this key");
	if ((at = chrome_skip_space(text, at + 1)) == text.len)
		return STEP_NEEDS_MORE;

	struct trace_str key = trace_value_text(trace_buf_str(&document->key));

	for (const char *const *known = trace_chrome_document_keys; *known != NULL; known++)
		document->has_trace |= trace_str_is(key, *known);
	if (trace_str_is(key, "traceEvents") && text.bytes[at] == '[')
		return advance(reading, at + 1, CHROME_IN_EVENTS);
	if (trace_str_is(key, "systemTraceEvents") && text.bytes[at] == '"')
		return advance(reading, at + 1, CHROME_IN_SYSTEM_TEXT);
	if (!parse_value(reading, &at, &document->value, &step))
		return step;
	reading->chunk->counts[TRACE_COUNT_MENDED_JSON] += reading->is_mended;
	/* Go writes null for a list without events. */
	if (trace_str_is(key, "traceEvents") && document->value.bytes[0] != TRACE_VALUE_NULL)
		return lose_track(reading, "\"traceEvents\" should be an array");
	if (!trace_str_is(key, "traceEvents") &&
	    trace_chrome_take_member(
		document, reading->chunk, key, trace_buf_str(&document->value)) < 0)
		return STEP_FAILED;
	return advance(reading, at, CHROME_IN_MEMBERS);
}

/* Whether the byte at `at` follows an odd number of backslashes. */
static bool
is_escaped(struct trace_str text, size_t at)
{
	size_t start = at;

	while (start > 0 && text.bytes[start - 1] == '\\')
		start--;
	return (at - start) % 2 == 1;
}

/* How much of a string's text runs to its closing quote, or else to its last \n. */
static size_t
whole_lines(struct trace_str text, bool *is_closed)
{
	size_t at = 0;

	for (const char *quote; (quote = memchr(text.bytes + at, '"', text.len - at)) != NULL;
	     at++) {
		at = (size_t)(quote - text.bytes);
		if ((*is_closed = !is_escaped(text, at)))
			return at;
	}
	for (at = text.len; at > 0 && !(text.bytes[at - 1] == 'n' && is_escaped(text, at - 1));)
		at--;
	return at;
}

/* This string may be most of the file, and yajl would hold it whole; so it gets it in pieces. */
static enum step
read_system_text(struct reading *reading)
{
	struct chrome_document *document = reading->document;
	bool is_closed = false;
	size_t len = whole_lines(reading->text, &is_closed);

	if (len == 0 && !is_closed)
		return STEP_NEEDS_MORE;
	document->key.len = document->value.len = 0;
	trace_buf_putc(&document->key, '"');
	trace_buf_put(&document->key, reading->text.bytes, len);
	trace_buf_putc(&document->key, '"');

	struct trace_json_result result =
	    trace_json_parse_mended(trace_buf_str(&document->key), &document->value);

	if (result.status != TRACE_JSON_WHOLE)
		return lose_track(reading, result.fault);
	reading->chunk->counts[TRACE_COUNT_MENDED_JSON] += result.is_mended;
	if (trace_chrome_take_system_text(
		document, reading->chunk, trace_value_text(trace_buf_str(&document->value))) < 0)
		return STEP_FAILED;
	return advance(
	    reading, len + is_closed, is_closed ? CHROME_IN_MEMBERS : CHROME_IN_SYSTEM_TEXT);
}

static enum step
take_step(struct reading *reading)
{
	enum chrome_place place = reading->document->place;

	if (place == CHROME_OUTSIDE || place == CHROME_IN_MEMBERS)
		advance(reading, chrome_skip_separators(reading->text, 0), place);
	if (reading->text.len == 0)
		return STEP_NEEDS_MORE;
	if (place == CHROME_IN_EVENTS)
		return read_events(reading);
	if (place == CHROME_IN_SYSTEM_TEXT)
		return read_system_text(reading);
	return place == CHROME_IN_MEMBERS ? read_member(reading) : read_outside(reading);
}

static int
end_input(const struct reading *reading)
{
	const struct chrome_document *document = reading->document;
	struct trace_import *import = document->import;

	if (!document->has_trace && document->place == CHROME_OUTSIDE) {
		return trace_fail(import->diag,
		    "%s: this JSON is not a trace: it has no \"traceEvents\"", import->name);
	}
	if (document->place != CHROME_OUTSIDE && document->is_object && !document->is_lost) {
		trace_chunk_damage(reading->chunk, TRACE_COUNT_CUT_INPUTS,
		    reading->offset + reading->text.len,
		    "the input is cut short: its outer object is never closed");
	}
	if (document->ftrace != NULL)
		trace_ftrace_take(document->ftrace, reading->chunk, TRACE_STR(""), true);
	return expand_samples(reading);
}

static int
keep_rest(const struct reading *reading)
{
	struct chrome_document *document = reading->document;

	if (reading->text.len > TRACE_MAX_EVENT_BYTES) {
		return trace_fail(document->import->diag,
		    "%s:%" PRIu64 ": this event or member is longer than the limit of %d MiB",
		    document->import->name, reading->offset, TRACE_MAX_EVENT_BYTES >> 20);
	}
	if (document->carry.len > 0)
		trace_buf_consume(&document->carry, document->carry.len - reading->text.len);
	else
		trace_buf_put_str(&document->carry, reading->text);
	document->carry_tried = document->carry.len;
	return 0;
}

static void
guess_events(const void *context, struct trace_chunk *chunk)
{
	const struct chrome_document *document = context;
	struct chrome_list *list = chunk->state;

	list->is_lost = false;
	if (chunk->offset > document->first_offset)
		trace_chrome_list_parse(chunk, chunk->text, chunk->offset, chunk->is_last);
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct chrome_document *document = context;
	struct trace_buf *carry = &document->carry;
	struct reading reading = { document, chunk, chunk->text, chunk->offset - carry->len,
		false };
	enum step step = STEP_GOES_ON;

	if (document->place == CHROME_IN_EVENTS && carry->len == 0 && !document->is_lost)
		step = after_events(&reading);
	else
		trace_chunk_reset(chunk);
	if (carry->len > 0) {
		trace_buf_put_str(carry, chunk->text);
		reading.text = trace_buf_str(carry);
		/* Trying only when the text has doubled keeps a long value linear. */
		if (carry->len < TRACE_MIN(2 * document->carry_tried, TRACE_MAX_EVENT_BYTES + 1) &&
		    !chunk->is_last && !chunk->is_stalled)
			return 0;
	}
	while (step == STEP_GOES_ON)
		step = take_step(&reading);
	if (step == STEP_FAILED)
		return -1;
	return chunk->is_last ? end_input(&reading) : keep_rest(&reading);
}

int
trace_chrome_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = trace_chrome_cut,
		.parse = guess_events,
		.commit = commit_chunk,
		.free_state = trace_chrome_list_free,
		.state_bytes = sizeof(struct chrome_list) };
	struct chrome_document document = { .import = import,
		.first_offset = trace_source_offset(import->source) };
	int status = trace_chunks_read(import, &format, &document);

	trace_buf_free(&document.carry);
	trace_buf_free(&document.key);
	trace_buf_free(&document.value);
	trace_chrome_profiles_free(&document.profiles);
	trace_ftrace_free(document.ftrace);
	trace_map_free(&document.named);
	return status;
}
