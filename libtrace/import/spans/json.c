/*
 * Chunks are cut between lines. One that looks like whole documents is parsed on trial, side by
 * side with others. The trial counts if it met no fault, and if the chunk before it did end between
 * documents. All else goes through one parser in the order of the input, which alone reports
 * damage: a document that spans chunks, and any chunk whose trial failed.
 */
#include "import/spans/json.h"

#include "import/common/chunks.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"

/* A longer line is cut anywhere. The collector's lines hold up to some thousands of spans. */
enum { MAX_LINE_BYTES = 4096 * TRACE_BATCH_EVENTS };

struct json_reader {
	const struct span_format *format;
	bool is_in_long_document; /* the cutter's own */

	struct span_reader *reader;
	struct record_parser *parser;
	bool is_skipping;   /* after damage, to the next line that may start a document */
	bool is_line_start; /* at the start of the next chunk */
};

const char *
trace_spans_first_key(struct trace_str head, const char *const *keys)
{
	while (head.len > 0 && (head.bytes[0] == '[' || trace_is_space(head.bytes[0])))
		head = trace_str_after(head, 1);
	return trace_json_first_member(head, keys);
}

static struct span_reader *
new_reader(const struct span_format *format, struct trace_builder *builder)
{
	struct span_reader *reader = trace_alloc_zeroed(1, format->reader_bytes);

	reader->out.builder = builder;
	return reader;
}

static void
free_reader(const struct span_format *format, struct span_reader *reader)
{
	if (format->free_reader != NULL)
		format->free_reader(reader);
	trace_span_output_free(&reader->out);
	free(reader);
}

static bool
may_start_document(struct trace_str text)
{
	return text.len > 0 && trace_is_one_of(text.bytes[0], "{[");
}

static bool
may_end_document(struct trace_str text)
{
	text = trace_str_trim(text);
	return text.len > 0 && trace_is_one_of(text.bytes[text.len - 1], "}]");
}

static size_t
cut(void *context, struct trace_str text)
{
	struct json_reader *json = context;
	size_t len = trace_chunk_cut_at_line(NULL, text);

	json->is_in_long_document =
	    len == 0 && (json->is_in_long_document || text.len >= MAX_LINE_BYTES);
	return json->is_in_long_document ? text.len : len;
}

static void
parse_on_trial(const void *context, struct trace_chunk *chunk)
{
	const struct span_format *format = ((const struct json_reader *)context)->format;
	bool *is_parsed = chunk->state;

	*is_parsed = false;
	if (!may_start_document(chunk->text) || !may_end_document(chunk->text))
		return;

	struct span_reader *reader = new_reader(format, &chunk->builder);
	struct record_parser *parser = trace_record_parser_new(format->document, reader);

	trace_record_parser_feed(parser, chunk->text, chunk->offset);
	*is_parsed = !reader->out.has_failed && trace_record_parser_is_between_documents(parser);
	trace_record_parser_free(parser);
	free_reader(format, reader);
}

static void
end_document(struct record_parser *parser, struct span_output *out, const char *what)
{
	if (!out->has_failed && !trace_record_parser_is_between_documents(parser)) {
		trace_span_damage(out, TRACE_COUNT_CUT_INPUTS, what);
		trace_record_parser_abandon(parser);
	}
}

/* A collector that was killed and started again leaves a cut line amid whole ones. */
static void
parse_line(struct json_reader *json, struct trace_str line, uint64_t offset)
{
	const char *start = json->format->document_start;
	bool may_start = json->is_line_start && may_start_document(line);

	if (may_start && start != NULL && trace_str_starts_with(line, trace_str_of(start)))
		end_document(json->parser, &json->reader->out, "a document is cut short");
	json->is_skipping &= !may_start;
	if (!json->is_skipping)
		json->is_skipping = trace_record_parser_feed(json->parser, line, offset) < line.len;
	json->is_line_start = line.bytes[line.len - 1] == '\n';
}

/* How much of text comes before the next line that may start a document. */
static size_t
find_next_start(struct trace_str text)
{
	for (struct trace_str rest = text, line; trace_str_split(&rest, '\n', &line);) {
		if (may_start_document(rest))
			return text.len - rest.len;
	}
	return text.len;
}

static int
commit(void *context, struct trace_chunk *chunk)
{
	struct json_reader *json = context;
	struct span_output *out = &json->reader->out;

	if (*(bool *)chunk->state && json->is_line_start &&
	    trace_record_parser_is_between_documents(json->parser)) {
		json->is_skipping = false;
		json->is_line_start = chunk->text.bytes[chunk->text.len - 1] == '\n';
		return 0;
	}
	trace_chunk_reset(chunk);
	for (size_t at = 0, len; at < chunk->text.len && !out->has_failed; at += len) {
		len = find_next_start(trace_str_after(chunk->text, at));
		parse_line(
		    json, (struct trace_str){ chunk->text.bytes + at, len }, chunk->offset + at);
	}
	return out->has_failed ? -1 : 0;
}

int
trace_spans_read_json(struct trace_import *import, const struct span_format *format)
{
	static const struct trace_chunk_format chunks = {
		.cut = cut, .parse = parse_on_trial, .commit = commit, .state_bytes = sizeof(bool)
	};
	struct trace_builder builder = { 0 };
	struct json_reader json = {
		.format = format, .reader = new_reader(format, &builder), .is_line_start = true
	};

	json.reader->out.import = import;
	json.parser = trace_record_parser_new(format->document, json.reader);

	int status = trace_chunks_read(import, &chunks, &json);

	if (status == 0) {
		end_document(json.parser, &json.reader->out, "the input ends inside a document");
		status = trace_span_output_finish(&json.reader->out);
	}
	trace_record_parser_free(json.parser);
	free_reader(format, json.reader);
	trace_builder_free(&builder);
	return status;
}

void
trace_spans_read_inner_json(
    struct trace_source *source, const struct record_schema *document, struct span_reader *reader)
{
	struct record_parser *parser = trace_record_parser_new(document, reader);
	uint64_t offset = reader->out.offset;

	for (struct trace_str text; !reader->out.has_failed; trace_source_skip(source, text.len)) {
		if (trace_source_peek(source, 1, &text) < 0)
			reader->out.has_failed = true;
		else if (text.len == 0 || trace_record_parser_feed(parser, text, offset) < text.len)
			break;
	}
	end_document(parser, &reader->out, "a message ends inside its document");
	trace_record_parser_free(parser);
}
