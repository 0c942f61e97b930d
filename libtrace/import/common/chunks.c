#include "import/common/chunks.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/ordered_loop.h"

enum {
	USUAL_EVENT_BYTES = 128,
	CHUNK_BYTES = 256 * TRACE_BATCH_EVENTS,
	PATIENCE_MS = 100, /* a live producer's text waits this long for the chunk to fill */
};

struct chunk_item {
	struct trace_chunk chunk;
	struct trace_buf bytes;
};

struct chunk_reader {
	struct trace_import *import;
	const struct trace_chunk_format *format;
	void *context;

	/* The fetches' own. */
	struct trace_buf rest; /* read, but after the last cut */
	bool is_idle;          /* nothing has come since the producer paused */

	uint64_t lines; /* that are committed */
};

size_t
trace_chunk_cut_at_line(void *context, struct trace_str text)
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
trace_chunk_refuse_lone_return(struct trace_chunk *chunk, struct trace_str line)
{
	line = trace_str_trim(line);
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

/* Reads until some text can be cut off, and makes that the chunk. */
static enum trace_fetch
fetch_chunk(void *context, void *pointer, struct trace_diagnostics *diag)
{
	struct chunk_reader *reader = context;
	struct chunk_item *item = pointer;
	struct trace_source *source = reader->import->source;
	struct trace_buf *bytes = &item->bytes;
	enum trace_fill fill = TRACE_FILL_FULL;
	size_t cut = 0;

	trace_source_report_to(source, diag);
	bytes->len = 0;
	trace_buf_put_str(bytes, trace_buf_str(&reader->rest));
	item->chunk.offset = trace_source_offset(source) - bytes->len;
	if (reader->is_idle && trace_source_fill(source, bytes, bytes->len + 1, -1) < 0)
		return TRACE_FETCH_FAILED;
	while (cut == 0 && fill == TRACE_FILL_FULL) {
		size_t want =
		    TRACE_MIN(TRACE_MAX(bytes->len * 2, CHUNK_BYTES), TRACE_MAX_EVENT_BYTES + 1);

		if (bytes->len > TRACE_MAX_EVENT_BYTES) {
			return trace_fail(diag,
			    "%s:%" PRIu64
			    ": the line or record at this byte is longer than the limit of %d MiB",
			    reader->import->name, item->chunk.offset, TRACE_MAX_EVENT_BYTES >> 20);
		}
		fill = trace_source_fill(source, bytes, want, PATIENCE_MS);
		if (fill == TRACE_FILL_FAILED)
			return TRACE_FETCH_FAILED;
		cut = fill == TRACE_FILL_ENDED || bytes->len == 0
		    ? bytes->len
		    : reader->format->cut(reader->context, trace_buf_str(bytes));
	}
	item->chunk.text = (struct trace_str){ trace_buf_str(bytes).bytes, cut };
	item->chunk.is_last = fill == TRACE_FILL_ENDED;
	item->chunk.is_stalled = reader->is_idle = fill == TRACE_FILL_STALLED;
	reader->rest.len = 0;
	trace_buf_put_str(&reader->rest, trace_str_after(trace_buf_str(bytes), cut));
	return item->chunk.is_last ? TRACE_FETCH_LAST
	    : reader->is_idle      ? TRACE_FETCH_PAUSE
				   : TRACE_FETCH_MORE;
}

static void
parse_chunk(const void *context, void *item)
{
	const struct chunk_reader *reader = context;
	struct trace_chunk *chunk = item;

	if (chunk->state == NULL)
		chunk->state = trace_alloc_zeroed(1, reader->format->state_bytes);
	if (chunk->builder.last_count == 0)
		chunk->builder.last_count = chunk->text.len / USUAL_EVENT_BYTES;
	reader->format->parse(reader->context, chunk);
}

static void
tell_faults(const struct chunk_reader *reader, struct trace_chunk *chunk)
{
	struct trace_import *import = reader->import;
	uint64_t base = reader->format->counts_lines ? chunk->lines_before : 0;

	for (size_t i = 0; i < chunk->fault_count; i++) {
		trace_damage(import->diag, chunk->faults[i].kind, "%s:%" PRIu64 ": %s",
		    import->name, base + chunk->faults[i].place, chunk->faults[i].what);
	}
	trace_diagnostics_take_counts(import->diag, chunk->counts);
}

static int
commit_chunk(void *context, void *item)
{
	struct chunk_reader *reader = context;
	struct trace_chunk *chunk = item;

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

static void
free_chunk(void *context, void *pointer)
{
	const struct chunk_reader *reader = context;
	struct chunk_item *item = pointer;

	if (reader->format->free_state != NULL && item->chunk.state != NULL)
		reader->format->free_state(item->chunk.state);
	free(item->chunk.state);
	trace_builder_free(&item->chunk.builder);
	trace_buf_free(&item->bytes);
}

int
trace_chunks_read(
    struct trace_import *import, const struct trace_chunk_format *format, void *context)
{
	static const struct trace_loop_steps steps = { sizeof(struct chunk_item), fetch_chunk,
		parse_chunk, commit_chunk, free_chunk };
	struct chunk_reader reader = { .import = import, .format = format, .context = context };
	int status = trace_ordered_loop_run(&steps, &reader, import->diag);

	trace_source_report_to(import->source, import->diag);
	trace_buf_free(&reader.rest);
	return status;
}
