#include "import/common/chunks.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/workers.h"

enum {
	USUAL_EVENT_BYTES = 128,
	CHUNK_BYTES = 256 * TRACE_BATCH_EVENTS,
	PATIENCE_MS = 100, /* a live producer's text waits this long for the chunk to fill */
};

struct chunk_job {
	struct trace_job job;
	struct trace_chunk chunk;
	const struct chunk_reader *reader;
	struct trace_buf bytes;
};

struct chunk_reader {
	struct trace_import *import;
	const struct trace_chunk_format *format;
	void *context;
	struct trace_queue jobs;
	struct chunk_job *spare;
	struct trace_buf rest; /* read, but after the last cut */
	uint64_t lines;
	bool is_idle; /* nothing has come since the producer paused */
};

size_t
trace_chunk_cut_at_line(void *context, struct trace_span text)
{
	const char *newline = memrchr(text.bytes, '\n', text.len);

	(void)context;
	return newline != NULL ? (size_t)(newline + 1 - text.bytes) : 0;
}

void
trace_chunk_damage(
    struct trace_chunk *chunk, enum trace_count kind, uint64_t place, const char *format, ...)
{
	if (chunk->fault_count == TRACE_CHUNK_MAX_FAULTS) {
		chunk->counts[kind]++;
		return;
	}

	struct trace_chunk_fault *fault = &chunk->faults[chunk->fault_count++];
	va_list values;

	fault->kind = kind;
	fault->place = place;
	va_start(values, format);
	(void)vsnprintf(fault->what, sizeof(fault->what), format, values);
	va_end(values);
}

bool
trace_chunk_refuse_lone_return(struct trace_chunk *chunk, struct trace_span line)
{
	line = trace_span_trim(line);
	if (memchr(line.bytes, '\r', line.len) == NULL)
		return false;
	trace_chunk_damage(chunk, TRACE_COUNT_INVALID_LINES, chunk->lines,
	    "lines end in CR alone; pipe the input through tr '\\r' '\\n'");
	return true;
}

void
trace_chunk_reset(struct trace_chunk *chunk)
{
	if (chunk->builder.batch != NULL)
		trace_batch_free(trace_builder_take(&chunk->builder));
	memset(chunk->counts, 0, sizeof(chunk->counts));
	chunk->fault_count = 0;
	chunk->lines = 0;
}

static void
parse_chunk(struct trace_job *job)
{
	struct chunk_job *work = (struct chunk_job *)job;

	if (work->chunk.builder.last_count == 0)
		work->chunk.builder.last_count = work->chunk.text.len / USUAL_EVENT_BYTES;
	work->reader->format->parse(work->reader->context, &work->chunk);
}

static void
free_job(const struct chunk_reader *reader, struct chunk_job *work)
{
	if (work == NULL)
		return;
	if (reader->format->free_state != NULL)
		reader->format->free_state(work->chunk.state);
	free(work->chunk.state);
	trace_builder_free(&work->chunk.builder);
	trace_buf_free(&work->bytes);
	free(work);
}

static void
tell_faults(const struct chunk_reader *reader, const struct trace_chunk *chunk)
{
	struct trace_import *import = reader->import;
	uint64_t base = reader->format->counts_lines ? chunk->lines_before : 0;

	for (size_t i = 0; i < chunk->fault_count; i++) {
		trace_damage(import->report, chunk->faults[i].kind, "%s:%" PRIu64 ": %s",
		    import->name, base + chunk->faults[i].place, chunk->faults[i].what);
	}
	for (enum trace_count kind = 0; kind < TRACE_COUNT_KINDS; kind++)
		trace_report_add(import->report, kind, chunk->counts[kind]);
}

static int
commit_oldest(struct chunk_reader *reader)
{
	struct chunk_job *work = (struct chunk_job *)trace_queue_take(&reader->jobs);
	struct trace_chunk *chunk = &work->chunk;

	free_job(reader, reader->spare);
	reader->spare = work;
	chunk->lines_before = reader->lines;

	int status =
	    reader->format->commit != NULL ? reader->format->commit(reader->context, chunk) : 0;

	reader->lines += chunk->lines;
	tell_faults(reader, chunk);
	if (status == 0 && (chunk->builder.batch != NULL || chunk->is_stalled)) {
		struct trace_batch *batch = trace_builder_take(&chunk->builder);

		batch->flush |= chunk->is_stalled;
		status = trace_import_push(reader->import, batch);
	}
	trace_chunk_reset(chunk);
	return status;
}

/* Reads until some text can be cut off, and makes that the chunk. */
static int
fill_chunk(struct chunk_reader *reader, struct chunk_job *work)
{
	struct trace_import *import = reader->import;
	struct trace_buf *bytes = &work->bytes;
	enum trace_fill fill = TRACE_FILL_FULL;
	size_t cut = 0;

	bytes->len = 0;
	trace_buf_put_span(bytes, trace_buf_span(&reader->rest));
	work->chunk.offset = trace_source_offset(import->source) - bytes->len;
	if (reader->is_idle && trace_source_fill(import->source, bytes, bytes->len + 1, -1) < 0)
		return -1;
	while (cut == 0 && fill == TRACE_FILL_FULL) {
		size_t want =
		    TRACE_MIN(TRACE_MAX(bytes->len * 2, CHUNK_BYTES), TRACE_MAX_EVENT_BYTES + 1);

		if (bytes->len > TRACE_MAX_EVENT_BYTES) {
			return trace_fail(import->report,
			    "%s:%" PRIu64
			    ": the line or record at this byte is longer than the limit of %d MiB",
			    import->name, work->chunk.offset, TRACE_MAX_EVENT_BYTES >> 20);
		}
		fill = trace_source_fill(import->source, bytes, want, PATIENCE_MS);
		if (fill == TRACE_FILL_FAILED)
			return -1;
		cut = fill == TRACE_FILL_ENDED || bytes->len == 0
		    ? bytes->len
		    : reader->format->cut(reader->context, trace_buf_span(bytes));
	}
	work->chunk.text = (struct trace_span){ trace_buf_span(bytes).bytes, cut };
	work->chunk.is_last = fill == TRACE_FILL_ENDED;
	work->chunk.is_stalled = reader->is_idle = fill == TRACE_FILL_STALLED;
	reader->rest.len = 0;
	trace_buf_put_span(&reader->rest, trace_span_after(trace_buf_span(bytes), cut));
	return 0;
}

/* 1 if more follows, 0 at the end, -1 on failure. */
static int
read_chunk(struct chunk_reader *reader)
{
	if (reader->spare == NULL) {
		reader->spare = TRACE_NEW(struct chunk_job);
		reader->spare->job.run = parse_chunk;
		reader->spare->reader = reader;
		reader->spare->chunk.state = trace_alloc_zeroed(1, reader->format->state_bytes);
	}

	struct chunk_job *work = reader->spare;

	if (fill_chunk(reader, work) < 0)
		return -1;

	bool is_last = work->chunk.is_last;

	reader->spare = NULL;
	trace_queue_submit(&reader->jobs, &work->job);
	while (reader->jobs.count > 0 &&
	    (is_last || reader->is_idle || trace_queue_is_due(&reader->jobs))) {
		if (commit_oldest(reader) < 0)
			return -1;
	}
	return !is_last;
}

int
trace_chunks_read(
    struct trace_import *import, const struct trace_chunk_format *format, void *context)
{
	struct chunk_reader reader = { .import = import, .format = format, .context = context };
	int status;

	while ((status = read_chunk(&reader)) > 0)
		continue;
	while (reader.jobs.count > 0)
		free_job(&reader, (struct chunk_job *)trace_queue_take(&reader.jobs));
	free_job(&reader, reader.spare);
	trace_buf_free(&reader.rest);
	return status;
}
