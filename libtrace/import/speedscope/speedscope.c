#include "import/speedscope/speedscope.h"

#include "import/common/json_parser.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"
#include "import/common/stack_faults.h"
#include "import/speedscope/document.h"

enum {
	MAX_LINES_ABOVE = 20,
	TELLING_BYTES = 4096,
	FEED_BYTES = 128 << 10,
	MAX_TABLE_BYTES = 128 << 20,
};

/* Where a value lies in the document. */
enum place {
	ELSEWHERE,
	OUTSIDE,
	ROOT,
	SHARED,
	FRAMES,
	FRAME,
	FRAME_NAME,
	FRAME_FILE,
	FRAME_LINE,
	PROFILES,
	PROFILE,
	PROFILE_NAME,
	PROFILE_UNIT,
	STACKS,
	STACK,
	STACK_FRAME,
	WEIGHTS,
	WEIGHT,
	EVENTS,
	EVENT,
	EVENT_TYPE,
	EVENT_FRAME,
	EVENT_AT,
	PLACES
};

static const struct {
	const char *key;
	enum place object, value;
} members[] = {
	{ "type", EVENT, EVENT_TYPE },
	{ "frame", EVENT, EVENT_FRAME },
	{ "at", EVENT, EVENT_AT },
	{ "name", FRAME, FRAME_NAME },
	{ "file", FRAME, FRAME_FILE },
	{ "line", FRAME, FRAME_LINE },
	{ "name", PROFILE, PROFILE_NAME },
	{ "unit", PROFILE, PROFILE_UNIT },
	{ "samples", PROFILE, STACKS },
	{ "weights", PROFILE, WEIGHTS },
	{ "events", PROFILE, EVENTS },
	{ "frames", SHARED, FRAMES },
	{ "shared", ROOT, SHARED },
	{ "profiles", ROOT, PROFILES },
};

/* The place of the items of each list. */
static const enum place items[PLACES] = { [OUTSIDE] = ROOT,
	[FRAMES] = FRAME,
	[PROFILES] = PROFILE,
	[STACKS] = STACK,
	[STACK] = STACK_FRAME,
	[WEIGHTS] = WEIGHT,
	[EVENTS] = EVENT };

struct reader {
	struct trace_import *import;
	yajl_handle parser;
	struct speedscope_document document;
	enum place open[TRACE_MAX_ARG_NESTING + 1]; /* the lists and objects, from OUTSIDE on */
	size_t depth;
	enum place next; /* of the value to come */
	bool has_profiles, has_unit, has_read_value;

	/* Of the stack or event that is open. */
	struct trace_buf record, at;
	uint64_t stack_depth, event_type, event_frame;
};

/* Just past the token that yajl is handing over. */
static uint64_t
offset_of(const struct reader *reader)
{
	return trace_source_offset(reader->import->source) +
	    yajl_get_bytes_consumed(reader->parser);
}

static struct speedscope_frame *
last_frame(struct reader *reader)
{
	return &reader->document.frames.items[reader->document.frames.count - 1];
}

static struct speedscope_profile *
last_profile(struct reader *reader)
{
	return &reader->document.profiles.items[reader->document.profiles.count - 1];
}

static void
start_record(struct reader *reader)
{
	reader->record.len = reader->at.len = 0;
	reader->stack_depth = reader->event_type = 0;
	reader->event_frame = SPEEDSCOPE_NO_FRAME;
	trace_buf_put_varint(&reader->record, offset_of(reader));
}

static int
end_record(struct reader *reader, struct trace_deferred *records, uint64_t *count)
{
	++*count;
	return trace_deferred_add(records, trace_buf_str(&reader->record), reader->import->diag);
}

static int
end_document(struct reader *reader)
{
	struct trace_import *import = reader->import;
	int status = reader->has_profiles || reader->document.is_cut
	    ? trace_speedscope_push(import, &reader->document)
	    : trace_fail(import->diag, "%s:%" PRIu64 ": this JSON value has no \"profiles\"",
		  import->name, offset_of(reader));

	trace_speedscope_free(&reader->document);
	reader->has_profiles = false;
	return status;
}

static int
check_size(struct reader *reader)
{
	struct speedscope_document *document = &reader->document;
	size_t bytes = trace_builder_batch(&document->texts)->arena->bytes +
	    document->frames.count * sizeof(struct speedscope_frame) +
	    document->profiles.count * sizeof(struct speedscope_profile);

	if (bytes <= MAX_TABLE_BYTES)
		return 0;
	return trace_fail(reader->import->diag,
	    "%s:%" PRIu64 ": the frames and their names take more than the limit of %d MiB",
	    reader->import->name, offset_of(reader), MAX_TABLE_BYTES >> 20);
}

/* Every value is begun and ended, so one of the wrong type still holds its place in a list. */
static void
begin_value(struct reader *reader, enum place place)
{
	reader->has_read_value = true;
	if (place == STACK || place == WEIGHT || place == EVENT) {
		start_record(reader);
	} else if (place == FRAME) {
		*TRACE_PUSH(reader->document.frames) = (struct speedscope_frame){ 0 };
	} else if (place == PROFILE) {
		*TRACE_PUSH(reader->document.profiles) =
		    (struct speedscope_profile){ .unit = { TRACE_UNIT_COUNT, 1 },
			    .offset = offset_of(reader) };
		reader->has_unit = false;
	}
	reader->has_profiles |= place == PROFILES;
}

static int
end_value(struct reader *reader, enum place place)
{
	struct speedscope_document *document = &reader->document;

	reader->next = items[reader->open[reader->depth]];
	switch (place) {
	case STACK_FRAME:
		return ++reader->stack_depth <= TRACE_MAX_DEPTH
		    ? 0
		    : trace_fail_too_deep(reader->import, offset_of(reader));
	case STACK:
		return end_record(reader, &document->stacks, &last_profile(reader)->stack_count);
	case WEIGHT:
		return end_record(reader, &document->weights, &last_profile(reader)->weight_count);
	case EVENT:
		trace_buf_put_varint(&reader->record, reader->event_type);
		trace_buf_put_varint(&reader->record, reader->event_frame);
		trace_buf_put_str(&reader->record, trace_buf_str(&reader->at));
		return end_record(reader, &document->events, &last_profile(reader)->event_count);
	case FRAME:
	case PROFILE:
		return check_size(reader);
	case ROOT:
		return end_document(reader);
	default:
		return 0;
	}
}

static uint64_t
index_of(struct trace_str text)
{
	int64_t index;

	/* A writer that has only floating-point numbers may add this. */
	trace_scan_suffix(&text, TRACE_STR(".0"));
	return trace_parse_integer(text, &index) && index >= 0 ? (uint64_t)index
							       : SPEEDSCOPE_NO_FRAME;
}

/* text is that of a string or a number, and absent for any other value. */
static void
take_text(struct reader *reader, enum place place, struct trace_str text)
{
	struct trace_builder *texts = &reader->document.texts;

	switch (place) {
	case STACK: /* which is no list */
		trace_buf_put_varint(&reader->record, SPEEDSCOPE_NO_FRAME);
		break;
	case STACK_FRAME:
		trace_buf_put_varint(&reader->record, index_of(text));
		break;
	case WEIGHT:
		trace_buf_put_str(&reader->record, text);
		break;
	case EVENT_TYPE:
		reader->event_type = text.len == 1 ? (uint8_t)text.bytes[0] : 0;
		break;
	case EVENT_FRAME:
		reader->event_frame = index_of(text);
		break;
	case EVENT_AT:
		reader->at.len = 0;
		trace_buf_put_str(&reader->at, text);
		break;
	case FRAME_NAME:
		last_frame(reader)->name = trace_builder_text(texts, text);
		break;
	case FRAME_FILE:
		last_frame(reader)->file = trace_builder_text(texts, text);
		break;
	case FRAME_LINE:
		last_frame(reader)->line =
		    index_of(text) <= UINT32_MAX ? (uint32_t)index_of(text) : 0;
		break;
	case PROFILE_NAME:
		last_profile(reader)->name = trace_builder_text(texts, text);
		break;
	case PROFILE_UNIT:
		last_profile(reader)->unit = trace_unit_named(text);
		reader->has_unit = true;
		break;
	default:
		break;
	}
}

/* yajl's callbacks give 0 to stop it, which they do only after trace_fail(). */
static int
on_number(void *context, const char *text, size_t len)
{
	struct reader *reader = context;
	enum place place = reader->next;

	begin_value(reader, place);
	take_text(reader, place, (struct trace_str){ text, len });
	return end_value(reader, place) == 0;
}

static int
on_string(void *context, const unsigned char *text, size_t len)
{
	return on_number(context, (const char *)text, len);
}

static int
on_null(void *context)
{
	return on_number(context, NULL, 0);
}

static int
on_boolean(void *context, int value)
{
	(void)value;
	return on_null(context);
}

static int
on_open(void *context)
{
	struct reader *reader = context;

	if (reader->depth == TRACE_MAX_ARG_NESTING) {
		trace_fail(reader->import->diag,
		    "%s:%" PRIu64 ": values are nested deeper than the limit of %d",
		    reader->import->name, offset_of(reader), TRACE_MAX_ARG_NESTING);
		return 0;
	}
	begin_value(reader, reader->next);
	if (reader->next == STACK_FRAME)
		take_text(reader, STACK_FRAME, TRACE_NO_STR);
	reader->open[++reader->depth] = reader->next;
	reader->next = items[reader->next];
	return 1;
}

static int
on_close(void *context)
{
	struct reader *reader = context;

	return end_value(reader, reader->open[reader->depth--]) == 0;
}

static int
on_key(void *context, const unsigned char *text, size_t len)
{
	struct reader *reader = context;

	for (size_t i = 0; i < TRACE_COUNT_OF(members); i++) {
		if (members[i].object == reader->open[reader->depth] &&
		    trace_str_is((struct trace_str){ (const char *)text, len }, members[i].key)) {
			reader->next = members[i].value;
			break;
		}
	}
	return 1;
}

/* Passes on what came before the damage, but for a profile whose numbers have no unit yet. */
static int
end_damaged(struct reader *reader, enum trace_count kind, uint64_t offset, const char *what)
{
	trace_damage(reader->import->diag, kind, "%s:%" PRIu64 ": skipped the rest: %s",
	    reader->import->name, offset, what);
	if (reader->depth >= 3 && reader->open[3] == PROFILE && !reader->has_unit)
		reader->document.profiles.count--;
	reader->document.is_cut = true;
	return end_document(reader);
}

static int
end_invalid(struct reader *reader)
{
	char fault[80];

	trace_json_describe_error(reader->parser, fault, sizeof(fault));
	return end_damaged(reader, TRACE_COUNT_DAMAGED_BLOCKS, offset_of(reader), fault);
}

static int
feed_all(struct reader *reader)
{
	struct trace_import *import = reader->import;

	/* yajl scans a token from its start at each feed, so feeds grow while one goes on. */
	for (size_t want = FEED_BYTES; want <= TRACE_MAX_EVENT_BYTES;
	     want = reader->has_read_value ? FEED_BYTES : 2 * want) {
		struct trace_str text;

		if (trace_source_peek(import->source, want, &text) < 0)
			return -1;
		if (text.len == 0) {
			return reader->depth == 0
			    ? 0
			    : end_damaged(reader, TRACE_COUNT_CUT_INPUTS,
				  trace_source_offset(import->source), "the JSON is cut short");
		}
		reader->has_read_value = false;

		yajl_status status = trace_json_feed(reader->parser, text);

		if (status != yajl_status_ok)
			return status == yajl_status_error ? end_invalid(reader) : -1;
		trace_source_skip(import->source, text.len);
	}
	return trace_fail(import->diag,
	    "%s:%" PRIu64 ": a string is longer than the limit of %d MiB", import->name,
	    trace_source_offset(import->source), TRACE_MAX_EVENT_BYTES >> 20);
}

/* Takes the log lines above the JSON, and gives how many are not blank. */
static uint64_t
take_lines_above(struct trace_str *head)
{
	uint64_t count = 0;

	for (struct trace_str rest = *head, line;
	     count <= MAX_LINES_ABOVE && trace_str_line(&rest, &line);) {
		if (trace_str_starts_with(trace_str_trim(line), TRACE_STR("{"))) {
			*head = trace_str_after(*head, (size_t)(line.bytes - head->bytes));
			return count;
		}
		count += trace_str_trim(line).len > 0;
	}
	return 0;
}

int
trace_speedscope_read(struct trace_import *import)
{
	static const yajl_callbacks callbacks = { on_null, on_boolean, NULL, NULL, on_number,
		on_string, on_open, on_key, on_close, on_open, on_close };
	struct reader reader = { .import = import, .open = { OUTSIDE }, .next = ROOT };
	struct trace_str head, json;

	if (trace_source_peek(import->source, TELLING_BYTES, &head) < 0)
		return -1;
	json = head;
	trace_diagnostics_count(import->diag, TRACE_COUNT_FOREIGN_LINES, take_lines_above(&json));
	trace_source_skip(import->source, head.len - json.len);
	reader.parser = trace_json_parser_new(&callbacks, &reader);

	int status = feed_all(&reader);

	yajl_free(reader.parser);
	trace_speedscope_free(&reader.document);
	trace_buf_free(&reader.record);
	trace_buf_free(&reader.at);
	return status;
}

static bool
holds(struct trace_str text, const char *part)
{
	return memmem(text.bytes, text.len, part, strlen(part)) != NULL;
}

/* "$schema" marks the format, but may come last, so the other two members must do as well. */
bool
trace_speedscope_recognise(struct trace_str head)
{
	static const char *const keys[] = { "$schema", "shared", "profiles", "traceEvents", "ph",
		NULL };

	head.len = TRACE_MIN(head.len, TELLING_BYTES);
	take_lines_above(&head);

	const char *key = trace_json_first_member(head, keys);

	if (key == keys[0])
		return holds(head, "speedscope");
	if (key == keys[1])
		return holds(head, "\"frames\"");
	return key == keys[2] &&
	    (holds(head, "\"samples\"") || holds(head, "\"events\"") ||
		holds(head, "\"startValue\""));
}
