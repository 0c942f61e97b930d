#include "export/timeline/blobs.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/base64.h"

/* A browser passes over the text of a script of an unknown type faster than over any other. */
#define ELEMENT_START "<script type=\"gzip\" id=\"%c%" PRIu32 "\">"
#define ELEMENT_END "</script>\n"

struct job {
	struct blob blob;
	struct trace_buf plain, compressed;
};

static void
compress_job(void *context, void *item)
{
	struct job *job = item;

	(void)context;
	job->compressed.len = 0;
	trace_compress(TRACE_GZIP, trace_buf_str(&job->plain), &job->compressed);
	job->plain.len = 0;
}

static int
store_job(void *context, void *item)
{
	struct blobs *blobs = context;
	struct job *job = item;

	job->blob.offset = blobs->file.len;
	job->blob.len = job->compressed.len;
	*TRACE_PUSH(blobs->list) = job->blob;
	return trace_spill_append(&blobs->file, job->compressed.bytes, job->blob.len, blobs->diag);
}

static void
free_job(void *context, void *item)
{
	struct job *job = item;

	(void)context;
	trace_buf_free(&job->plain);
	trace_buf_free(&job->compressed);
}

int
trace_blobs_add(struct blobs *blobs, struct blob blob, struct trace_buf *bytes)
{
	static const struct trace_map_steps steps = { sizeof(struct job), compress_job, store_job,
		.free_item = free_job };

	blobs->compressor.steps = &steps;
	blobs->compressor.context = blobs;

	struct job *job = trace_ordered_map_item(&blobs->compressor);
	struct trace_buf spare = job->plain;

	job->blob = blob;
	job->plain = *bytes;
	*bytes = spare;
	return trace_ordered_map_push(&blobs->compressor, job, job->plain.len);
}

static uint64_t
bytes_in_page(const struct blob *blob)
{
	return (uint64_t)snprintf(NULL, 0, ELEMENT_START ELEMENT_END, blob->kind, blob->id) +
	    (blob->len + 2) / 3 * 4;
}

/* A tile is added after those below it and is no finer than they are, so it comes before them. */
static int
compare_coarsest_first(const void *left, const void *right)
{
	const struct blob *a = left, *b = right;

	if (a->grain_ns != b->grain_ns)
		return a->grain_ns > b->grain_ns ? -1 : 1;
	return (a->offset < b->offset) - (a->offset > b->offset);
}

int
trace_blobs_choose(struct blobs *blobs, uint64_t max_bytes, struct blobs_left_out *left_out)
{
	uint64_t bytes = 0;
	bool is_full = false;

	if (trace_ordered_map_drain(&blobs->compressor) != 0)
		return -1;
	qsort(blobs->list.items, blobs->list.count, sizeof(struct blob), compare_coarsest_first);
	*left_out = (struct blobs_left_out){ 0 };
	for (size_t i = 0; i < blobs->list.count; i++) {
		struct blob *blob = &blobs->list.items[i];
		uint64_t size = bytes_in_page(blob);

		left_out->whole_bytes += size;
		left_out->essential_bytes += blob->grain_ns == BLOB_ESSENTIAL ? size : 0;
		blob->is_kept = !is_full && bytes + size <= max_bytes;
		bytes += blob->is_kept ? size : 0;
		left_out->blob_count += !blob->is_kept;
		if (!blob->is_kept && blob->kind == BLOB_TILE) {
			/* The page could not reach the tiles below this one. */
			is_full = true;
			left_out->box_count += blob->box_count;
			left_out->grain_ns = TRACE_MAX(left_out->grain_ns, blob->grain_ns);
		}
	}
	return 0;
}

int
trace_blobs_write(const struct blobs *blobs, bool essential, struct trace_output *output)
{
	struct trace_buf compressed = { 0 }, html = { 0 };
	int result = 0;

	for (size_t i = 0; i < blobs->list.count && result == 0; i++) {
		const struct blob *blob = &blobs->list.items[i];

		if (!blob->is_kept || (blob->grain_ns == BLOB_ESSENTIAL) != essential)
			continue;

		char *bytes = trace_buf_room(&compressed, blob->len);

		result =
		    trace_spill_read(&blobs->file, bytes, blob->len, blob->offset, blobs->diag);
		if (result != 0)
			break;
		trace_buf_printf(&html, ELEMENT_START, blob->kind, blob->id);
		trace_buf_put_base64(&html, (struct trace_str){ bytes, blob->len });
		trace_buf_puts(&html, ELEMENT_END);
		result = trace_output_drain(output, &html);
	}
	trace_buf_free(&compressed);
	trace_buf_free(&html);
	return result;
}

void
trace_blobs_free(struct blobs *blobs)
{
	trace_ordered_map_free(&blobs->compressor);
	trace_spill_close(&blobs->file);
	free(blobs->list.items);
}
