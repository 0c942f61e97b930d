#include "sort/merge.h"

#include <errno.h>

#include "base/file.h"
#include "base/relay.h"

/* What the threads open at a time, in all. The more each has, the fewer events change cores. */
enum { OPENING_BYTES = 4096 * TRACE_BATCH_EVENTS, MANY_PIECES = 64 };

/* A piece while its events are taken. */
struct cursor {
	struct trace_batch *batch;
	size_t at, open_bytes;
	uint64_t kept_by; /* the serial number of the last output batch to keep its arena */
};

struct merge_run {
	struct trace_merge *merge;
	const struct trace_piece_list *pieces;
	size_t fetched;
	struct trace_heap_item end;
};

/* Pieces in a row while they are opened. */
struct opening {
	size_t first, end;                         /* of those that are not yet admitted */
	TRACE_ARRAY(struct trace_batch *) batches; /* the last piece's first; NULL after an error */
	int error;
};

static void
close_cursor(struct trace_merge *merge, struct cursor *cursor)
{
	merge->open_bytes -= cursor->open_bytes;
	trace_batch_free(cursor->batch);
	free(cursor);
}

static int
emit_out(struct trace_merge *merge)
{
	struct trace_batch *out = merge->out;

	merge->out = NULL;
	return out != NULL ? merge->emit(merge->context, out) : 0;
}

/* The first place that is no longer the least cursor's: the next cursor's, or the bound. */
static struct trace_heap_item
burst_limit(const struct trace_heap *cursors, struct trace_heap_item bound)
{
	for (size_t child = 1; child <= 2 && child < cursors->count; child++) {
		if (trace_heap_before(&cursors->items[child], &bound))
			bound = cursors->items[child];
	}
	return bound;
}

/* Copies the least cursor's events up to the limit, or until the output is full. */
static void
copy_burst(struct trace_merge *merge, struct trace_heap_item limit)
{
	struct trace_heap_item place = merge->cursors.items[0];
	struct cursor *cursor = place.pointer;
	const struct trace_batch *from = cursor->batch;

	if (merge->out == NULL) {
		merge->out = trace_batch_new(TRACE_BATCH_EVENTS);
		merge->out_serial++;
	}
	if (cursor->kept_by != merge->out_serial)
		trace_arena_keep(merge->out->arena, from->arena);
	cursor->kept_by = merge->out_serial;

	struct trace_batch *out = merge->out;

	do {
		trace_prefetch_to_read(&from->events[cursor->at]);
		trace_batch_add(out, &from->events[cursor->at++]);
		if (cursor->at == from->count) {
			close_cursor(merge, trace_heap_pop(&merge->cursors));
			return;
		}
		place.time = trace_sort_key(&from->events[cursor->at], merge->shelf->by);
	} while (out->count < out->capacity && trace_heap_before(&place, &limit));
	trace_heap_replace(&merge->cursors, place);
}

/* Whether the least cursor's batch can leave as it is. Small ones are better gathered. */
static bool
is_whole_burst(const struct trace_merge *merge, struct trace_heap_item limit)
{
	struct trace_heap_item last = merge->cursors.items[0];
	const struct cursor *cursor = last.pointer;

	if (cursor->at > 0 || cursor->batch->count < TRACE_BATCH_EVENTS / 4)
		return false;
	last.time =
	    trace_sort_key(&cursor->batch->events[cursor->batch->count - 1], merge->shelf->by);
	return trace_heap_before(&last, &limit);
}

static int
emit_whole(struct trace_merge *merge)
{
	if (emit_out(merge) < 0)
		return -1;

	struct cursor *cursor = trace_heap_pop(&merge->cursors);
	struct trace_batch *batch = cursor->batch;

	cursor->batch = NULL;
	close_cursor(merge, cursor);
	return merge->emit(merge->context, batch);
}

static int
emit_before(struct trace_merge *merge, struct trace_heap_item bound)
{
	int status = 0;

	while (status == 0 && merge->cursors.count > 0 &&
	    trace_heap_before(&merge->cursors.items[0], &bound)) {
		struct trace_heap_item limit = burst_limit(&merge->cursors, bound);

		if (is_whole_burst(merge, limit)) {
			status = emit_whole(merge);
			continue;
		}
		copy_burst(merge, limit);
		if (merge->out->count == merge->out->capacity)
			status = emit_out(merge);
	}
	return status;
}

static struct trace_heap_item
start_of(const struct merge_run *run, size_t index)
{
	if (index == run->pieces->count)
		return run->end;
	return (struct trace_heap_item){ run->pieces->items[index]->first,
		run->pieces->items[index]->rank, NULL };
}

static enum trace_fetch
fetch_pieces(void *context, void *item, struct trace_diagnostics *diag)
{
	struct merge_run *run = context;
	struct opening *opening = item;
	size_t count = run->pieces->count;
	size_t share = OPENING_BYTES / TRACE_MAX(trace_workers_threads(), 2);

	if (count > MANY_PIECES)
		trace_progress(diag, "merging", run->fetched, count);
	opening->first = run->fetched;
	for (size_t bytes = 0; bytes < share && run->fetched < count;)
		bytes += run->pieces->items[run->fetched++]->open_bytes;
	opening->end = run->fetched;
	return run->fetched < count ? TRACE_FETCH_MORE : TRACE_FETCH_LAST;
}

static void
open_pieces(const void *context, void *item)
{
	const struct merge_run *run = context;
	struct opening *opening = item;

	for (size_t i = opening->end; i-- > opening->first;) {
		struct trace_batch *batch =
		    trace_shelf_open(run->merge->shelf, run->pieces->items[i]);

		if (batch == NULL)
			opening->error = errno;
		*TRACE_PUSH(opening->batches) = batch;
	}
}

static void
add_cursor(struct trace_merge *merge, struct trace_piece *piece, struct trace_batch *batch)
{
	struct cursor *cursor = TRACE_NEW(struct cursor);

	*cursor = (struct cursor){ .batch = batch, .open_bytes = piece->open_bytes };
	merge->open_bytes += cursor->open_bytes;
	trace_heap_push(
	    &merge->cursors, (struct trace_heap_item){ piece->first, piece->rank, cursor });
	trace_shelf_discard(merge->shelf, piece);
}

static int
admit(void *context, void *item)
{
	struct merge_run *run = context;
	struct opening *opening = item;

	if (opening->error != 0) {
		errno = opening->error;
		return trace_fail_temp_file(run->merge->shelf->diag);
	}
	while (opening->first < opening->end) {
		add_cursor(run->merge, run->pieces->items[opening->first++],
		    opening->batches.items[--opening->batches.count]);
		if (emit_before(run->merge, start_of(run, opening->first)) < 0)
			return -1;
	}
	return 0;
}

static void
free_opening(void *context, void *item)
{
	struct merge_run *run = context;
	struct opening *opening = item;

	while (opening->first < opening->end) {
		trace_shelf_discard(run->merge->shelf, run->pieces->items[opening->first++]);
		trace_batch_free(opening->batches.items[--opening->batches.count]);
	}
	free((void *)opening->batches.items);
}

int
trace_merge_run(struct trace_merge *merge, struct trace_piece_list *pieces, int64_t until)
{
	static const struct trace_relay relay = { sizeof(struct opening), fetch_pieces, open_pieces,
		admit, free_opening };
	struct merge_run run = { merge, pieces, 0, { until, UINT64_MAX, NULL } };
	int status = pieces->count > 0 ? trace_relay_run(&relay, &run, merge->shelf->diag)
				       : emit_before(merge, run.end);

	while (run.fetched < pieces->count)
		trace_shelf_discard(merge->shelf, pieces->items[run.fetched++]);
	pieces->count = 0;
	return status < 0 ? -1 : emit_out(merge);
}

size_t
trace_merge_peak_bytes(const struct trace_merge *merge, const struct trace_piece_list *pieces)
{
	struct trace_heap ends = { 0 };
	size_t bytes = merge->open_bytes, peak = 0;

	for (size_t i = 0; i < pieces->count; i++) {
		struct trace_piece *piece = pieces->items[i];
		struct trace_heap_item start = { piece->first, piece->rank, NULL };

		while (ends.count > 0 && trace_heap_before(&ends.items[0], &start))
			bytes -= ((const struct trace_piece *)trace_heap_pop(&ends))->open_bytes;
		trace_heap_push(&ends, (struct trace_heap_item){ piece->last, piece->rank, piece });
		bytes += piece->open_bytes;
		/* Two at a time are the least that any merge needs. */
		if (ends.count + merge->cursors.count > 2)
			peak = TRACE_MAX(peak, bytes);
	}
	free(ends.items);
	return peak;
}

void
trace_merge_suspend(struct trace_merge *merge, struct trace_piece_list *pieces)
{
	while (merge->cursors.count > 0) {
		struct trace_heap_item place = merge->cursors.items[--merge->cursors.count];
		struct cursor *cursor = place.pointer;
		const struct trace_batch *batch = cursor->batch;
		struct trace_piece *piece = TRACE_NEW(struct trace_piece);

		*piece = (struct trace_piece){ .first = place.time,
			.last = trace_sort_key(&batch->events[batch->count - 1], merge->shelf->by),
			.rank = place.rank,
			.run = place.rank,
			.open_bytes = cursor->open_bytes,
			.batch = trace_batch_copy(batch, cursor->at, batch->count - cursor->at) };
		merge->shelf->plain_bytes += piece->open_bytes;
		*TRACE_PUSH(*pieces) = piece;
		close_cursor(merge, cursor);
	}
}

void
trace_merge_free(struct trace_merge *merge)
{
	for (size_t i = 0; i < merge->cursors.count; i++)
		close_cursor(merge, merge->cursors.items[i].pointer);
	free(merge->cursors.items);
	trace_batch_free(merge->out);
}
