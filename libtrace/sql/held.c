#include "sql/held.h"

#include "base/map.h"
#include "base/radix.h"

enum {
	MAX_BYTES = 96 << 20,
	/* These two bound what sorting takes, once the chain has given back its own memory. */
	MAX_ROWS = 1 << 23,
	MAX_GROUPS = 1 << 19,
	MAX_RECENT_TEXTS = 1 << 14,
	PAGE_ROWS = 128,
};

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
	struct trace_arena *arena; /* of the pages and the texts */
};

struct trace_sql_held *
trace_sql_held_new(enum trace_sql_table table, uint32_t needed, size_t count)
{
	struct trace_sql_held *held = TRACE_NEW(struct trace_sql_held);

	held->needed = needed;
	held->arena = trace_arena_new(4096);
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
	trace_arena_release(held->arena);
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
keep_text(struct trace_sql_held *held, struct trace_str text)
{
	if (held->recent_texts.count == MAX_RECENT_TEXTS)
		trace_map_clear(&held->recent_texts);

	uint64_t hash = trace_hash(text);
	struct trace_map_slot *slot = trace_map_put(&held->recent_texts, hash);

	if (slot->object == NULL)
		slot->object = trace_text_hashed(held->arena, text, hash);
	return slot->object;
}

bool
trace_sql_held_add(struct trace_sql_held *held, const struct trace_sql_value *values)
{
	if (held->arena->bytes > MAX_BYTES || held->row_count == MAX_ROWS)
		return false;
	if (held->row_count == held->pages.count * PAGE_ROWS)
		*TRACE_PUSH(held->pages) =
		    trace_arena_alloc(held->arena, PAGE_ROWS * held->width * sizeof(union cell));

	union cell *cell = cells_of(held, held->row_count);

	for (size_t i = 0; i < held->width; i++, cell++) {
		const struct trace_sql_value *value = &values[held->columns[i]];
		int type = held->types[held->columns[i]];

		if (value->type == 0)
			*cell = type == SQLITE_TEXT ? (union cell){ .text = NULL }
						    : (union cell){ TRACE_NONE };
		else if (value->type == type && type == SQLITE_TEXT)
			cell->text = keep_text(held, (struct trace_str){ value->text, value->len });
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

/* Rows with equal keys are found by their hash, so that only the first of each group is sorted. */
struct grouping {
	const struct trace_sql_held *held;
	const struct sqlite3_index_orderby *keys;
	size_t key_count;
	TRACE_ARRAY(struct trace_ranked) firsts; /* each has a row for its index */
	uint32_t *groups;                        /* of each row, numbered as they were met */
	uint32_t *sizes;                         /* of each group */
};

static uint64_t
hash_keys(const struct grouping *grouping, size_t row)
{
	const struct trace_sql_held *held = grouping->held;
	uint64_t hash = 0;

	for (size_t i = 0; i < grouping->key_count; i++) {
		int column = grouping->keys[i].iColumn;
		union cell cell = cells_of(held, row)[held->places[column]];

		hash = trace_hash_mix(hash,
		    held->types[column] == SQLITE_TEXT ? trace_text_hash(cell.text)
						       : (uint64_t)cell.integer);
	}
	return hash;
}

/* False if there are too many. */
static bool
find_groups(struct grouping *grouping)
{
	struct trace_map met = { 0 };

	for (size_t row = 0; row < grouping->held->row_count && met.count <= MAX_GROUPS; row++) {
		struct trace_map_slot *slot = trace_map_put(&met, hash_keys(grouping, row));

		if (met.count > grouping->firsts.count) {
			slot->number = grouping->firsts.count;
			*TRACE_PUSH(grouping->firsts) = (struct trace_ranked){ .index = row };
		}
		grouping->groups[row] = (uint32_t)slot->number;
		grouping->sizes[slot->number]++;
	}
	trace_map_free(&met);
	return grouping->firsts.count <= MAX_GROUPS;
}

struct column {
	const struct trace_sql_held *held;
	size_t number;
};

static struct trace_str
text_of(const void *context, const struct trace_ranked *first)
{
	const struct column *column = context;
	struct trace_sql_value value =
	    trace_sql_held_get(column->held, first->index, column->number);

	return value.type != 0 ? (struct trace_str){ value.text, value.len } : TRACE_STR("");
}

/* NULL is the least value. */
static void
sort_by_key(struct grouping *grouping, struct sqlite3_index_orderby key)
{
	const struct trace_sql_held *held = grouping->held;
	struct trace_ranked *firsts = grouping->firsts.items;
	size_t count = grouping->firsts.count;
	bool is_text = held->types[key.iColumn] == SQLITE_TEXT;

	if (is_text)
		trace_radix_sort_texts(
		    firsts, count, text_of, &(struct column){ held, (size_t)key.iColumn });
	for (size_t i = 0; i < count; i++) {
		union cell cell = cells_of(held, firsts[i].index)[held->places[key.iColumn]];
		uint64_t rank = is_text ? firsts[i].rank + (cell.text != NULL)
					: trace_rank_rising(cell.integer);

		firsts[i].rank = key.desc ? ~rank : rank;
	}
	trace_radix_sort(firsts, count);
}

static uint32_t *
place_rows(struct grouping *grouping)
{
	size_t row_count = grouping->held->row_count;
	uint32_t *order = trace_alloc(row_count * sizeof(*order)), *starts = grouping->sizes;

	for (size_t i = grouping->key_count; i-- > 0;)
		sort_by_key(grouping, grouping->keys[i]);
	for (uint32_t i = 0, start = 0; i < grouping->firsts.count; i++) {
		uint32_t group = grouping->groups[grouping->firsts.items[i].index],
			 size = starts[group];

		starts[group] = start;
		start += size;
	}
	for (uint32_t row = 0; row < row_count; row++)
		order[starts[grouping->groups[row]]++] = row;
	return order;
}

uint32_t *
trace_sql_held_sort(
    const struct trace_sql_held *held, const struct sqlite3_index_orderby *keys, size_t key_count)
{
	struct grouping grouping = { .held = held,
		.keys = keys,
		.key_count = key_count,
		.groups = trace_alloc(held->row_count * sizeof(uint32_t)),
		.sizes = trace_alloc_zeroed(
		    TRACE_MIN(held->row_count, MAX_GROUPS) + 1, sizeof(uint32_t)) };
	uint32_t *order = find_groups(&grouping) ? place_rows(&grouping) : NULL;

	free(grouping.firsts.items);
	free(grouping.groups);
	free(grouping.sizes);
	return order;
}
