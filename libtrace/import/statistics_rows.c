#include "import/statistics_rows.h"

#include "base/ordered_map.h"
#include "base/workers.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"
#include "model/value.h"

enum { CHUNK_BYTES = 128 * TRACE_BATCH_EVENTS, CHUNKS_PER_THREAD = 8 };

/*
 * Lines, each after its newline. A worker parses them on the guess that all lines before them were
 * rows. If one was not, the chunk is dropped, and the reader goes on from that line by itself.
 */
struct chunk {
	struct trace_saved_rows rows; /* borrows the head */
	struct trace_str text;
	size_t taken_bytes;
	struct trace_batch *batch;
};

void
trace_saved_rows_add(
    struct trace_saved_rows *rows, struct trace_str row, struct trace_builder *builder)
{
	struct trace_str name = trace_value_text(trace_value_member(row, TRACE_STR("name")));
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_ROW, 0);

	event->label = trace_label_new(builder->batch->arena,
	    &(struct trace_label){ .name = trace_builder_text(builder, name),
		.file = trace_builder_text(builder, rows->file),
		.line = ++rows->count });
	event->args = trace_builder_value(builder, row);
	event->extra = trace_builder_value(builder, trace_buf_str(&rows->head));
}

static void
parse_chunk(void *context, void *item)
{
	struct chunk *chunk = item;
	struct trace_builder builder = { 0 };
	struct trace_buf row = { 0 };
	struct trace_str rest = chunk->text, line;

	(void)context;
	for (bool has_newline = trace_scan_char(&rest, '\n');
	     has_newline && trace_str_split(&rest, '\n', &line); row.len = 0) {
		struct trace_json_result result = trace_json_parse_value(line, &row);

		if (result.status != TRACE_JSON_WHOLE ||
		    !trace_str_is(trace_str_after(line, result.len), ","))
			break;
		trace_saved_rows_add(&chunk->rows, trace_buf_str(&row), &builder);
		chunk->taken_bytes += 1 + line.len;
	}
	chunk->batch = trace_builder_take(&builder);
	trace_builder_free(&builder);
	trace_buf_free(&row);
}

/* Takes the next lines from *text, which ends where a line does, and counts them as rows. */
static void
cut_chunk(struct chunk *chunk, struct trace_str *text, struct trace_saved_rows *rows)
{
	*chunk = (struct chunk){ *rows, { text->bytes, 0 }, 0, NULL };
	while (text->len > 0 && chunk->text.len < CHUNK_BYTES) {
		const char *newline = memchr(text->bytes + 1, '\n', text->len - 1);
		size_t len = newline != NULL ? (size_t)(newline - text->bytes) : text->len;

		*text = trace_str_after(*text, len);
		chunk->text.len += len;
		rows->count++;
	}
}

struct reading {
	struct trace_saved_rows *rows;
	struct trace_import *import;
	ssize_t taken_bytes; /* -1 after a failure */
};

/* Gives -1 also at the first line that is no row, which ends the map. */
static int
pass_chunk(void *context, void *item)
{
	struct reading *reading = context;
	struct chunk *chunk = item;
	struct trace_batch *batch = chunk->batch;

	chunk->batch = NULL;
	reading->rows->count = chunk->rows.count;
	reading->taken_bytes += (ssize_t)chunk->taken_bytes;
	if (trace_import_push(reading->import, batch) < 0)
		reading->taken_bytes = -1;
	return reading->taken_bytes >= 0 && chunk->taken_bytes == chunk->text.len ? 0 : -1;
}

static void
free_chunk(void *context, void *item)
{
	(void)context;
	trace_batch_free(((struct chunk *)item)->batch);
}

/* Gives how many of its bytes were rows, or -1 on failure. */
static ssize_t
read_text(struct trace_saved_rows *rows, struct trace_str text, struct trace_import *import)
{
	static const struct trace_map_steps steps = { sizeof(struct chunk), parse_chunk, pass_chunk,
		.free_item = free_chunk };
	struct trace_saved_rows guessed = *rows;
	struct reading reading = { rows, import, 0 };
	struct trace_ordered_map chunks = { &steps, .context = &reading };
	int status = 0;

	while (status == 0 && text.len > 0) {
		struct chunk *chunk = trace_ordered_map_item(&chunks);

		cut_chunk(chunk, &text, &guessed);
		status = trace_ordered_map_push(&chunks, chunk, chunk->text.len);
	}
	if (status == 0)
		trace_ordered_map_drain(&chunks);
	trace_ordered_map_free(&chunks);
	return reading.taken_bytes;
}

int
trace_saved_rows_read_lines(struct trace_saved_rows *rows, struct trace_import *import)
{
	size_t want =
	    (size_t)CHUNK_BYTES * TRACE_MIN(CHUNKS_PER_THREAD * trace_workers_threads(), 32);

	for (struct trace_str text;;) {
		if (trace_source_peek(import->source, want, &text) < 0)
			return -1;

		const char *end = text.len > 0 ? memrchr(text.bytes, '\n', text.len) : NULL;

		if (end == NULL || end == text.bytes)
			return 0;
		text = trace_str_between(text.bytes, end);

		ssize_t taken = read_text(rows, text, import);

		if (taken < 0)
			return -1;
		trace_source_skip(import->source, (size_t)taken);
		if ((size_t)taken < text.len)
			return 0;
	}
}
