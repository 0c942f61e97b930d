#include "stream/spill/merge.h"

#include "base/ordered_loop.h"
#include "base/workers.h"

enum {
	/* The bytes that all threads open at a time. With more, fewer events change cores. */
	OPENING_BYTES = 4096 * TRACE_BATCH_EVENTS,
	MAX_OUT_BYTES = 1 << 20, /* ends a batch of large events early */
	MANY_BLOCKS = 64,        /* enough to report progress */
};

/* An open block. */
struct cursor {
	struct trace_batch *batch;
	struct trace_sort_key *keys;
	size_t at, open_bytes, event_bytes;
	uint64_t kept_by; /* the serial number of the last output batch to keep its arena */
};

/* A place in the output, and the cursor whose next event belongs there. */
struct trace_merge_head {
	struct trace_sort_key key;
	uint64_t arrival;
	struct cursor *cursor;
};

/* One call of trace_merge_run(). */
struct pass {
	struct trace_merge *merge;
	const struct trace_block_list *blocks;
	size_t fetched;
	struct trace_merge_head end;
};

/* Blocks in a row that one thread opens. */
struct opening {
	size_t first, end;                    /* of those that are not yet in the merge */
	TRACE_ARRAY(struct cursor *) cursors; /* the last block's first */
	struct trace_diagnostics diag;
};

static inline bool
precedes(const struct trace_merge_head *a, const struct trace_merge_head *b)
{
	if (a->key.key != b->key.key)
		return a->key.key < b->key.key;
	return a->key.tie != b->key.tie ? a->key.tie < b->key.tie : a->arrival < b->arrival;
}

static void
push_head(struct trace_merge *merge, struct trace_merge_head head)
{
	size_t at = merge->heads.count;

	*TRACE_PUSH(merge->heads) = head;
	for (; at > 0 && precedes(&head, &merge->heads.items[(at - 1) / 2]); at = (at - 1) / 2)
		merge->heads.items[at] = merge->heads.items[(at - 1) / 2];
	merge->heads.items[at] = head;
}

static inline void
replace_least(struct trace_merge *merge, struct trace_merge_head head)
{
	struct trace_merge_head *heads = merge->heads.items;
	size_t at = 0, count = merge->heads.count;

	for (size_t child = 1; child < count; child = 2 * at + 1) {
		child += child + 1 < count && precedes(&heads[child + 1], &heads[child]);
		if (!precedes(&heads[child], &head))
			break;
		heads[at] = heads[child];
		at = child;
	}
	heads[at] = head;
}

static void
free_cursor(struct cursor *cursor)
{
	trace_batch_free(cursor->batch);
	free(cursor->keys);
	free(cursor);
}

/* The analyser cannot see that a closed cursor has left the heap. */
/* NOLINTBEGIN(clang-analyzer-unix.Malloc) */
static void
close_least(struct trace_merge *merge)
{
	merge->open_bytes -= merge->heads.items[0].cursor->open_bytes;
	free_cursor(merge->heads.items[0].cursor);
	replace_least(merge, merge->heads.items[--merge->heads.count]);
}

static int
emit_out(struct trace_merge *merge)
{
	struct trace_batch *out = merge->out;

	merge->out = NULL;
	merge->out_bytes = 0;
	return out != NULL ? merge->emit(merge->context, out) : 0;
}

/*
 * A burst is the events in a row that come from the least cursor. It ends at the bound or at the
 * next cursor, which is one of the root's children in the heap.
 */
static const struct trace_merge_head *
burst_limit(const struct trace_merge *merge, const struct trace_merge_head *bound)
{
	for (size_t child = 1; child <= 2 && child < merge->heads.count; child++) {
		if (precedes(&merge->heads.items[child], bound))
			bound = &merge->heads.items[child];
	}
	return bound;
}

static bool
is_out_full(const struct trace_merge *merge)
{
	return merge->out->count == merge->out->capacity || merge->out_bytes >= MAX_OUT_BYTES;
}

/* Copies the least cursor's events up to the limit, or until the output is full. */
static void
copy_burst(struct trace_merge *merge, struct trace_merge_head limit)
{
	struct trace_merge_head head = merge->heads.items[0];
	struct cursor *cursor = head.cursor;
	const struct trace_batch *from = cursor->batch;

	if (merge->out == NULL) {
		merge->out = trace_batch_new(TRACE_BATCH_EVENTS);
		merge->out_serial++;
	}
	if (cursor->kept_by != merge->out_serial)
		trace_arena_keep(merge->out->arena, from->arena);
	cursor->kept_by = merge->out_serial;
	do {
		trace_prefetch_to_read(&from->events[cursor->at]);
		trace_batch_add(merge->out, &from->events[cursor->at++]);
		merge->out_bytes += cursor->event_bytes;
		if (cursor->at == from->count) {
			close_least(merge);
			return;
		}
		head.key = cursor->keys[cursor->at];
	} while (!is_out_full(merge) && precedes(&head, &limit));
	replace_least(merge, head);
}

/* Whether the least cursor's batch can leave as it is. Small ones are better joined. */
static bool
is_whole_burst(const struct trace_merge *merge, const struct trace_merge_head *limit)
{
	struct trace_merge_head last = merge->heads.items[0];
	const struct cursor *cursor = last.cursor;

	if (cursor->at > 0 || cursor->batch->count < TRACE_BATCH_EVENTS / 4)
		return false;
	last.key = cursor->keys[cursor->batch->count - 1];
	return precedes(&last, limit);
}

static int
emit_whole(struct trace_merge *merge)
{
	if (emit_out(merge) < 0)
		return -1;

	struct trace_batch *batch = merge->heads.items[0].cursor->batch;

	merge->heads.items[0].cursor->batch = NULL;
	close_least(merge);
	return merge->emit(merge->context, batch);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static int
emit_before(struct trace_merge *merge, struct trace_merge_head bound)
{
	int status = 0;

	while (status == 0 && merge->heads.count > 0 && precedes(&merge->heads.items[0], &bound)) {
		const struct trace_merge_head *limit = burst_limit(merge, &bound);

		if (is_whole_burst(merge, limit)) {
			status = emit_whole(merge);
			continue;
		}
		copy_burst(merge, *limit);
		if (is_out_full(merge))
			status = emit_out(merge);
	}
	return status;
}

static struct trace_merge_head
start_of(const struct trace_sorted_block *block)
{
	return (struct trace_merge_head){ block->first, block->arrival, NULL };
}

static struct trace_merge_head
end_of(const struct trace_sorted_block *block)
{
	return (struct trace_merge_head){ block->last, block->arrival, NULL };
}

static int
compare_starts(const void *left, const void *right)
{
	struct trace_merge_head a = start_of(*(struct trace_sorted_block *const *)left);
	struct trace_merge_head b = start_of(*(struct trace_sorted_block *const *)right);

	return precedes(&b, &a) - precedes(&a, &b);
}

static int
compare_ends(const void *left, const void *right)
{
	struct trace_merge_head a = end_of(*(struct trace_sorted_block *const *)left);
	struct trace_merge_head b = end_of(*(struct trace_sorted_block *const *)right);

	return precedes(&b, &a) - precedes(&a, &b);
}

static enum trace_fetch
fetch_blocks(void *context, void *item, struct trace_diagnostics *diag)
{
	struct pass *pass = context;
	struct opening *opening = item;
	size_t count = pass->blocks->count;
	size_t share = OPENING_BYTES / TRACE_MAX(trace_workers_threads(), 2);

	if (count > MANY_BLOCKS)
		trace_progress(diag, "merging", pass->fetched, count);
	opening->first = pass->fetched;
	for (size_t bytes = 0; bytes < share && pass->fetched < count;)
		bytes += pass->blocks->items[pass->fetched++]->open_bytes;
	opening->end = pass->fetched;
	return pass->fetched < count ? TRACE_FETCH_MORE : TRACE_FETCH_LAST;
}

static void
open_blocks(const void *context, void *item)
{
	const struct pass *pass = context;
	const struct trace_run_store *store = pass->merge->store;
	struct opening *opening = item;

	for (size_t i = opening->end; i-- > opening->first;) {
		struct trace_sorted_block *block = pass->blocks->items[i];
		struct cursor *cursor = TRACE_NEW(struct cursor);

		*TRACE_PUSH(opening->cursors) = cursor;
		cursor->batch = trace_run_store_open(store, block, &opening->diag);
		if (cursor->batch == NULL)
			continue;
		cursor->keys = trace_batch_keys(cursor->batch, store->order);
		cursor->open_bytes = block->open_bytes;
		cursor->event_bytes = block->open_bytes / cursor->batch->count;
	}
}

/* After each block, all that precedes the next one can leave. */
static int
admit_blocks(void *context, void *item)
{
	struct pass *pass = context;
	struct trace_merge *merge = pass->merge;
	struct opening *opening = item;
	int status = trace_diagnostics_deliver(merge->store->diag, &opening->diag);

	while (status == 0 && opening->first < opening->end) {
		struct trace_sorted_block *block = pass->blocks->items[opening->first++];
		struct trace_merge_head head = start_of(block), next = pass->end;

		head.cursor = opening->cursors.items[--opening->cursors.count];
		merge->open_bytes += block->open_bytes;
		push_head(merge, head);
		trace_run_store_discard(merge->store, block);
		if (opening->first < pass->blocks->count)
			next = start_of(pass->blocks->items[opening->first]);
		status = emit_before(merge, precedes(&next, &pass->end) ? next : pass->end);
	}
	return status;
}

static void
free_opening(void *context, void *item)
{
	struct pass *pass = context;
	struct opening *opening = item;

	while (opening->first < opening->end) {
		trace_run_store_discard(pass->merge->store, pass->blocks->items[opening->first++]);
		free_cursor(opening->cursors.items[--opening->cursors.count]);
	}
	free((void *)opening->cursors.items);
}

static void
sort_blocks(struct trace_block_list *blocks, int (*compare)(const void *, const void *))
{
	if (blocks->count > 1)
		qsort((void *)blocks->items, blocks->count, sizeof(*blocks->items), compare);
}

int
trace_merge_run(
    struct trace_merge *merge, struct trace_block_list *blocks, struct trace_sort_key until)
{
	static const struct trace_loop_steps steps = { sizeof(struct opening), fetch_blocks,
		open_blocks, admit_blocks, free_opening };
	struct pass pass = { merge, blocks, 0, { until, UINT64_MAX, NULL } };

	sort_blocks(blocks, compare_starts);

	int status = blocks->count > 0 ? trace_ordered_loop_run(&steps, &pass, merge->store->diag)
				       : emit_before(merge, pass.end);

	while (pass.fetched < blocks->count)
		trace_run_store_discard(merge->store, blocks->items[pass.fetched++]);
	blocks->count = 0;
	return status < 0 ? -1 : emit_out(merge);
}

size_t
trace_merge_peak_bytes(const struct trace_merge *merge, struct trace_block_list *blocks)
{
	struct trace_block_list by_end = { 0 };
	size_t bytes = merge->open_bytes, peak = 0;

	for (size_t i = 0; i < blocks->count; i++)
		*TRACE_PUSH(by_end) = blocks->items[i];
	sort_blocks(blocks, compare_starts);
	sort_blocks(&by_end, compare_ends);
	for (size_t opened = 0, closed = 0; opened < blocks->count;) {
		struct trace_merge_head start = start_of(blocks->items[opened]);
		struct trace_merge_head end = end_of(by_end.items[closed]);

		if (precedes(&end, &start)) {
			bytes -= by_end.items[closed++]->open_bytes;
			continue;
		}
		bytes += blocks->items[opened++]->open_bytes;
		/* Two at a time are the least that any merge needs. */
		if (opened - closed + merge->heads.count > 2)
			peak = TRACE_MAX(peak, bytes);
	}
	free((void *)by_end.items);
	return peak;
}

void
trace_merge_suspend(struct trace_merge *merge, struct trace_block_list *blocks)
{
	for (; merge->heads.count > 0; close_least(merge)) {
		struct trace_merge_head head = merge->heads.items[0];
		const struct trace_batch *batch = head.cursor->batch;
		size_t at = head.cursor->at;
		struct trace_sorted_block *block = TRACE_NEW(struct trace_sorted_block);

		*block = (struct trace_sorted_block){ .first = head.key,
			.last = head.cursor->keys[batch->count - 1],
			.arrival = head.arrival,
			.run = head.arrival,
			.open_bytes = head.cursor->open_bytes,
			.batch = trace_batch_copy(batch, at, batch->count - at) };
		merge->store->plain_bytes += block->open_bytes;
		*TRACE_PUSH(*blocks) = block;
	}
}

void
trace_merge_free(struct trace_merge *merge)
{
	for (size_t i = 0; i < merge->heads.count; i++)
		free_cursor(merge->heads.items[i].cursor);
	free(merge->heads.items);
	trace_batch_free(merge->out);
}
