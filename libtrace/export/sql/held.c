#include "export/sql/held.h"

#include "base/map.h"

enum { MAX_BYTES = 96 << 20, MAX_GROUPS = 1 << 19, PAGE_ROWS = 128, MAX_RECENT_TEXTS = 1 << 14 };

/* NULL is TRACE_NONE, or no text. */
union cell {
	int64_t integer;
	const struct trace_text *text;
};

struct trace_sql_held {
	uint32_t needed;
	size_t columns[TRACE_SQL_MAX_COLUMNS], width; /* those that have a cell */
	size_t places[TRACE_SQL_MAX_COLUMNS];         /* of each one's cell in a row */
	int types[TRACE_SQL_MAX_COLUMNS];

	size_t row_count;
	TRACE_ARRAY(union cell *) pages;
	struct trace_map recent_texts;
	struct trace_store *store; /* of the pages and the texts */
};

struct trace_sql_held *
trace_sql_held_new(enum trace_sql_table table, uint32_t needed, size_t count)
{
	struct trace_sql_held *held = TRACE_NEW(struct trace_sql_held);

	held->needed = needed;
	held->store = trace_store_new(4096);
	for (size_t i = 0; i < count; i++) {
		bool is_text = strstr(trace_sql_tables[table].columns[i], " TEXT") != NULL;

		held->types[i] = is_text ? SQLITE_TEXT : SQLITE_INTEGER;
		held->places[i] = held->width;
		if ((needed & 1U << i) != 0)
			held->columns[held->width++] = i;
	}
	return held;
}

void
trace_sql_held_free(struct trace_sql_held *held)
{
	if (held == NULL)
		return;
	trace_store_release(held->store);
	trace_map_free(&held->recent_texts);
	free((void *)held->pages.items);
	free(held);
}

static union cell *
cells_of(const struct trace_sql_held *held, size_t row)
{
	return held->pages.items[row / PAGE_ROWS] + row % PAGE_ROWS * held->width;
}

static const struct trace_text *
keep_text(struct trace_sql_held *held, struct trace_span text)
{
	if (held->recent_texts.count == MAX_RECENT_TEXTS)
		trace_map_clear(&held->recent_texts);

	uint64_t hash = trace_hash(text);
	struct trace_map_slot *slot = trace_map_put(&held->recent_texts, hash);

	if (slot->object == NULL)
		slot->object = trace_text_hashed(held->store, text, hash);
	return slot->object;
}

bool
trace_sql_held_add(struct trace_sql_held *held, const struct trace_sql_value *values)
{
	/* Sorting will take two numbers for each row. */
	if (held->store->bytes + held->row_count * 2 * sizeof(uint32_t) > MAX_BYTES)
		return false;
	if (held->row_count == held->pages.count * PAGE_ROWS)
		*TRACE_PUSH(held->pages) =
		    trace_store_alloc(held->store, PAGE_ROWS * held->width * sizeof(union cell));

	union cell *cell = cells_of(held, held->row_count);

	for (size_t i = 0; i < held->width; i++, cell++) {
		const struct trace_sql_value *value = &values[held->columns[i]];
		int type = held->types[held->columns[i]];

		if (value->type == 0)
			*cell = type == SQLITE_TEXT ? (union cell){ .text = NULL }
						    : (union cell){ TRACE_NONE };
		else if (value->type == type && type == SQLITE_TEXT)
			cell->text =
			    keep_text(held, (struct trace_span){ value->text, value->len });
		else if (value->type == type && value->integer != TRACE_NONE)
			cell->integer = value->integer;
		else
			return false;
	}
	held->row_count++;
	return true;
}

size_t
trace_sql_held_count(const struct trace_sql_held *held)
{
	return held->row_count;
}

struct trace_sql_value
trace_sql_held_get(const struct trace_sql_held *held, size_t row, size_t column)
{
	if ((held->needed & 1U << column) == 0)
		return TRACE_SQL_NULL;

	union cell cell = cells_of(held, row)[held->places[column]];

	return held->types[column] == SQLITE_TEXT ? trace_sql_text(cell.text)
						  : trace_sql_int(cell.integer);
}

void
trace_sql_held_prefetch(const struct trace_sql_held *held, size_t row)
{
	__builtin_prefetch(cells_of(held, row));
}

/* Rows with equal keys are found by their hash, so that only one of each group is compared. */
struct group {
	const union cell *cells; /* of its first row */
	uint32_t number;         /* in the order that the groups were met */
};

struct sorting {
	const struct trace_sql_held *held;
	const struct sqlite3_index_orderby *keys;
	size_t key_count;
	TRACE_ARRAY(struct group) groups;
	uint32_t *sizes; /* by a group's number */
};

/* NULL comes first. */
static int
compare_cells(union cell a, union cell b, int type)
{
	if (type == SQLITE_INTEGER)
		return (a.integer > b.integer) - (a.integer < b.integer);
	if (a.text == NULL || b.text == NULL)
		return (a.text != NULL) - (b.text != NULL);
	return trace_span_compare(trace_text_span(a.text), trace_text_span(b.text));
}

static int
compare_groups(const void *left, const void *right, void *context)
{
	const struct sorting *sorting = context;
	const struct group *first = left, *second = right;

	for (size_t i = 0; i < sorting->key_count; i++) {
		int column = sorting->keys[i].iColumn;
		size_t place = sorting->held->places[column];
		int order = compare_cells(
		    first->cells[place], second->cells[place], sorting->held->types[column]);

		if (order != 0)
			return (order > 0) != sorting->keys[i].desc ? 1 : -1;
	}
	return 0;
}

static uint64_t
hash_keys(const struct sorting *sorting, const union cell *cells)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < sorting->key_count; i++) {
		int column = sorting->keys[i].iColumn;
		union cell cell = cells[sorting->held->places[column]];

		hash = trace_hash_mix(hash,
		    sorting->held->types[column] == SQLITE_TEXT ? trace_text_hash(cell.text)
								: (uint64_t)cell.integer);
	}
	return hash;
}

/* Notes each row's group in numbers. False if there are too many groups. */
static bool
find_groups(struct sorting *sorting, uint32_t *numbers)
{
	const struct trace_sql_held *held = sorting->held;
	struct trace_map met = { 0 };

	for (size_t row = 0; row < held->row_count && met.count <= MAX_GROUPS; row++) {
		const union cell *cells = cells_of(held, row);
		struct trace_map_slot *slot = trace_map_put(&met, hash_keys(sorting, cells));

		if (met.count > sorting->groups.count) {
			slot->number = sorting->groups.count;
			*TRACE_PUSH(sorting->groups) =
			    (struct group){ cells, (uint32_t)slot->number };
		}
		numbers[row] = (uint32_t)slot->number;
		sorting->sizes[slot->number]++;
	}
	trace_map_free(&met);
	return sorting->groups.count <= MAX_GROUPS;
}

static uint32_t *
place_rows(struct sorting *sorting, const uint32_t *numbers)
{
	size_t row_count = sorting->held->row_count;
	uint32_t *order = trace_alloc(row_count * sizeof(*order)), *starts = sorting->sizes;

	qsort_r(sorting->groups.items, sorting->groups.count, sizeof(struct group), compare_groups,
	    sorting);
	for (uint32_t i = 0, start = 0; i < sorting->groups.count; i++) {
		uint32_t number = sorting->groups.items[i].number, size = starts[number];

		starts[number] = start;
		start += size;
	}
	for (uint32_t row = 0; row < row_count; row++)
		order[starts[numbers[row]]++] = row;
	return order;
}

uint32_t *
trace_sql_held_sort(
    const struct trace_sql_held *held, const struct sqlite3_index_orderby *keys, size_t key_count)
{
	struct sorting sorting = { .held = held,
		.keys = keys,
		.key_count = key_count,
		.sizes = trace_alloc_zeroed(
		    TRACE_MIN(held->row_count, MAX_GROUPS) + 1, sizeof(uint32_t)) };
	uint32_t *numbers = trace_alloc(held->row_count * sizeof(*numbers));
	uint32_t *order = find_groups(&sorting, numbers) && sorting.groups.count > 0
	    ? place_rows(&sorting, numbers)
	    : NULL;

	free(sorting.groups.items);
	free(sorting.sizes);
	free(numbers);
	return order;
}
