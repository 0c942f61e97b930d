#include "stream/spill/run_store.h"

#include "stream/block.h"

enum {
	/*
	 * Small and live traces are never encoded. Past this size, fresh pages cost more than
	 * encoding.
	 */
	MAX_PLAIN_BYTES = 16 << 20,
	/* Encoded. A merge must be able to open many blocks at once, however large their events. */
	MAX_BLOCK_BYTES = 512 << 10,
	/*
	 * What an open block takes besides its events: a cursor, a batch and an arena's first
	 * pages.
	 */
	BLOCK_OVERHEAD_BYTES = 2 << 10,
};

/* A batch on its way to becoming blocks. */
struct packing {
	struct trace_batch *batch;
	size_t plain_bytes; /* 0 if it is to be encoded */
	struct trace_buf scratch;
	struct trace_block_list blocks;
};

/* Encodes as many of the events as make a block, and gives how many. */
static size_t
encode(struct trace_sorted_block *block, const struct trace_event *events, size_t count,
    struct trace_buf *scratch)
{
	struct trace_encoder *encoder = trace_encoder_of_thread();

	scratch->len = 0;
	trace_encoder_begin(encoder, scratch, TRACE_UNORDERED);

	/* The first event brings its whole stack, which must not crowd out the rest. */
	size_t taken = trace_encoder_add(encoder, events, 1, 0);

	taken += trace_encoder_add(encoder, events + 1, count - 1,
	    scratch->len + TRACE_MAX(scratch->len, MAX_BLOCK_BYTES));
	block->open_bytes = trace_encoder_end(encoder) + taken * sizeof(struct trace_sort_key) +
	    BLOCK_OVERHEAD_BYTES;
	block->len = scratch->len;
	block->bytes = memcpy(trace_alloc(block->len), scratch->bytes, block->len);
	return taken;
}

static void
make_blocks(struct packing *packing, const struct trace_sort_key *keys, size_t start, size_t end)
{
	for (size_t count; start < end && packing->batch != NULL; start += count) {
		struct trace_sorted_block *block = TRACE_NEW(struct trace_sorted_block);
		struct trace_batch *batch = packing->batch;

		count = end - start;
		if (packing->plain_bytes == 0) {
			count = encode(block, batch->events + start, count, &packing->scratch);
		} else if (count < batch->count) {
			block->batch = trace_batch_copy(batch, start, count);
		} else {
			block->batch = batch;
			packing->batch = NULL;
		}
		if (block->batch != NULL)
			block->open_bytes = packing->plain_bytes;
		block->first = keys[start];
		block->last = keys[start + count - 1];
		*TRACE_PUSH(packing->blocks) = block;
	}
}

/* How many of the first events lie far before the rest, as the starts of long slices do. */
static size_t
count_stragglers(const struct trace_sort_key *keys, size_t count)
{
	if (count < TRACE_FEW_EVENTS)
		return 0;

	size_t few = count / 16;
	int64_t first = keys[0].key, cut = keys[few].key, last = keys[count - 1].key;

	return trace_subtract_clamped(cut, first) / 2 > trace_subtract_clamped(last, cut) ? few : 0;
}

/*
 * A merge keeps a block open from its first key to its last. So events that have no time and
 * stragglers get blocks of their own, or they would keep all the others open for long.
 */
static void
pack(void *context, void *item)
{
	const struct trace_run_store *store = context;
	struct packing *packing = item;
	struct trace_sort_key *keys = trace_batch_sort(packing->batch, store->order);
	size_t count = packing->batch->count, timeless = 0;

	while (timeless < count && keys[timeless].key == TRACE_NONE)
		timeless++;

	size_t early = timeless +
	    (packing->plain_bytes == 0 ? count_stragglers(keys + timeless, count - timeless) : 0);

	make_blocks(packing, keys, 0, timeless);
	make_blocks(packing, keys, timeless, early);
	make_blocks(packing, keys, early, count);
	free(keys);
	trace_batch_free(packing->batch);
	packing->batch = NULL;
}

static int
spill(struct trace_run_store *store, struct trace_sorted_block *block)
{
	block->spill_offset = store->spill.len;
	if (trace_spill_append(&store->spill, block->bytes, block->len, store->diag) < 0)
		return -1;
	store->encoded_bytes -= block->len;
	free(block->bytes);
	block->bytes = NULL;
	return 0;
}

static int
store_blocks(void *context, void *item)
{
	struct trace_run_store *store = context;
	struct packing *packing = item;
	uint64_t run = store->run != 0 ? store->run : store->arrivals + 1;
	int status = 0;

	store->plain_bytes -= packing->plain_bytes;
	for (size_t i = 0; i < packing->blocks.count; i++) {
		struct trace_sorted_block *block = packing->blocks.items[i];

		block->arrival = ++store->arrivals;
		block->run = run;
		block->group = store->group;
		trace_heap_push(&store->blocks,
		    (struct trace_heap_item){ block->first.key, block->arrival, block });
		store->plain_bytes += block->len == 0 ? block->open_bytes : 0;
		store->encoded_bytes += block->len;
		if (status == 0 && block->len > 0 && store->encoded_bytes > store->max_bytes)
			status = spill(store, block);
	}
	packing->blocks.count = 0;
	return status;
}

static void
free_packing(void *context, void *item)
{
	struct packing *packing = item;

	for (size_t i = 0; i < packing->blocks.count; i++)
		trace_run_store_discard(context, packing->blocks.items[i]);
	free((void *)packing->blocks.items);
	trace_buf_free(&packing->scratch);
}

/* What the batch would take if it stayed as it is; or 0 if there is no room for that. */
static size_t
weigh_plain(const struct trace_run_store *store, const struct trace_batch *batch)
{
	size_t max_bytes = TRACE_MIN(store->max_bytes / 2, MAX_PLAIN_BYTES);
	size_t bytes = trace_batch_bytes(batch), weight = 0;

	/* A batch out of a merge keeps alive every block that it drew on, which may be far more. */
	if (store->plain_bytes + bytes > max_bytes || store->run != 0 ||
	    batch->events[0].track->input != batch->events[batch->count - 1].track->input)
		return 0;
	for (size_t i = 0; i < batch->count; i++)
		weight += trace_event_weight(&batch->events[i]);
	/* The arguments may lie in its own arena, which is counted, or in others that it keeps. */
	bytes += weight - TRACE_MIN(weight, batch->arena->bytes);
	return store->plain_bytes + bytes <= max_bytes ? bytes : 0;
}

static int
submit(struct trace_run_store *store, struct trace_batch *batch)
{
	struct packing *packing = trace_ordered_map_item(&store->packer);
	size_t bytes = batch->count * sizeof(*batch->events) + batch->arena->bytes;

	packing->batch = batch;
	packing->plain_bytes = weigh_plain(store, batch);
	store->plain_bytes += packing->plain_bytes;
	return trace_ordered_map_push(&store->packer, packing, bytes);
}

static int
submit_short(struct trace_run_store *store)
{
	struct trace_batch *batch = store->short_batch;

	store->short_batch = NULL;
	return batch != NULL ? submit(store, batch) : 0;
}

/*
 * Each block spells out the stacks of its events in full. If those have more frames than the
 * block has events, the total grows with the square of the depth. A few probes find such a batch.
 */
static bool
is_short(const struct trace_batch *batch)
{
	enum { PROBES = 4, MIN_DEPTH = TRACE_BATCH_EVENTS / 4 };

	for (size_t i = 0; i < batch->count; i += batch->count / PROBES + 1) {
		const struct trace_stack *stack = batch->events[i].stack;

		if (stack != NULL && stack->depth > TRACE_MAX(batch->count, MIN_DEPTH))
			return true;
	}
	return false;
}

int
trace_run_store_add(struct trace_run_store *store, struct trace_batch *batch)
{
	if (batch->count == 0) {
		trace_batch_free(batch);
		return 0;
	}
	if (store->short_batch == NULL) {
		if (!is_short(batch))
			return submit(store, batch);
		store->short_batch = trace_batch_new(batch->count);
	}
	trace_batch_move_front(store->short_batch, batch, batch->count);
	trace_batch_free(batch);
	return is_short(store->short_batch) ? 0 : submit_short(store);
}

int
trace_run_store_flush(struct trace_run_store *store)
{
	return submit_short(store) < 0 ? -1 : trace_ordered_map_drain(&store->packer);
}

static struct trace_batch *
read_back(const struct trace_run_store *store, const struct trace_sorted_block *block,
    struct trace_diagnostics *diag)
{
	char *bytes = trace_alloc(block->len);
	struct trace_batch *batch = NULL;

	if (trace_spill_read(&store->spill, bytes, block->len, block->spill_offset, diag) == 0)
		batch = trace_block_decode((struct trace_str){ bytes, block->len });
	free(bytes);
	if (batch == NULL)
		trace_fail(diag, "%s: a temporary file there was damaged", trace_temp_directory());
	return batch;
}

struct trace_batch *
trace_run_store_open(const struct trace_run_store *store, struct trace_sorted_block *block,
    struct trace_diagnostics *diag)
{
	struct trace_batch *batch = block->batch;

	block->batch = NULL;
	if (block->bytes != NULL) {
		batch = trace_block_decode((struct trace_str){ block->bytes, block->len });
		if (batch == NULL)
			trace_fail(
			    diag, "the events that were packed for sorting cannot be read back");
	} else if (batch == NULL) {
		batch = read_back(store, block, diag);
	}
	if (batch != NULL)
		trace_batch_shift(batch, block->shift_ns);
	return batch;
}

void
trace_run_store_discard(struct trace_run_store *store, struct trace_sorted_block *block)
{
	store->plain_bytes -= block->len == 0 ? block->open_bytes : 0;
	store->encoded_bytes -= block->bytes != NULL ? block->len : 0;
	trace_batch_free(block->batch);
	free(block->bytes);
	free(block);
}

void
trace_run_store_init(struct trace_run_store *store, trace_sort_order *order, size_t max_bytes,
    struct trace_diagnostics *diag)
{
	static const struct trace_map_steps steps = { .item_bytes = sizeof(struct packing),
		.work = pack,
		.collect = store_blocks,
		.free_item = free_packing,
		.min_bytes = TRACE_FEW_EVENTS * sizeof(struct trace_event) };

	*store = (struct trace_run_store){ order, max_bytes, diag,
		.packer = { .steps = &steps, .context = store } };
}

void
trace_run_store_free(struct trace_run_store *store)
{
	trace_batch_free(store->short_batch);
	trace_ordered_map_free(&store->packer);
	for (size_t i = 0; i < store->blocks.count; i++)
		trace_run_store_discard(store, store->blocks.items[i].pointer);
	free(store->blocks.items);
	trace_spill_close(&store->spill);
}
