/*
 * A small log-structured merge tree. New records go into a table in memory. A full table is
 * sorted and written out as a run, merged on the way with the newest runs, so that each run is
 * at least twice as long as the next. There are thus few runs, and a record is rewritten few times.
 *
 * A look-up tries the table, then a Bloom filter of all spilled keys, and then each run, newest
 * first. A run keeps the first key of each of its pages in memory, so it costs one read.
 */
#include "base/spill_map.h"

#include "base/heap.h"
#include "base/map.h"
#include "base/radix.h"
#include "base/search.h"
#include "base/spill_file.h"

enum {
	/* Shares of the memory allowed. */
	TABLE_SHARE = 2,
	FILTER_SHARE = 3,
	FENCE_SHARE = 16,

	NEIGHBOUR_BITS = 2,
	MIN_PAGE_BYTES = 1024,
	TRANSFER_BYTES = 64 << 10, /* what a merge reads or writes at a time */
};

/* Records in the order of their keys. A record is a key and then its value. */
struct run {
	struct trace_spill_file file;
	size_t page_bytes;
	TRACE_ARRAY(uint64_t) fences; /* the first key of each page */
};

struct trace_spill_map {
	struct trace_diagnostics *diag;
	size_t value_bytes, record_bytes, max_bytes;

	struct trace_map table; /* from a key to the offset of its record */
	struct trace_buf records;
	size_t max_records;

	TRACE_ARRAY(struct run) runs; /* the oldest first */
	uint64_t *filter;
	size_t filter_words;
	struct trace_buf page;
};

/* One input of a merge: a run, or the table's records. */
struct cursor {
	struct trace_spill_file file;
	uint64_t offset; /* in the file, of what is not yet in the buffer */
	struct trace_buf buffer;
	size_t at;
};

/*
 * Spreads keys such as counters over all bits. No two keys collide, as each step can be undone.
 * The lowest bits stay, so that neighbours share a cache line of the table.
 */
static uint64_t
scramble(uint64_t key)
{
	const uint64_t mask = UINT64_MAX >> NEIGHBOUR_BITS;
	uint64_t high = (key ^ 0x9e3779b97f4a7c15) >> NEIGHBOUR_BITS;

	high = (high ^ high >> 31) * 0xd6e8feb86659fd93 & mask;
	high = (high ^ high >> 31) * 0xd6e8feb86659fd93 & mask;
	key = (high ^ high >> 31) << NEIGHBOUR_BITS | (key & ((1 << NEIGHBOUR_BITS) - 1));
	return key + (key == 0);
}

static uint64_t
key_at(const char *record)
{
	uint64_t key;

	memcpy(&key, record, sizeof(key));
	return key;
}

/* A key's three bits lie in one word, so a test costs one cache miss. */
static uint64_t *
filter_word(const struct trace_spill_map *map, uint64_t key)
{
	return &map->filter[(key >> 32) * map->filter_words >> 32];
}

static uint64_t
filter_bits(uint64_t key)
{
	return 1ULL << (key & 63) | 1ULL << (key >> 6 & 63) | 1ULL << (key >> 12 & 63);
}

/* Empties the table, and gives its records in order. */
static struct trace_buf
take_sorted_records(struct trace_spill_map *map)
{
	size_t count = map->table.count;
	struct trace_buf sorted = { 0 };

	trace_map_free(&map->table);

	struct trace_ranked *order = trace_realloc(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		char *record = map->records.bytes + i * map->record_bytes;

		order[i] = (struct trace_ranked){ key_at(record), .pointer = record };
	}
	trace_radix_sort(order, count);
	trace_buf_room(&sorted, map->records.len);
	for (size_t i = 0; i < count; i++) {
		*filter_word(map, order[i].rank) |= filter_bits(order[i].rank);
		trace_buf_put(&sorted, order[i].pointer, map->record_bytes);
	}
	free(order);
	map->records.len = 0;
	return sorted;
}

/* Puts the cursor's next record, if it has one, in the heap. Of equal keys the least age wins. */
static int
offer_next(struct trace_spill_map *map, struct trace_heap *heap, struct cursor *cursor, size_t age)
{
	struct trace_buf *buffer = &cursor->buffer;

	if (cursor->at == buffer->len) {
		size_t len = TRACE_MIN(cursor->file.len - cursor->offset,
		    (TRANSFER_BYTES / map->record_bytes + 1) * map->record_bytes);

		if (len == 0)
			return 0;
		cursor->at = buffer->len = 0;
		if (trace_spill_read(&cursor->file, trace_buf_room(buffer, len), len,
			cursor->offset, map->diag) < 0)
			return -1;
		buffer->len = len;
		cursor->offset += len;
	}

	char *record = buffer->bytes + cursor->at;

	cursor->at += map->record_bytes;
	trace_heap_push(
	    heap, (struct trace_heap_item){ (int64_t)(key_at(record) ^ 1ULL << 63), age, record });
	return 0;
}

static int
write_page_buffer(struct trace_spill_map *map, struct run *run)
{
	size_t len = map->page.len;

	map->page.len = 0;
	return trace_spill_append(&run->file, map->page.bytes, len, map->diag);
}

static int
add_to_run(struct trace_spill_map *map, struct run *run, const char *record)
{
	if (run->file.len + map->page.len == run->fences.count * run->page_bytes)
		*TRACE_PUSH(run->fences) = key_at(record);
	trace_buf_put(&map->page, record, map->record_bytes);
	return map->page.len >= TRANSFER_BYTES ? write_page_buffer(map, run) : 0;
}

/* The cursors come newest first. */
static int
merge(struct trace_spill_map *map, struct cursor *cursors, size_t count, struct run *run)
{
	struct trace_heap heap = { 0 };
	uint64_t last_key = 0;
	int status = 0;

	for (size_t age = 0; status == 0 && age < count; age++)
		status = offer_next(map, &heap, &cursors[age], age);
	while (status == 0 && heap.count > 0) {
		size_t age = heap.items[0].rank;
		const char *record = trace_heap_pop(&heap);

		if (key_at(record) != last_key)
			status = add_to_run(map, run, record);
		last_key = key_at(record);
		if (status == 0)
			status = offer_next(map, &heap, &cursors[age], age);
	}
	free(heap.items);
	return status < 0 ? -1 : write_page_buffer(map, run);
}

/* Pages grow with the files, so that the fences stay within their share. */
static size_t
choose_page_bytes(const struct trace_spill_map *map)
{
	uint64_t total = map->records.len;
	size_t max_fences = map->max_bytes / FENCE_SHARE / sizeof(uint64_t) + 1;

	for (size_t i = 0; i < map->runs.count; i++)
		total += map->runs.items[i].file.len;
	return (TRACE_MAX(total / max_fences, MIN_PAGE_BYTES) / map->record_bytes + 1) *
	    map->record_bytes;
}

static int
spill(struct trace_spill_map *map)
{
	struct run run = { .page_bytes = choose_page_bytes(map) };
	TRACE_ARRAY(struct cursor) cursors = { 0 };
	uint64_t len = map->records.len;

	if (map->filter == NULL)
		map->filter = trace_alloc_zeroed(map->filter_words, sizeof(*map->filter));
	*TRACE_PUSH(cursors) = (struct cursor){ .buffer = take_sorted_records(map) };
	while (map->runs.count > 0 && map->runs.items[map->runs.count - 1].file.len < 2 * len) {
		struct run *newest = &map->runs.items[--map->runs.count];

		*TRACE_PUSH(cursors) = (struct cursor){ .file = newest->file };
		len += newest->file.len;
		free(newest->fences.items);
	}

	int status = merge(map, cursors.items, cursors.count, &run);

	*TRACE_PUSH(map->runs) = run;
	for (size_t i = 0; i < cursors.count; i++) {
		trace_spill_close(&cursors.items[i].file);
		trace_buf_free(&cursors.items[i].buffer);
	}
	free(cursors.items);
	return status;
}

int
trace_spill_map_put(struct trace_spill_map *map, uint64_t key, const void *value)
{
	size_t old_count = map->table.count;

	key = scramble(key);

	struct trace_map_slot *slot = trace_map_put(&map->table, key);

	if (map->table.count == old_count) {
		memcpy(map->records.bytes + slot->number + sizeof(key), value, map->value_bytes);
		return 0;
	}
	slot->number = map->records.len;
	trace_buf_put(&map->records, &key, sizeof(key));
	trace_buf_put(&map->records, value, map->value_bytes);
	return map->table.count == map->max_records ? spill(map) : 0;
}

static int
get_from_run(struct trace_spill_map *map, const struct run *run, uint64_t key, void *value)
{
	size_t pages =
	    trace_count_keys_up_to(run->fences.items, run->fences.count, sizeof(key), 0, key);

	if (pages == 0)
		return 0;

	uint64_t offset = (pages - 1) * run->page_bytes;
	size_t len = TRACE_MIN(run->file.len - offset, run->page_bytes), stride = map->record_bytes;
	char *page = trace_buf_room(&map->page, len);

	if (trace_spill_read(&run->file, page, len, offset, map->diag) < 0)
		return -1;

	const char *record =
	    page + (trace_count_keys_up_to(page, len / stride, stride, 0, key) - 1) * stride;

	if (key_at(record) != key)
		return 0;
	memcpy(value, record + sizeof(key), map->value_bytes);
	return 1;
}

int
trace_spill_map_get(struct trace_spill_map *map, uint64_t key, void *value)
{
	key = scramble(key);

	const struct trace_map_slot *slot = trace_map_find(&map->table, key);
	int found = 0;

	if (slot != NULL) {
		memcpy(value, map->records.bytes + slot->number + sizeof(key), map->value_bytes);
		return 1;
	}
	if (map->filter == NULL || (~*filter_word(map, key) & filter_bits(key)) != 0)
		return 0;
	for (size_t i = map->runs.count; found == 0 && i-- > 0;)
		found = get_from_run(map, &map->runs.items[i], key, value);
	return found;
}

struct trace_spill_map *
trace_spill_map_new(size_t value_bytes, size_t max_bytes, struct trace_diagnostics *diag)
{
	struct trace_spill_map *map = TRACE_NEW(struct trace_spill_map);
	size_t record_bytes = sizeof(uint64_t) + value_bytes;
	/* A record has two slots of the table, and is there twice while it is sorted. */
	size_t fitting =
	    max_bytes / TABLE_SHARE / 2 / (record_bytes + sizeof(struct trace_map_slot));

	*map = (struct trace_spill_map){ .diag = diag,
		.value_bytes = value_bytes,
		.record_bytes = record_bytes,
		.max_bytes = max_bytes,
		.max_records = 1,
		.filter_words =
		    TRACE_MIN(max_bytes / FILTER_SHARE / sizeof(uint64_t) + 1, UINT32_MAX) };
	/* The table doubles, so a power of two fills it best. */
	while (2 * map->max_records <= fitting)
		map->max_records *= 2;
	return map;
}

void
trace_spill_map_free(struct trace_spill_map *map)
{
	if (map == NULL)
		return;
	for (size_t i = 0; i < map->runs.count; i++) {
		trace_spill_close(&map->runs.items[i].file);
		free(map->runs.items[i].fences.items);
	}
	free(map->runs.items);
	free(map->filter);
	trace_map_free(&map->table);
	trace_buf_free(&map->records);
	trace_buf_free(&map->page);
	free(map);
}
