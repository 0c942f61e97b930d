#include "sql/memory_table.h"

#include "base/map.h"

enum { MAX_BYTES = 64 << 20, MAX_GROUPS = 1 << 18, PAGE_ROWS = 256, PREFETCH_ROWS = 8 };

struct trace_sql_memory_table {
	sqlite3_vtab base;
	const char *name;
	struct trace_buf declaration;
	size_t width;
	uint32_t row_count;
	TRACE_ARRAY(struct trace_sql_value *) pages;
	struct trace_map texts;    /* each is stored once, so equal texts have equal addresses */
	struct trace_arena *arena; /* of the pages and the texts */

	bool may_group;
	uint32_t *order; /* the rows as the scan gives them; NULL for as they came */
};

struct cursor {
	sqlite3_vtab_cursor base;
	uint32_t index, row;
};

struct trace_sql_memory_table *
trace_sql_memory_table_new(enum trace_sql_table table, const size_t *columns, size_t width)
{
	struct trace_sql_memory_table *memory = TRACE_NEW(struct trace_sql_memory_table);

	memory->name = trace_sql_tables[table].name;
	memory->width = width;
	memory->arena = trace_arena_new(4096);
	for (size_t i = 0; i < width; i++)
		trace_buf_printf(&memory->declaration, "%s%s%s", i == 0 ? "CREATE TABLE x(" : ", ",
		    trace_sql_tables[table].columns[columns[i]], i + 1 == width ? ")" : "");
	return memory;
}

void
trace_sql_memory_table_free(struct trace_sql_memory_table *table)
{
	if (table == NULL)
		return;
	trace_arena_release(table->arena);
	trace_map_free(&table->texts);
	trace_buf_free(&table->declaration);
	free((void *)table->pages.items);
	free(table->order);
	free(table);
}

static struct trace_sql_value *
row_at(const struct trace_sql_memory_table *table, size_t index)
{
	return table->pages.items[index / PAGE_ROWS] + index % PAGE_ROWS * table->width;
}

const struct trace_sql_value *
trace_sql_memory_table_row(const struct trace_sql_memory_table *table, size_t index)
{
	return index < table->row_count ? row_at(table, index) : NULL;
}

static const char *
keep_text(struct trace_sql_memory_table *table, struct trace_str text)
{
	uint64_t hash = trace_hash(text);
	struct trace_map_slot *slot = trace_map_put(&table->texts, hash);

	if (slot->object == NULL)
		slot->object = trace_text_hashed(table->arena, text, hash)->bytes;
	return slot->object;
}

bool
trace_sql_memory_table_add(struct trace_sql_memory_table *table, const struct trace_sql_value *row)
{
	if (table->arena->bytes + table->texts.capacity * sizeof(*table->texts.slots) > MAX_BYTES)
		return false;
	if (table->row_count % PAGE_ROWS == 0)
		*TRACE_PUSH(table->pages) =
		    trace_arena_alloc(table->arena, PAGE_ROWS * table->width * sizeof(*row));

	struct trace_sql_value *copy = row_at(table, table->row_count++);

	for (size_t i = 0; i < table->width; i++) {
		copy[i] = row[i].type != 0 ? row[i] : TRACE_SQL_NULL;
		if (row[i].type == SQLITE_TEXT)
			copy[i].text =
			    keep_text(table, (struct trace_str){ row[i].text, row[i].len });
	}
	return true;
}

struct group {
	uint32_t number, first_row, size;
};

struct grouping {
	const struct trace_sql_memory_table *table;
	const struct sqlite3_index_orderby *keys;
	int key_count;
	TRACE_ARRAY(struct group) groups;
	uint32_t *numbers; /* of each row's group */
};

static uint64_t
hash_keys(const struct grouping *grouping, size_t index)
{
	const struct trace_sql_value *row = row_at(grouping->table, index);
	uint64_t hash = 0;

	for (int i = 0; i < grouping->key_count; i++) {
		const struct trace_sql_value *key = &row[grouping->keys[i].iColumn];

		hash = trace_hash_mix(hash + (uint64_t)key->type,
		    key->type == SQLITE_TEXT ? (uintptr_t)key->text : (uint64_t)key->integer);
	}
	return hash;
}

/* As SQLite does: NULL first, then numbers, then texts by their bytes. */
static int
compare_values(const struct trace_sql_value *a, const struct trace_sql_value *b)
{
	if (a->type != b->type)
		return a->type - b->type;
	if (a->type != SQLITE_TEXT)
		return (a->integer > b->integer) - (a->integer < b->integer);

	int order = memcmp(a->text, b->text, TRACE_MIN(a->len, b->len));

	return order != 0 ? order : (a->len > b->len) - (a->len < b->len);
}

static int
compare_groups(const void *a, const void *b, void *context)
{
	const struct grouping *grouping = context;
	const struct trace_sql_value *first =
	    row_at(grouping->table, ((const struct group *)a)->first_row);
	const struct trace_sql_value *second =
	    row_at(grouping->table, ((const struct group *)b)->first_row);

	for (int i = 0; i < grouping->key_count; i++) {
		struct sqlite3_index_orderby key = grouping->keys[i];
		int order = compare_values(&first[key.iColumn], &second[key.iColumn]);

		if (order != 0)
			return key.desc ? -order : order;
	}
	return 0;
}

/* Returns false if there are too many. */
static bool
find_groups(struct grouping *grouping)
{
	struct trace_map by_hash = { 0 };

	for (uint32_t row = 0; row < grouping->table->row_count && by_hash.count <= MAX_GROUPS;
	     row++) {
		struct trace_map_slot *slot = trace_map_put(&by_hash, hash_keys(grouping, row));
		uint32_t count = (uint32_t)grouping->groups.count;

		if (by_hash.count > count)
			slot->number = count;
		grouping->numbers[row] = (uint32_t)slot->number;
		if (slot->number < count)
			grouping->groups.items[slot->number].size++;
		else
			*TRACE_PUSH(grouping->groups) = (struct group){ count, row, 1 };
	}
	trace_map_free(&by_hash);
	return grouping->groups.count <= MAX_GROUPS;
}

/* Sorts the groups alone, and deals the rows out to them. That equals a stable sort of the rows. */
static uint32_t *
order_rows(struct grouping *grouping)
{
	uint32_t row_count = grouping->table->row_count;
	uint32_t *order = trace_alloc(row_count * sizeof(*order));
	uint32_t *places = trace_alloc(grouping->groups.count * sizeof(*places));
	struct group *groups = grouping->groups.items;

	qsort_r(groups, grouping->groups.count, sizeof(*groups), compare_groups, grouping);
	for (uint32_t i = 0, place = 0; i < grouping->groups.count; place += groups[i++].size)
		places[groups[i].number] = place;
	for (uint32_t row = 0; row < row_count; row++)
		order[places[grouping->numbers[row]]++] = row;
	free(places);
	return order;
}

/* Leaves the order NULL if SQLite had better sort the rows itself. */
static void
group_rows(struct trace_sql_memory_table *table, const sqlite3_index_info *info)
{
	struct grouping grouping = { .table = table,
		.keys = info->aOrderBy,
		.key_count = info->nOrderBy,
		.numbers = trace_alloc(table->row_count * sizeof(uint32_t)) };

	if (find_groups(&grouping) && grouping.groups.count > 0)
		table->order = order_rows(&grouping);
	free(grouping.groups.items);
	free(grouping.numbers);
}

static struct trace_sql_memory_table *
table_of(const sqlite3_vtab_cursor *cursor)
{
	return (struct trace_sql_memory_table *)cursor->pVtab;
}

static int
connect_table(sqlite3 *db, void *context, int count, const char *const *arguments,
    sqlite3_vtab **base, char **error)
{
	struct trace_sql_memory_table *table = context;

	(void)count, (void)arguments, (void)error;
	*base = &table->base;
	return sqlite3_declare_vtab(db, table->declaration.bytes);
}

/* The table belongs to its module. */
static int
disconnect_table(sqlite3_vtab *base)
{
	(void)base;
	return SQLITE_OK;
}

/* There is one scan, so SQLite always asks for the same order, though perhaps more than once. */
static int
plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	struct trace_sql_memory_table *table = (struct trace_sql_memory_table *)base;

	for (int i = 0; i < info->nOrderBy; i++)
		table->may_group &= info->aOrderBy[i].iColumn >= 0; /* not the rowid */
	if (table->may_group && info->nOrderBy > 0) {
		if (table->order == NULL)
			group_rows(table, info);
		info->orderByConsumed = table->may_group = table->order != NULL;
	}
	return SQLITE_OK;
}

static int
open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
	(void)base;
	*opened = &TRACE_NEW(struct cursor)->base;
	return SQLITE_OK;
}

static int
close_cursor(sqlite3_vtab_cursor *base)
{
	free(base);
	return SQLITE_OK;
}

/* The rows of a group lie all over memory, so they are asked for ahead. */
static int
move_to(sqlite3_vtab_cursor *base, uint32_t index)
{
	struct cursor *cursor = (struct cursor *)base;
	const struct trace_sql_memory_table *table = table_of(base);

	cursor->index = cursor->row = index;
	if (table->order != NULL && index < table->row_count)
		cursor->row = table->order[index];
	if (table->order != NULL && index + PREFETCH_ROWS < table->row_count)
		__builtin_prefetch(row_at(table, table->order[index + PREFETCH_ROWS]));
	return SQLITE_OK;
}

static int
first_row(
    sqlite3_vtab_cursor *base, int index, const char *name, int count, sqlite3_value **arguments)
{
	(void)index, (void)name, (void)count, (void)arguments;
	return move_to(base, 0);
}

static int
next_row(sqlite3_vtab_cursor *base)
{
	return move_to(base, ((struct cursor *)base)->index + 1);
}

static int
is_done(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->index >= table_of(base)->row_count;
}

static int
get_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct trace_sql_value *value =
	    &row_at(table_of(base), ((struct cursor *)base)->row)[column];

	if (value->type == SQLITE_INTEGER)
		sqlite3_result_int64(context, value->integer);
	else if (value->type == SQLITE_TEXT)
		sqlite3_result_text(context, value->text, (int)value->len, SQLITE_STATIC);
	return SQLITE_OK;
}

static int
get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = ((struct cursor *)base)->row + 1;
	return SQLITE_OK;
}

static void
free_module(void *table)
{
	trace_sql_memory_table_free(table);
}

int
trace_sql_memory_table_serve(struct trace_sql_memory_table *table, sqlite3 *db, bool groups)
{
	/* With no xCreate, the module is itself a table of its name. */
	static const sqlite3_module module = { .xConnect = connect_table,
		.xDisconnect = disconnect_table,
		.xBestIndex = plan_scan,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = first_row,
		.xNext = next_row,
		.xEof = is_done,
		.xColumn = get_column,
		.xRowid = get_rowid };
	char *drop = trace_asprintf("DROP TABLE main.%s", table->name);

	table->may_group = groups;

	int status = sqlite3_create_module_v2(db, table->name, &module, table, free_module);

	if (status == SQLITE_OK)
		status = sqlite3_exec(db, drop, NULL, NULL, NULL);
	free(drop);
	return status;
}
