/* perf.data: takes its records from a file or a pipe, and unpacks those that are compressed. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/limits.h"
#include "import/common/seekable.h"
#include "import/perf/header.h"
#include "import/perf/perf.h"
#include "import/perf/rounds.h"
#include "import/perf/tracepoints.h"

enum {
	PIPE_HEADER_BYTES = 16,
	RECORD_HEADER_BYTES = sizeof(struct perf_event_header),
	KERNEL_TYPES = 22,
	BLOCK_BYTES = 256 << 10,
	PATIENCE_MS = 100,
	UNMAP_STEP_BYTES = 24 << 20,
};

/* What reading a record leads to. */
enum step { STEP_FAILED = -1, STEP_NEXT, STEP_STOP };

struct reader {
	struct trace_import *import;
	struct trace_perf_layout layout;
	struct trace_perf_header_reader header;
	struct trace_perf_rounds rounds;

	/*
	 * Records come from the source, or else from the file's mapping. Stack copies make a file
	 * large, and unwinding reads only a few words of each, so those are not copied out.
	 */
	struct trace_source *source;
	struct trace_str mapped, unread;
	uint64_t released_offset;
	struct trace_perf_extent extent;
	uint64_t next_offset;

	struct trace_decompressor *codec;
	struct trace_buf unpacked; /* the start of a record that the next compressed one ends */
};

static struct perf_event_header
header_of(const char *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header;
}

/* For all but those that hold other records, or that other bytes follow. */
static int
take_plain_record(struct reader *reader, struct trace_str bytes)
{
	uint32_t type = header_of(bytes.bytes).type;

	if (type > 0 && type < KERNEL_TYPES)
		return trace_perf_rounds_add(&reader->rounds, bytes);
	if (type == TRACE_PERF_FINISHED_ROUND)
		return trace_perf_rounds_end(&reader->rounds, true);
	if (type == TRACE_PERF_DEFERRED_CHAIN ||
	    (type >= TRACE_PERF_ATTR && type < TRACE_PERF_TYPES))
		return trace_perf_read_header_record(&reader->header, bytes);
	trace_diagnostics_count(reader->import->diag, TRACE_COUNT_UNKNOWN_RECORDS, 1);
	return 0;
}

/* No record is smaller than its header, and types are small: anything else is not a record. */
static bool
is_in_step(struct reader *reader, struct perf_event_header header)
{
	if (header.size >= RECORD_HEADER_BYTES && header.type <= UINT8_MAX)
		return true;
	trace_perf_report_damage(&reader->rounds, TRACE_COUNT_DAMAGED_BLOCKS,
	    "no record starts here, so the rest cannot be read");
	return false;
}

static enum step
take_unpacked(struct reader *reader)
{
	struct trace_str rest = trace_buf_str(&reader->unpacked);

	while (rest.len >= RECORD_HEADER_BYTES) {
		struct perf_event_header header = header_of(rest.bytes);

		if (!is_in_step(reader, header))
			return STEP_STOP;
		if (header.size > rest.len)
			break;
		if (take_plain_record(reader, (struct trace_str){ rest.bytes, header.size }) < 0)
			return STEP_FAILED;
		rest = trace_str_after(rest, header.size);
	}
	trace_buf_consume(&reader->unpacked, reader->unpacked.len - rest.len);
	return STEP_NEXT;
}

/* Each compressed record is a piece of one zstd stream. */
static enum step
unpack(struct reader *reader, struct trace_str piece)
{
	struct trace_buf *out = &reader->unpacked;
	enum step step = STEP_NEXT;
	size_t len;

	reader->rounds.records_last = false;
	if (reader->codec == NULL)
		reader->codec = trace_decompressor_new(TRACE_ZSTD);
	while (step == STEP_NEXT &&
	    (len = trace_decompress(
		 reader->codec, &piece, trace_buf_room(out, BLOCK_BYTES), BLOCK_BYTES)) > 0) {
		out->len += len;
		step = take_unpacked(reader);
	}
	if (step != STEP_NEXT || trace_decompressor_fault(reader->codec) == NULL)
		return step;
	trace_perf_report_damage(&reader->rounds, TRACE_COUNT_DAMAGED_BLOCKS,
	    "the compressed records from here on are damaged");
	return STEP_STOP;
}

static int
peek(struct reader *reader, size_t want, struct trace_str *ahead)
{
	*ahead = reader->unread;
	return reader->source != NULL ? trace_source_peek(reader->source, want, ahead) : 0;
}

/* Pages that were read count as our memory until they are released. Any can be read again. */
static void
release_pages(struct reader *reader)
{
	uint64_t offset = reader->mapped.len - reader->unread.len;

	if (offset - reader->released_offset < UNMAP_STEP_BYTES)
		return;
	madvise((void *)reader->mapped.bytes, reader->released_offset, MADV_DONTNEED);
	reader->released_offset = offset;
	trace_progress(reader->import->diag, "reading", offset, reader->mapped.len);
}

static void
skip(struct reader *reader, size_t len)
{
	reader->next_offset += len;
	if (reader->source != NULL) {
		trace_source_skip(reader->source, len);
		return;
	}
	reader->unread = trace_str_after(reader->unread, len);
	release_pages(reader);
}

/* Takes the next len bytes, which last until the next call. */
static enum step
take_bytes(struct reader *reader, uint64_t len, struct trace_str *bytes)
{
	if (peek(reader, len, bytes) < 0)
		return STEP_FAILED;
	if (bytes->len < len) {
		if (!reader->extent.is_cut)
			trace_perf_report_damage(&reader->rounds, TRACE_COUNT_CUT_INPUTS,
			    "the input ends within a record");
		return STEP_STOP;
	}
	bytes->len = len;
	skip(reader, len);
	return STEP_NEXT;
}

/* Tracing data and hardware traces follow their record, outside its size. */
static enum step
take_attachment(struct reader *reader, uint32_t type, struct trace_cursor body)
{
	bool is_tracing_data = type == TRACE_PERF_TRACING_DATA;
	uint64_t left = is_tracing_data ? trace_perf_u32(&body) : trace_perf_u64(&body);
	enum step step = STEP_NEXT;

	for (struct trace_str bytes; step == STEP_NEXT && left > 0; left -= bytes.len) {
		step = take_bytes(reader, TRACE_MIN(left, TRACE_MAX_EVENT_BYTES), &bytes);
		if (step == STEP_NEXT && is_tracing_data)
			trace_perf_describe_tracepoints(&reader->layout, bytes);
	}
	if (!is_tracing_data)
		trace_diagnostics_count(reader->import->diag, TRACE_COUNT_UNKNOWN_RECORDS, 1);
	return step;
}

static enum step
take_record(struct reader *reader, struct trace_str bytes)
{
	struct trace_cursor body = trace_cursor_of(trace_str_after(bytes, RECORD_HEADER_BYTES));
	uint32_t type = header_of(bytes.bytes).type;

	if (type == TRACE_PERF_COMPRESSED)
		return unpack(reader, trace_perf_rest(&body));
	if (type == TRACE_PERF_COMPRESSED_PADDED)
		return unpack(reader, trace_cursor_bytes(&body, trace_perf_u64(&body)));
	if (type == TRACE_PERF_TRACING_DATA || type == TRACE_PERF_AUXTRACE)
		return take_attachment(reader, type, body);
	return take_plain_record(reader, bytes) < 0 ? STEP_FAILED : STEP_NEXT;
}

static enum step
read_record(struct reader *reader)
{
	struct trace_str bytes;
	uint64_t size = RECORD_HEADER_BYTES;

	if (reader->source != NULL && !trace_source_wait(reader->source, 0, PATIENCE_MS) &&
	    trace_perf_rounds_flush(&reader->rounds) < 0)
		return STEP_FAILED;
	if (peek(reader, size, &bytes) < 0)
		return STEP_FAILED;
	if (bytes.len == 0)
		return STEP_STOP;
	if (bytes.len >= size) {
		if (!is_in_step(reader, header_of(bytes.bytes)))
			return STEP_STOP;
		size = header_of(bytes.bytes).size;
	}

	enum step step = take_bytes(reader, size, &bytes);

	return step == STEP_NEXT ? take_record(reader, bytes) : step;
}

static int
read_records(struct reader *reader, bool is_live)
{
	enum step step = STEP_NEXT;

	trace_perf_rounds_start(&reader->rounds, reader->header.symbols, is_live);
	reader->rounds.offset = reader->next_offset = reader->extent.start;
	while (step == STEP_NEXT && reader->next_offset < reader->extent.end) {
		step = read_record(reader);
		reader->rounds.offset = reader->next_offset;
	}
	if (step == STEP_FAILED || trace_perf_rounds_finish(&reader->rounds) < 0)
		return -1;
	if (reader->unpacked.len > 0 && !trace_diagnostics_is_damaged(reader->import->diag))
		trace_perf_report_damage(&reader->rounds, TRACE_COUNT_CUT_INPUTS,
		    "the compressed data ends within a record");
	return 0;
}

/* It stays mapped until the reader ends, since the workers may still be reading it. */
static int
read_mapped(struct reader *reader, int fd)
{
	struct trace_import *import = reader->import;
	void *bytes = mmap(NULL, reader->extent.end, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return trace_fail_errno(import->diag, "%s: cannot map", import->name);
	reader->mapped = (struct trace_str){ bytes, reader->extent.end };
	reader->unread = trace_str_after(reader->mapped, reader->extent.start);
	reader->rounds.records_last = true;
	return read_records(reader, false);
}

static int
read_file(void *context, int fd)
{
	struct reader *reader = context;
	struct trace_import *import = reader->import;
	int status = trace_perf_read_file_header(&reader->header, fd, &reader->extent);

	if (status <= 0)
		return status;
	if (reader->layout.has_stack_copies)
		return read_mapped(reader, fd);
	if (lseek(fd, (off_t)reader->extent.start, SEEK_SET) < 0)
		return trace_fail_errno(import->diag, "%s: cannot seek", import->name);
	reader->source = trace_source_new(fd, import->name, import->diag);
	status = read_records(reader, false);
	trace_source_free(reader->source);
	return status;
}

static int
read_either_form(struct reader *reader)
{
	struct trace_import *import = reader->import;
	struct trace_str head;

	if (trace_source_peek(import->source, PIPE_HEADER_BYTES, &head) < 0)
		return -1;
	if (!trace_str_starts_with(head, TRACE_STR("PERFILE2")))
		return trace_fail(import->diag,
		    "%s: not the perf.data of a little-endian machine; try the output of `perf script`",
		    import->name);

	struct trace_cursor size = trace_cursor_of(trace_str_after(head, strlen("PERFILE2")));

	/* The file form ends in what is needed first, so from a pipe it goes through a file. */
	if (trace_perf_u64(&size) != PIPE_HEADER_BYTES)
		return trace_import_as_file(import, read_file, reader);
	trace_source_skip(import->source, PIPE_HEADER_BYTES);
	reader->extent = (struct trace_perf_extent){ PIPE_HEADER_BYTES, UINT64_MAX, false };
	reader->source = import->source;
	return read_records(reader, true);
}

bool
trace_perf_data_recognise(struct trace_str head)
{
	return trace_str_starts_with(head, TRACE_STR("PERFILE2")) ||
	    trace_str_starts_with(head, TRACE_STR("2ELIFREP"));
}

int
trace_perf_data_read(struct trace_import *import)
{
	struct trace_symbols *symbols = trace_symbols_new(
	    &(struct trace_symbols_opts){ .symfs = import->opts->symfs,
		.kallsyms = import->opts->kallsyms,
		.shows_function_starts = import->opts->frames.shows_function_starts },
	    import->diag);
	struct reader reader = { .import = import,
		.header = { import, &reader.layout, symbols },
		.rounds = { .import = import, .layout = &reader.layout } };
	int status = read_either_form(&reader);

	trace_perf_rounds_free(&reader.rounds);
	trace_perf_layout_free(&reader.layout);
	trace_symbols_free(symbols);
	if (reader.mapped.bytes != NULL)
		munmap((void *)reader.mapped.bytes, reader.mapped.len);
	trace_decompressor_free(reader.codec);
	trace_buf_free(&reader.unpacked);
	return status;
}
