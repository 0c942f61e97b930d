#include "import/statistics.h"

#include <inttypes.h>

#include "base/limits.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"
#include "import/statistics_rows.h"
#include "model/value.h"

enum { NEWEST_VERSION = 2, FIRST_PEEK_BYTES = 4096, MAX_PREAMBLE_BYTES = 4096 };

/* The walk gives one of these. Damage has been counted by then, and ends the reading. */
enum step { FAILED = -1, DONE, DAMAGED };

struct reader {
	struct trace_import *import;
	struct trace_builder builder;
	struct trace_saved_rows rows;
	uint32_t rows_before;     /* those of the list that is being read */
	struct trace_buf members; /* of the document, that its rows carry */
	struct trace_buf key, value;
};

/* Takes from *head the lines, such as those of a log, above the first that opens an object. */
static uint64_t
skip_preamble(struct trace_str *head)
{
	const char *start = head->bytes;
	uint64_t lines = 0;

	for (struct trace_str rest = *head, line;
	     head->bytes - start < MAX_PREAMBLE_BYTES && trace_str_line(&rest, &line);
	     *head = rest) {
		line = trace_str_trim(line);
		if (trace_str_starts_with(line, TRACE_STR("{")))
			break;
		lines += line.len > 0;
	}
	return lines;
}

/* Looks at the first key, so that a large trace is not parsed twice to be turned away. */
/* Other tables have "version" and "rows" too, such as that of --busy. Only statistics have "by". */
bool
trace_statistics_recognise(struct trace_str head)
{
	skip_preamble(&head);
	head = trace_str_trim(head);
	if (!trace_str_starts_with(head, TRACE_STR("{")))
		return false;

	struct trace_str first = trace_str_trim(trace_str_after(head, 1));

	return (trace_str_starts_with(first, TRACE_STR("\"version\"")) ||
		   trace_str_starts_with(first, TRACE_STR("\"by\"")) ||
		   trace_str_starts_with(first, TRACE_STR("\"rows\""))) &&
	    trace_json_has_member(head, "rows") && trace_json_has_member(head, "by");
}

static enum step
damage(struct reader *reader, bool is_cut, const char *what)
{
	struct trace_import *import = reader->import;

	trace_damage(import->diag, is_cut ? TRACE_COUNT_CUT_INPUTS : TRACE_COUNT_INVALID_EVENTS,
	    "%s:%" PRIu64 ": %s; the rest of the statistics is lost", import->name,
	    trace_source_offset(import->source), is_cut ? "the input is cut short" : what);
	return DAMAGED;
}

/* Passes over white space, and shows the byte that follows, or -1 at the end. */
static enum step
peek_byte(struct reader *reader, int *byte)
{
	for (struct trace_str ahead;; trace_source_skip(reader->import->source, 1)) {
		if (trace_source_peek(reader->import->source, 1, &ahead) < 0)
			return FAILED;
		*byte = ahead.len > 0 ? (uint8_t)ahead.bytes[0] : -1;
		if (ahead.len == 0 || !trace_is_space(ahead.bytes[0]))
			return DONE;
	}
}

/* Takes the next byte, which must be one of these. */
static enum step
take_one_of(struct reader *reader, const char *bytes, int *byte)
{
	if (peek_byte(reader, byte) == FAILED)
		return FAILED;
	if (*byte < 0 || !trace_is_one_of((char)*byte, bytes))
		return damage(reader, *byte < 0, "invalid JSON");
	trace_source_skip(reader->import->source, 1);
	return DONE;
}

static enum step
take_value(struct reader *reader, struct trace_buf *value)
{
	struct trace_import *import = reader->import;
	struct trace_str ahead;

	for (size_t want = FIRST_PEEK_BYTES;; want = 2 * ahead.len) {
		if (trace_source_peek(import->source, want, &ahead) < 0)
			return FAILED;
		value->len = 0;

		struct trace_json_result result = trace_json_parse_value(ahead, value);

		if (result.status == TRACE_JSON_WHOLE) {
			trace_source_skip(import->source, result.len);
			return DONE;
		}
		if (result.status == TRACE_JSON_TOO_DEEP) {
			return trace_fail(import->diag,
			    "%s:%" PRIu64 ": values nest deeper than the limit of %d", import->name,
			    trace_source_offset(import->source), TRACE_MAX_ARG_NESTING);
		}
		if (result.status != TRACE_JSON_CUT || ahead.len < want)
			return damage(reader, result.status == TRACE_JSON_CUT, "invalid JSON");
		if (ahead.len > TRACE_MAX_EVENT_BYTES) {
			return trace_fail(import->diag,
			    "%s:%" PRIu64 ": a row is over the limit of %d MiB", import->name,
			    trace_source_offset(import->source), TRACE_MAX_EVENT_BYTES >> 20);
		}
	}
}

/* Reads an array or an object, with a call for each thing in it. */
static enum step
take_list(struct reader *reader, bool is_array, enum step (*take_item)(struct reader *))
{
	const char *ends = is_array ? ",]" : ",}";
	int byte;
	enum step step = take_one_of(reader, is_array ? "[" : "{", &byte);

	if (step == DONE)
		step = peek_byte(reader, &byte);
	if (step == DONE && byte == ends[1])
		return take_one_of(reader, ends, &byte);
	for (byte = ','; step == DONE && byte == ',';) {
		if ((step = take_item(reader)) == DONE)
			step = take_one_of(reader, ends, &byte);
	}
	return step;
}

/* A list that fills a batch is long enough to repay the workers. */
static enum step
take_row(struct reader *reader)
{
	struct trace_builder *builder = &reader->builder;
	bool is_long = reader->rows.count - reader->rows_before == TRACE_BATCH_EVENTS;

	if (is_long &&
	    (trace_import_push(reader->import, trace_builder_take(builder)) < 0 ||
		trace_saved_rows_read_lines(&reader->rows, reader->import) < 0))
		return FAILED;

	enum step step = take_value(reader, &reader->value);

	if (step != DONE)
		return step;
	trace_saved_rows_add(&reader->rows, trace_buf_str(&reader->value), builder);
	if (builder->batch->count < TRACE_BATCH_EVENTS)
		return DONE;
	return trace_import_push(reader->import, trace_builder_take(builder));
}

static enum step
check_version(struct reader *reader)
{
	struct trace_import *import = reader->import;
	int64_t version;

	if (!trace_parse_decimal(trace_value_text(trace_buf_str(&reader->value)), 0, &version) ||
	    version < 1)
		return trace_fail(
		    import->diag, "%s: the statistics have no valid version", import->name);
	if (version <= NEWEST_VERSION)
		return DONE;
	return trace_fail(import->diag,
	    "%s: these statistics are of version %" PRId64 ", from a newer tracepipe; this one "
	    "reads version %d, so upgrade it",
	    import->name, version, NEWEST_VERSION);
}

/* The number of the rows before it tells a document from a like one that it was joined to. */
static void
set_head(struct reader *reader)
{
	struct trace_buf *head = &reader->rows.head;

	head->len = 0;
	trace_value_put_tag(head, TRACE_VALUE_OBJECT);
	trace_buf_put_str(head, trace_buf_str(&reader->members));
	if (reader->rows_before > 0) {
		trace_value_put_string(head, TRACE_STR("rows_before"));
		trace_value_put_int(head, reader->rows_before);
	}
	trace_value_put_tag(head, TRACE_VALUE_CLOSE);
}

static enum step
take_member(struct reader *reader)
{
	int byte;
	enum step step = take_value(reader, &reader->key);

	if (step != DONE || (step = take_one_of(reader, ":", &byte)) != DONE)
		return step;

	struct trace_str key = trace_value_text(trace_buf_str(&reader->key));

	if (trace_str_is(key, "rows")) {
		reader->rows_before = reader->rows.count;
		set_head(reader);
		return take_list(reader, true, take_row);
	}
	if ((step = take_value(reader, &reader->value)) != DONE)
		return step;
	if ((trace_str_is(key, "version") || trace_str_is(key, "by") ||
		trace_str_is(key, "commands") || trace_str_is(key, "interval")) &&
	    reader->members.len < TRACE_MAX_EVENT_BYTES) {
		trace_value_put_string(&reader->members, key);
		trace_buf_put_str(&reader->members, trace_buf_str(&reader->value));
	}
	if (trace_str_is(key, "omitted_rows"))
		trace_damage(reader->import->diag, TRACE_COUNT_OTHER_DAMAGE,
		    "%s: these statistics were saved with -n, and lack some of their rows",
		    reader->import->name);
	if (trace_str_is(key, "damaged") && reader->value.bytes[0] == TRACE_VALUE_TRUE)
		trace_damage(reader->import->diag, TRACE_COUNT_OTHER_DAMAGE,
		    "%s: these statistics were made from damaged input", reader->import->name);
	return trace_str_is(key, "version") ? check_version(reader) : DONE;
}

int
trace_statistics_read(struct trace_import *import)
{
	struct reader reader = { .import = import, .rows.file = trace_str_of(import->name) };
	enum step step = DONE;
	struct trace_str head;

	if (trace_source_peek(import->source, (size_t)2 * MAX_PREAMBLE_BYTES, &head) < 0)
		return -1;

	size_t len = head.len;

	trace_diagnostics_count(import->diag, TRACE_COUNT_FOREIGN_LINES, skip_preamble(&head));
	trace_source_skip(import->source, len - head.len);
	/* Several documents may have been joined with cat. */
	for (int byte = 0; step == DONE && byte >= 0;) {
		reader.members.len = 0;
		if ((step = take_list(&reader, false, take_member)) == DONE)
			step = peek_byte(&reader, &byte);
	}
	if (step != FAILED)
		step = trace_import_push(import, trace_builder_take(&reader.builder));
	trace_builder_free(&reader.builder);
	trace_buf_free(&reader.members);
	trace_buf_free(&reader.key);
	trace_buf_free(&reader.value);
	trace_buf_free(&reader.rows.head);
	return step;
}
