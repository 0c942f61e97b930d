#include "stream/spill/external_sort.h"

#include "stream/spill/merge.h"

/* The blocks that a merge has open get this share of the memory, and the store gets the rest. */
enum { OPEN_SHARE = 3 };

struct trace_external_sort {
	struct trace_run_store store;
	struct trace_merge merge;
	struct trace_block_list due; /* taken out of the store for the next merge */
	size_t max_open_bytes;

	/* Of the replay under way. */
	struct trace_stage *stage;
	enum trace_order order;
};

int
trace_external_sort_add(struct trace_external_sort *sort, struct trace_batch *batch)
{
	return trace_run_store_add(&sort->store, batch);
}

static void
take_blocks_until(struct trace_external_sort *sort, int64_t key)
{
	struct trace_heap *blocks = &sort->store.blocks;

	while (blocks->count > 0 && blocks->items[0].time <= key)
		*TRACE_PUSH(sort->due) = trace_heap_pop(blocks);
}

static int
compare_arrivals(const void *left, const void *right)
{
	const struct trace_sorted_block *a = *(struct trace_sorted_block *const *)left;
	const struct trace_sorted_block *b = *(struct trace_sorted_block *const *)right;

	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* How many blocks make up the runs that fit: two runs at least. A run opens one block at a time. */
static size_t
count_mergeable(struct trace_sorted_block *const *blocks, size_t count, size_t max_open_bytes)
{
	size_t size = 0, bytes = 0;

	for (size_t runs = 0; size < count; runs++) {
		size_t end = size, largest = 0;

		for (; end < count && blocks[end]->run == blocks[size]->run; end++)
			largest = TRACE_MAX(largest, blocks[end]->open_bytes);
		bytes += largest;
		if (runs >= 2 && bytes > max_open_bytes)
			break;
		size = end;
	}
	return size;
}

static int
add_to_store(void *store, struct trace_batch *batch)
{
	return trace_run_store_add(store, batch);
}

static int
merge_into_run(struct trace_run_store *store, struct trace_block_list blocks)
{
	struct trace_merge merge = { .store = store, .emit = add_to_store, .context = store };

	store->run = ++store->arrivals;

	int status = trace_merge_run(&merge, &blocks, TRACE_LAST_SORT_KEY);

	if (status == 0)
		status = trace_run_store_flush(store);
	store->run = 0;
	trace_merge_free(&merge);
	return status;
}

/*
 * An extra pass, for input so shuffled that too many blocks would be open at once. It merges all
 * that is held into fewer, longer runs. The sort stays stable because only neighbours in the
 * input are merged, and the new runs arrive in the order of the old ones.
 */
static int
lengthen_runs(struct trace_external_sort *sort)
{
	struct trace_block_list *all = &sort->due;
	size_t at = 0;
	int status = 0;

	trace_merge_suspend(&sort->merge, all);
	take_blocks_until(sort, INT64_MAX);
	qsort((void *)all->items, all->count, sizeof(*all->items), compare_arrivals);
	for (size_t count; status == 0 && at < all->count; at += count) {
		count = count_mergeable(all->items + at, all->count - at, sort->max_open_bytes);
		status = merge_into_run(
		    &sort->store, (struct trace_block_list){ all->items + at, count, count });
	}
	while (at < all->count)
		trace_run_store_discard(&sort->store, all->items[at++]);
	all->count = 0;
	return status;
}

static int
push_to_stage(void *context, struct trace_batch *batch)
{
	const struct trace_external_sort *sort = context;

	trace_batch_copy_marks(
	    batch, &(struct trace_batch){ .order = sort->order, .watermark = TRACE_NONE });
	batch->recording_id = 0;
	return trace_stage_push(sort->stage, batch);
}

int
trace_external_sort_replay_until(struct trace_external_sort *sort, struct trace_sort_key until,
    struct trace_stage *stage, enum trace_order order)
{
	sort->stage = stage;
	sort->order = order;
	for (int status = trace_run_store_flush(&sort->store); status == 0;
	     status = lengthen_runs(sort)) {
		take_blocks_until(sort, until.key);
		if (trace_merge_peak_bytes(&sort->merge, &sort->due) <= sort->max_open_bytes)
			return trace_merge_run(&sort->merge, &sort->due, until);
	}
	return -1;
}

int
trace_external_sort_replay(
    struct trace_external_sort *sort, struct trace_stage *stage, enum trace_order order)
{
	int status = trace_external_sort_replay_until(sort, TRACE_LAST_SORT_KEY, stage, order);

	if (status == 0)
		trace_spill_close(&sort->store.spill);
	return status;
}

int
trace_external_sort_set_group(struct trace_external_sort *sort, uint32_t group)
{
	int status = trace_run_store_flush(&sort->store);

	sort->store.group = group;
	return status;
}

int
trace_external_sort_shift(struct trace_external_sort *sort, const int64_t *shift_ns_of_group)
{
	if (trace_run_store_flush(&sort->store) < 0)
		return -1;
	take_blocks_until(sort, INT64_MAX);
	while (sort->due.count > 0) {
		struct trace_sorted_block *block = sort->due.items[--sort->due.count];

		block->shift_ns = shift_ns_of_group[block->group];
		trace_shift_time(&block->first.key, block->shift_ns);
		trace_shift_time(&block->last.key, block->shift_ns);
		/*
		 * Keys that pass the end of 64 bits become equal, so their ties decide. The merge
		 * relies on no block ending before it starts.
		 */
		if (block->last.key == block->first.key)
			block->last.tie = TRACE_MAX(block->last.tie, block->first.tie);
		trace_heap_push(&sort->store.blocks,
		    (struct trace_heap_item){ block->first.key, block->arrival, block });
	}
	return 0;
}

struct trace_external_sort *
trace_external_sort_new(trace_sort_order *order, size_t max_bytes, struct trace_diagnostics *diag)
{
	struct trace_external_sort *sort = TRACE_NEW(struct trace_external_sort);

	sort->max_open_bytes = max_bytes / OPEN_SHARE;
	trace_run_store_init(&sort->store, order, max_bytes - sort->max_open_bytes, diag);
	sort->merge =
	    (struct trace_merge){ .store = &sort->store, .emit = push_to_stage, .context = sort };
	return sort;
}

void
trace_external_sort_free(struct trace_external_sort *sort)
{
	if (sort == NULL)
		return;
	trace_merge_free(&sort->merge);
	trace_run_store_free(&sort->store);
	free((void *)sort->due.items);
	free(sort);
}
