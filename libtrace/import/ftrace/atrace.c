#include "import/ftrace/atrace.h"

#include <inttypes.h>

#include "base/codec.h"
#include "base/limits.h"
#include "import/common/scan.h"
#include "import/ftrace/ftrace.h"

enum { MAX_HEADING_BYTES = 1024, PIECE_BYTES = 256 << 10 };

struct reader {
	struct trace_import *import;
	struct trace_ftrace *ftrace;
	struct trace_decompressor *codec;
	size_t returns;        /* that adb's terminal has put before each newline byte */
	struct trace_buf text; /* inflated, and not yet read */
};

/* Takes all up to the zlib stream, and counts the CRs that end its last line. */
static bool
take_heading(struct trace_str *head, size_t *returns)
{
	const struct trace_str mark = TRACE_STR("TRACE:");
	const char *found =
	    memmem(head->bytes, TRACE_MIN(head->len, MAX_HEADING_BYTES), mark.bytes, mark.len);

	if (found == NULL)
		return false;
	*head = trace_str_between(found + mark.len, head->bytes + head->len);
	for (*returns = 0; trace_scan_char(head, '\r');)
		++*returns;
	/* zlib's header is the method, then a byte that makes the two a multiple of 31. */
	return trace_scan_char(head, '\n') && head->len >= 2 && head->bytes[0] == 0x78 &&
	    (0x7800 + (uint8_t)head->bytes[1]) % 31 == 0;
}

bool
trace_atrace_recognise(struct trace_str head)
{
	return take_heading(&head, &(size_t){ 0 });
}

/* Reads the first len bytes of the text, and passes their events on. */
static int
take_text(struct reader *reader, struct trace_chunk *chunk, size_t len, bool is_last)
{
	trace_ftrace_take(reader->ftrace, chunk,
	    (struct trace_str){ trace_buf_str(&reader->text).bytes, len }, is_last);
	trace_buf_consume(&reader->text, len);
	if (reader->text.len > TRACE_MAX_EVENT_BYTES)
		return trace_fail(reader->import->diag,
		    "%s:%" PRIu64 ": a line after this byte is longer than the limit of %d MiB",
		    reader->import->name, chunk->offset, TRACE_MAX_EVENT_BYTES >> 20);
	return trace_import_push(reader->import, trace_builder_take(&chunk->builder));
}

static int
inflate_bytes(struct reader *reader, struct trace_chunk *chunk, struct trace_str bytes)
{
	struct trace_buf *text = &reader->text;
	size_t len;

	while (!(trace_decompressor_is_whole(reader->codec) && trace_str_trim(bytes).len == 0) &&
	    (len = trace_decompress(
		 reader->codec, &bytes, trace_buf_room(text, PIECE_BYTES), PIECE_BYTES)) > 0) {
		text->len += len;
		if (text->len >= PIECE_BYTES &&
		    take_text(reader, chunk, trace_chunk_cut_at_line(NULL, trace_buf_str(text)),
			false) < 0)
			return -1;
	}
	return 0;
}

static int
inflate_chunk(struct reader *reader, struct trace_chunk *chunk)
{
	struct trace_str rest = chunk->text, line;

	if (reader->returns == 0)
		return inflate_bytes(reader, chunk, rest);

	struct trace_buf mended = { 0 };

	while (trace_str_split(&rest, '\n', &line)) {
		bool has_newline = line.bytes + line.len < rest.bytes;

		trace_buf_put(&mended, line.bytes,
		    line.len - (has_newline ? TRACE_MIN(reader->returns, line.len) : 0));
		trace_buf_put(&mended, "\n", has_newline);
	}

	int status = inflate_bytes(reader, chunk, trace_buf_str(&mended));

	trace_buf_free(&mended);
	return status;
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct reader *reader = context;

	if (inflate_chunk(reader, chunk) < 0)
		return -1;
	if (!chunk->is_last)
		return 0;

	const char *fault = trace_decompressor_fault(reader->codec);
	uint64_t end = chunk->offset + chunk->text.len;

	if (fault != NULL)
		trace_chunk_damage(chunk, TRACE_COUNT_DAMAGED_BLOCKS, end,
		    "cannot decompress the data before this place: %s", fault);
	else if (!trace_decompressor_is_whole(reader->codec))
		trace_chunk_damage(
		    chunk, TRACE_COUNT_CUT_INPUTS, end, "the compressed data is cut short");
	return take_text(reader, chunk, reader->text.len, true);
}

int
trace_atrace_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = trace_chunk_cut_at_line,
		.parse = trace_ftrace_parse_nothing,
		.commit = commit_chunk };
	struct reader reader = { .import = import };
	struct trace_str head, rest;

	if (trace_source_peek(import->source, MAX_HEADING_BYTES, &head) < 0)
		return -1;
	rest = head;
	if (!take_heading(&rest, &reader.returns))
		return trace_fail(
		    import->diag, "%s: no compressed data follows a line \"TRACE:\"", import->name);
	trace_source_skip(import->source, head.len - rest.len);
	reader.ftrace = trace_ftrace_new(NULL);
	reader.codec = trace_decompressor_new(TRACE_GZIP);

	int status = trace_chunks_read(import, &format, &reader);

	trace_ftrace_free(reader.ftrace);
	trace_decompressor_free(reader.codec);
	trace_buf_free(&reader.text);
	return status;
}
