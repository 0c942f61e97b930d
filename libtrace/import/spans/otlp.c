/* Tells the forms of OTLP apart, and walks a protobuf as it comes, one span at a time. */
#include "base/codec.h"
#include "base/limits.h"
#include "import/spans/json.h"
#include "import/spans/otlp_messages.h"
#include "import/spans/spans.h"

enum { FRAME_HEADER_BYTES = 4, TRACE_ID_BYTES = 16 };

/* The end of a message that lasts as long as its source. */
#define NO_END UINT64_MAX

enum level { TRACES_DATA, RESOURCE_SPANS, SCOPE_SPANS };

enum walk_result { WALK_WHOLE, WALK_CUT, WALK_MALFORMED };

static bool
is_json(struct trace_str head)
{
	head = trace_str_trim(head);
	return head.len > 0 && (head.bytes[0] == '{' || head.bytes[0] == '[');
}

/* Moves into the message's first field with that number, as far as the head holds it. */
static bool
enter_field(struct trace_cursor *message, uint32_t number, uint32_t other_number)
{
	while (message->at != message->end) {
		uint64_t key = trace_proto_varint(message), len = trace_proto_varint(message);

		if ((key & 7) != TRACE_PROTO_BYTES || message->failed)
			return false;
		if (key >> 3 == number || key >> 3 == other_number) {
			message->end =
			    message->at + TRACE_MIN(len, (size_t)(message->end - message->at));
			return true;
		}
		trace_cursor_bytes(message, len);
	}
	return false;
}

/* Other protobufs start alike. Only this one has a trace id, or attributes, at these places. */
static bool
is_protobuf(struct trace_str head)
{
	struct trace_cursor group = trace_cursor_of(head);

	if (head.len == 0 || head.bytes[0] != '\n' ||
	    !enter_field(&group, OTLP_RESOURCE_SPANS, OTLP_RESOURCE_SPANS))
		return false;

	struct trace_cursor span = group;

	if (enter_field(&span, OTLP_SCOPE_SPANS, OTLP_OLD_SCOPE_SPANS) &&
	    enter_field(&span, OTLP_SPANS, OTLP_SPANS) && enter_field(&span, 1, 1) &&
	    span.end - span.at == TRACE_ID_BYTES)
		return true;
	return enter_field(&group, OTLP_RESOURCE, OTLP_RESOURCE) && group.at != group.end &&
	    memmem(group.at, (size_t)(group.end - group.at), "\n\14service.name\22", 15) != NULL;
}

static bool
is_json_or_compressed(struct trace_str message)
{
	return trace_compression_of_bytes(message) == TRACE_ZSTD ||
	    trace_str_starts_with(message, TRACE_STR("{\""));
}

/* The collector's file exporter puts a big-endian length before each message. */
static bool
is_framed(struct trace_str head)
{
	if (head.len <= FRAME_HEADER_BYTES || (uint8_t)head.bytes[0] >= '\t')
		return false;
	head = trace_str_after(head, FRAME_HEADER_BYTES);
	return is_json_or_compressed(head) || is_protobuf(head);
}

bool
trace_otlp_recognise(struct trace_str head)
{
	/* The first two are sure. The others need the words of OTLP inside. */
	static const char *const keys[] = { "resourceSpans", "resource_spans", "batches", "trace",
		"result", "resourceMetrics", "resourceLogs", "traceEvents", NULL };

	if (is_protobuf(head) || is_framed(head))
		return true;

	const char *key = trace_spans_first_key(head, keys);

	if (key == NULL || strcmp(key, "traceEvents") == 0)
		return false;
	return key == keys[0] || key == keys[1] || trace_spans_mention(head, "\"scopeSpans\"") ||
	    trace_spans_mention(head, "\"instrumentationLibrarySpans\"");
}

static struct trace_str
peek(struct otlp_reader *reader, struct trace_source *source, size_t want)
{
	struct trace_str ahead;

	if (!reader->base.out.has_failed && trace_source_peek(source, want, &ahead) == 0)
		return ahead;
	reader->base.out.has_failed = true;
	return TRACE_STR("");
}

/* False if the source ends first. */
static bool
skip_to(struct otlp_reader *reader, struct trace_source *source, uint64_t offset)
{
	for (uint64_t left; (left = offset - trace_source_offset(source)) > 0;) {
		size_t len = peek(reader, source, 1).len;

		if (len == 0)
			return false;
		trace_source_skip(source, TRACE_MIN(len, left));
	}
	return true;
}

static enum walk_result walk(struct otlp_reader *, struct trace_source *, uint64_t, enum level);

/* Reads the content of a field, which has that length. */
static enum walk_result
read_field(struct otlp_reader *reader, struct trace_source *source, enum level level,
    uint64_t number, uint64_t len)
{
	uint64_t end = trace_source_offset(source) + len;
	enum walk_result result;

	if (level == TRACES_DATA && number == OTLP_RESOURCE_SPANS) {
		result = walk(reader, source, end, RESOURCE_SPANS);
		trace_otlp_end_resource(&reader->base, TRACE_NO_STR, NULL);
		return result;
	}
	if (level == RESOURCE_SPANS &&
	    (number == OTLP_SCOPE_SPANS || number == OTLP_OLD_SCOPE_SPANS)) {
		result = walk(reader, source, end, SCOPE_SPANS);
		trace_otlp_end_scope(&reader->base, TRACE_NO_STR, NULL);
		return result;
	}
	if (level == TRACES_DATA || number > OTLP_SPANS)
		return skip_to(reader, source, end) ? WALK_WHOLE : WALK_CUT;
	if (len > TRACE_MAX_EVENT_BYTES)
		trace_span_refuse(
		    &reader->base.out, "a span or a resource is", TRACE_MAX_EVENT_BYTES);

	struct trace_str message = peek(reader, source, len);

	if (message.len < len)
		return WALK_CUT;
	message.len = len;
	if (level == RESOURCE_SPANS)
		trace_otlp_take_resource(&reader->base, message, NULL);
	else if (number == OTLP_SCOPE)
		trace_otlp_take_scope(&reader->base, message, NULL);
	else
		trace_otlp_take_span(&reader->base, message, NULL);
	trace_source_skip(source, len);
	return WALK_WHOLE;
}

/* Reads the fields of a message up to the offset `end`. At these levels, all have a length. */
static enum walk_result
walk(struct otlp_reader *reader, struct trace_source *source, uint64_t end, enum level level)
{
	enum walk_result result = WALK_WHOLE;

	while (result == WALK_WHOLE && trace_source_offset(source) < end) {
		struct trace_str ahead = peek(reader, source, 2 * TRACE_VARINT_MAX_BYTES);
		struct trace_cursor header = trace_cursor_of(ahead);
		uint64_t key = trace_proto_varint(&header), len = trace_proto_varint(&header);
		uint64_t start = trace_source_offset(source) + (uint64_t)(header.at - ahead.bytes);

		if (source == reader->base.out.import->source)
			reader->base.out.offset = trace_source_offset(source);
		if (ahead.len == 0 && end == NO_END)
			break;
		if (header.failed && ahead.len < 2 * TRACE_VARINT_MAX_BYTES)
			return WALK_CUT;
		if (header.failed || key < 8 || (key & 7) != TRACE_PROTO_BYTES || start > end ||
		    len >= end - start + (end != NO_END) ||
		    (level == TRACES_DATA && key >> 3 != OTLP_RESOURCE_SPANS))
			return WALK_MALFORMED;
		trace_source_skip(source, (size_t)(header.at - ahead.bytes));
		result = read_field(reader, source, level, key >> 3, len);
	}
	return result;
}

/* A source has reported damage to its compression itself. */
static void
report(struct otlp_reader *reader, struct trace_source *source, enum walk_result result)
{
	struct span_output *out = &reader->base.out;

	if (out->has_failed)
		return;
	if (result == WALK_MALFORMED)
		trace_span_damage(out, TRACE_COUNT_DAMAGED_BLOCKS, "a message is malformed");
	else if (result == WALK_CUT && !trace_source_is_damaged(source))
		trace_span_damage(out, TRACE_COUNT_CUT_INPUTS, "a message is cut short");
}

/* A source takes the compression off. A protobuf starts with a newline, and JSON does not. */
static void
read_whole_frame(struct otlp_reader *reader, struct trace_str frame)
{
	struct trace_import *import = reader->base.out.import;
	struct trace_source *source = trace_source_of_bytes(frame, import->name, import->diag);

	reader->is_protobuf = !trace_str_starts_with(peek(reader, source, 1), TRACE_STR("{"));
	if (reader->is_protobuf)
		report(reader, source, walk(reader, source, NO_END, TRACES_DATA));
	else
		trace_spans_read_inner_json(source, &trace_otlp_document, &reader->base);
	reader->is_protobuf = true;
	trace_source_free(source);
}

/* Damage within a frame costs only that frame. */
static enum walk_result
read_frames(struct otlp_reader *reader, struct trace_source *source)
{
	for (;;) {
		struct trace_str ahead =
		    peek(reader, source, FRAME_HEADER_BYTES + TRACE_COMPRESSION_MAGIC_BYTES);

		reader->base.out.offset = trace_source_offset(source);
		if (ahead.len < FRAME_HEADER_BYTES)
			return ahead.len == 0 ? WALK_WHOLE : WALK_CUT;

		uint32_t len = be32toh((uint32_t)trace_load(ahead.bytes, FRAME_HEADER_BYTES));
		uint64_t end = trace_source_offset(source) + FRAME_HEADER_BYTES + len;
		bool is_plain = !is_json_or_compressed(trace_str_after(ahead, FRAME_HEADER_BYTES));

		trace_source_skip(source, FRAME_HEADER_BYTES);
		if (is_plain) {
			enum walk_result result = walk(reader, source, end, TRACES_DATA);

			if (result == WALK_CUT)
				return result;
			report(reader, source, result);
		} else if (len > TRACE_MAX_EVENT_BYTES) {
			trace_span_refuse(&reader->base.out, "a message is", TRACE_MAX_EVENT_BYTES);
		} else if ((ahead = peek(reader, source, len)).len >= len) {
			read_whole_frame(reader, (struct trace_str){ ahead.bytes, len });
		}
		if (!skip_to(reader, source, end))
			return WALK_CUT;
	}
}

int
trace_otlp_read(struct trace_import *import)
{
	static const struct span_format json = { &trace_otlp_document, "{\"resourceSpans\"",
		sizeof(struct otlp_reader), trace_otlp_reader_free };
	struct trace_source *source = import->source;
	struct trace_str head;

	if (trace_source_peek(source, TRACE_HEAD_BYTES, &head) < 0)
		return -1;
	if (is_json(head) && !is_protobuf(head))
		return trace_spans_read_json(import, &json);

	struct trace_builder builder = { 0 };
	struct otlp_reader reader = { .base.out = { .builder = &builder, .import = import },
		.is_protobuf = true };
	bool has_frames = head.len > 0 && head.bytes[0] != '\n';

	report(&reader, source,
	    has_frames ? read_frames(&reader, source) : walk(&reader, source, NO_END, TRACES_DATA));

	int status = trace_span_output_finish(&reader.base.out);

	trace_otlp_reader_free(&reader.base);
	trace_span_output_free(&reader.base.out);
	trace_builder_free(&builder);
	return status;
}
